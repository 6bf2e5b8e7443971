package settings

import (
	"encoding/json"
	"strings"

	"github.com/pelletier/go-toml/v2"
)

// Text writes the tree out in the format that a file's extension names: JSON, TOML, or else YAML.
func (t Tree) Text(extension string) (string, error) {
	switch strings.ToLower(extension) {
	case ".json":
		text, err := json.MarshalIndent(t.root, "", "  ")
		return string(text) + "\n", err
	case ".toml":
		text, err := toml.Marshal(t.root)
		return string(text), err
	}
	return t.YAML()
}
