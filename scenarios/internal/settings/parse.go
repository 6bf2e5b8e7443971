package settings

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/viper"
	"go.yaml.in/yaml/v3"
)

// Limits on a tree, after YAML's aliases are expanded.
const (
	maxDepth    = 32
	maxValues   = 500_000
	maxTOMLKeys = 20_000
	maxKeys     = 1000
)

var (
	errTooDeep = fmt.Errorf("the nesting is over the limit of %d levels", maxDepth)
	errTooMany = fmt.Errorf("the file is over the limit of %d values", maxValues)
)

// Parse reads text in the format that a file's extension names. All but ".toml" are read as YAML, of
// which JSON is a subset.
func Parse(text, extension string) (Tree, error) {
	// Nearly every value follows one of these marks, and a parser takes over 100 bytes for each.
	if strings.Count(text, ",")+strings.Count(text, ":")+strings.Count(text, "=")+strings.Count(text, "- ") > maxValues {
		return Tree{}, errTooMany
	}
	var raw Value
	var err error
	if strings.EqualFold(extension, ".toml") {
		raw, err = parseTOML(text)
	} else {
		raw, err = parseYAML(text)
	}
	if err != nil {
		return Tree{}, err
	}
	value, err := new(normaliser).value(raw, "", 0)
	root, isTable := value.(table)
	if err == nil && !isTable {
		err = errors.New("expected keys and values, such as fabric and job")
	}
	return Tree{root}, err
}

// ParseValue reads one value written in YAML.
func ParseValue(text string) (Value, error) {
	raw, err := parseYAML(text)
	if err != nil {
		return nil, err
	}
	return new(normaliser).value(raw, "", 0)
}

func parseTOML(text string) (Value, error) {
	// The library's search for repeated keys is quadratic.
	if strings.Count(text, "=")+strings.Count(text, "[")+strings.Count(text, ".") > maxTOMLKeys {
		return nil, fmt.Errorf("the file is over TOML's limit of %d keys; write it as YAML or JSON", maxTOMLKeys)
	}
	decoder, err := viper.NewCodecRegistry().Decoder("toml")
	if err != nil {
		return nil, err
	}
	root := table{}
	err = decoder.Decode([]byte(text), root)
	if located, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := located.Position()
		return nil, fmt.Errorf("line %d: %w", line, err)
	}
	return root, err
}

// parseYAML does not use viper's codec, which would drop a second document in silence.
func parseYAML(text string) (Value, error) {
	decoder := yaml.NewDecoder(strings.NewReader(text))
	first, err := nextDocument(decoder)
	var second Value
	for err == nil && second == nil {
		second, err = nextDocument(decoder)
	}
	if second != nil {
		return nil, errors.New("there is a second document after ---; keep one to a file")
	}
	if !errors.Is(err, io.EOF) {
		return nil, blameTab(text, err)
	}
	return first, nil
}

func nextDocument(decoder *yaml.Decoder) (value Value, err error) {
	var document yaml.Node
	if err = decoder.Decode(&document); err == nil {
		err = checkWidth(&document)
	}
	if err == nil {
		err = document.Decode(&value)
	}
	return value, err
}

// checkWidth spares the library its search for repeated keys, which is quadratic.
func checkWidth(node *yaml.Node) error {
	if node.Kind == yaml.MappingNode && len(node.Content) > 2*maxKeys {
		return fmt.Errorf("line %d: the table is over the limit of %d keys", node.Line, maxKeys)
	}
	for _, child := range node.Content {
		if err := checkWidth(child); err != nil {
			return err
		}
	}
	return nil
}

// YAML writes the tree out, with its keys in order.
func (t Tree) YAML() (string, error) {
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := errors.Join(encoder.Encode(t.root), encoder.Close())
	return text.String(), err
}

// normaliser respells keys, unfolds dotted ones, and enforces the limits.
type normaliser struct{ values int }

func (n *normaliser) value(raw Value, key string, depth int) (Value, error) {
	n.values++
	if n.values > maxValues {
		return nil, errTooMany
	}
	if depth > maxDepth {
		return nil, errTooDeep
	}
	switch raw := raw.(type) {
	case []Value:
		list := make([]Value, len(raw))
		for i, entry := range raw {
			var err error
			if list[i], err = n.value(entry, key, depth+1); err != nil {
				return nil, err
			}
		}
		return list, nil
	case map[Value]Value:
		named := table{}
		for name, entry := range raw {
			named[fmt.Sprint(name)] = entry
		}
		return n.table(named, key, depth)
	case table:
		return n.table(raw, key, depth)
	}
	return raw, nil
}

func (n *normaliser) table(raw table, key string, depth int) (Value, error) {
	normal := make(table, len(raw))
	// Shorter keys go first, so that a dotted key adds to the table that it lies in.
	for _, name := range slices.SortedFunc(maps.Keys(raw), byDepth) {
		own := NormalKey(name)
		whole := joinKeys(key, own)
		entry, err := n.value(raw[name], whole, depth+1)
		if err != nil {
			return nil, err
		}
		if (Tree{normal}).Has(own) {
			return nil, Errorf(whole, "the key is given twice")
		}
		if !strings.Contains(own, ".") {
			normal[own] = entry
			continue
		}
		first, rest, _ := strings.Cut(own, ".")
		if normal[first], err = replaced(normal[first], strings.Split(rest, "."), entry); err != nil {
			return nil, &KeyError{Key: whole, Err: err}
		}
	}
	return normal, nil
}

func byDepth(a, b string) int {
	return cmp.Or(strings.Count(a, ".")-strings.Count(b, "."), strings.Compare(a, b))
}
