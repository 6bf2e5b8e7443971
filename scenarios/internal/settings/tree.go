// Package settings reads YAML, JSON and TOML into a tree that can be edited by dotted key, and
// decodes it strictly into structs. It knows nothing of what the keys mean.
package settings

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// Value is whatever a file can hold: a scalar, nil, a []Value or a Tree's map.
type Value = any

type table = map[string]Value

// Tree is a file's keys and values. It is immutable, and its zero value is empty.
type Tree struct{ root table }

// KeyError is bad input, with the key at which it stands.
type KeyError struct {
	Key string
	Err error
}

func (e *KeyError) Error() string {
	if e.Key == "" {
		return e.Err.Error()
	}
	return e.Key + ": " + e.Err.Error()
}

func (e *KeyError) Unwrap() error { return e.Err }

// Errorf makes a [*KeyError].
func Errorf(key, format string, details ...any) error {
	return &KeyError{Key: key, Err: fmt.Errorf(format, details...)}
}

// Normal is the spelling under which keys and names are compared: lower case, with _ between words.
func Normal(name string) string { return separators.Replace(strings.ToLower(strings.TrimSpace(name))) }

var (
	separators = strings.NewReplacer("-", "_", " ", "_")
	brackets   = strings.NewReplacer("[", ".", "]", "")
)

// NormalKey is the normal spelling of a dotted key. An entry of a list is failures.0 or failures[0].
func NormalKey(key string) string { return brackets.Replace(Normal(key)) }

func joinKeys(outer, inner string) string { return strings.TrimPrefix(outer+"."+inner, ".") }

// Get returns the value at a key, or nil.
func (t Tree) Get(key string) Value {
	var at Value = t.root
	for part := range strings.SplitSeq(NormalKey(key), ".") {
		switch parent := at.(type) {
		case table:
			at = parent[part]
		case []Value:
			index, err := strconv.Atoi(part)
			if err != nil || index < 0 || index >= len(parent) {
				return nil
			}
			at = parent[index]
		default:
			return nil
		}
	}
	return at
}

// Inline writes a value on one line, in YAML's flow style.
func Inline(value Value) string {
	var entries []string
	switch value := value.(type) {
	case []Value:
		for _, entry := range value {
			entries = append(entries, Inline(entry))
		}
		return "[" + strings.Join(entries, ", ") + "]"
	case table:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			entries = append(entries, key+": "+Inline(value[key]))
		}
		return "{" + strings.Join(entries, ", ") + "}"
	case nil:
		return "default"
	}
	text, _ := textOf(value, false)
	return text
}

// KeysOutside lists the outermost keys that have a value, and neither lie under one of the given dotted
// keys nor lead to one.
func (t Tree) KeysOutside(keys []string) (outside []string) {
	var visit func(outer string, entries table)
	visit = func(outer string, entries table) {
		for _, name := range slices.Sorted(maps.Keys(entries)) {
			key := joinKeys(outer, name)
			inner, isTable := entries[name].(table)
			switch {
			case entries[name] == nil || slices.Contains(keys, key):
			case isTable && slices.ContainsFunc(keys, func(k string) bool { return strings.HasPrefix(k, key+".") }):
				visit(key, inner)
			default:
				outside = append(outside, key)
			}
		}
	}
	visit("", t.root)
	return outside
}

// Has reports whether a key has a value.
func (t Tree) Has(key string) bool { return t.Get(key) != nil }

// With returns a tree in which key has the given value, in place of all that it had.
func (t Tree) With(key string, value Value) (Tree, error) {
	root, err := replaced(t.root, strings.Split(NormalKey(key), "."), value)
	if err != nil {
		return t, &KeyError{Key: key, Err: err}
	}
	return Tree{root.(table)}, nil
}

// replaced copies only the tables and lists on the way to the value.
func replaced(at Value, path []string, value Value) (result Value, err error) {
	if len(path) == 0 {
		return value, nil
	}
	if len(path) > maxDepth {
		return nil, errTooDeep
	}
	index, notIndex := strconv.Atoi(path[0])
	if at == nil && notIndex == nil {
		at = []Value{}
	}
	if list, isList := at.([]Value); isList {
		if notIndex != nil || index < 0 || index > len(list) {
			return nil, fmt.Errorf("%q is not a position in a list of %d, which counts from 0", path[0], len(list))
		}
		list = append(slices.Clone(list), make([]Value, max(0, index+1-len(list)))...)
		list[index], err = replaced(list[index], path[1:], value)
		return list, err
	}
	old, isTable := at.(table)
	if !isTable && at != nil {
		return nil, fmt.Errorf("%v has no keys under it", at)
	}
	fresh := table{}
	maps.Copy(fresh, old)
	fresh[path[0]], err = replaced(old[path[0]], path[1:], value)
	return fresh, err
}

// AsList takes one value for a list of one.
func AsList(value Value) []Value {
	if list, isList := value.([]Value); isList || value == nil {
		return list
	}
	return []Value{value}
}

// Without returns a tree that lacks the outermost keys.
func (t Tree) Without(keys ...string) Tree {
	rest := maps.Clone(t.root)
	maps.DeleteFunc(rest, func(key string, _ Value) bool { return slices.Contains(keys, key) })
	return Tree{rest}
}

// Within reports whether a dotted key is another, or lies under it.
func Within(key, outer string) bool { return strings.HasPrefix(key+".", outer+".") }

// under is Get, where the empty key stands for the whole tree.
func (t Tree) under(key string) Value {
	if key == "" {
		return t.root
	}
	return t.Get(key)
}

// Only returns a tree that has just the outermost keys.
func (t Tree) Only(keys ...string) Tree {
	kept := maps.Clone(t.root)
	maps.DeleteFunc(kept, func(key string, _ Value) bool { return !slices.Contains(keys, key) })
	return Tree{kept}
}
