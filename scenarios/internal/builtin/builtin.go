// Package builtin holds the scenarios and presets that are embedded in the binary.
package builtin

import (
	"embed"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

//go:embed scenarios presets dumps
var files embed.FS

// Shelf is a set of named YAML files.
type Shelf string

// The shelves.
const (
	Scenarios Shelf = "scenarios"
	Presets   Shelf = "presets"
)

// BasePreset is the default preset, and the one on which all others build.
const BasePreset = "ideal"

// Names lists the shelf's files in alphabetical order.
func (s Shelf) Names() (names []string) {
	entries, _ := fs.ReadDir(files, string(s)) // An embedded folder cannot fail.
	for _, entry := range entries {
		names = append(names, strings.TrimSuffix(entry.Name(), ".yaml"))
	}
	return names
}

// Text is the file of the given name, comments and all, or empty if there is none.
func (s Shelf) Text(name string) string {
	text, _ := files.ReadFile(path.Join(string(s), name+".yaml"))
	return string(text)
}

// DumpPrefix marks a fabric's file as built in.
const DumpPrefix = "builtin:"

// Dump is the text of the built-in dump of the given name, which starts with DumpPrefix.
func Dump(name string) (string, error) {
	text, err := files.ReadFile(path.Join("dumps", strings.TrimPrefix(name, DumpPrefix)+".ibnetdiscover"))
	if err != nil {
		return "", fmt.Errorf("there is no dump %s", name)
	}
	return string(text), nil
}

// Preset returns a preset, laid over those that it builds on.
func Preset(name string) (settings.Tree, error) {
	own, err := settings.Parse(Presets.Text(name), ".yaml")
	if err != nil {
		return own, fmt.Errorf("preset %s: %w", name, err)
	}
	base, builds := own.Get("fabric.preset").(string)
	if !builds {
		return own, nil
	}
	below, err := Preset(base)
	if err != nil {
		return own, err
	}
	return settings.Layered(below, own)
}
