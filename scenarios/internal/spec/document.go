package spec

import (
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// InputError marks an error as a fault of the input, and names the file.
type InputError struct {
	File string
	Err  error
}

func (e *InputError) Error() string { return strings.TrimPrefix(e.File+": "+e.Err.Error(), ": ") }

func (e *InputError) Unwrap() error { return e.Err }

// Document is a scenario as it was written. Its zero value is empty, ready for Set.
type Document struct {
	// Name is the file or the built-in that errors name.
	Name string
	// Folder is where the files that the scenario names are looked for.
	Folder string
	tree   settings.Tree
}

// Set gives a dotted key a value, written in YAML, in place of all that the key had, and of any sweep
// over it. An empty value restores the default. A file is named relative to the working folder.
func (d *Document) Set(key, text string) error {
	value, err := settings.ParseValue(text)
	if err != nil {
		return d.Blame(&settings.KeyError{Key: key, Err: err})
	}
	if file, isText := value.(string); isText && namesFile(key, file) && d.Folder != "." {
		if value, err = filepath.Abs(file); err != nil {
			return err
		}
	}
	tree, err := override(withoutAxes(d.tree, settings.NormalKey(key)), key, value)
	if err == nil {
		d.tree = tree
	}
	return d.Blame(err)
}

// YAML writes the scenario out.
func (d *Document) YAML() (string, error) { return d.tree.YAML() }

// Description is the scenario's own account of itself.
func (d *Document) Description() string {
	description, _ := d.tree.Get("description").(string)
	return strings.TrimSpace(description)
}

func (d *Document) Blame(err error) error {
	if _, blamed := errors.AsType[*InputError](err); err == nil || blamed {
		return err
	}
	return &InputError{File: d.Name, Err: err}
}

// LayoutKeys are the ways to say how a fabric is cabled. A scenario has one.
var LayoutKeys = []string{"fabric.tree", "fabric.fat_tree", "fabric.file"}

// override sets a key, and drops the layouts that it replaces.
func override(tree settings.Tree, key string, value settings.Value) (_ settings.Tree, err error) {
	own := slices.IndexFunc(LayoutKeys, func(layout string) bool { return settings.Within(settings.NormalKey(key), layout) })
	for i, layout := range LayoutKeys {
		if own >= 0 && i != own && value != nil && err == nil {
			tree, err = tree.With(layout, nil)
		}
	}
	if err != nil {
		return tree, err
	}
	return tree.With(key, value)
}

// NamesOperation reports whether the document says what its job does.
func (d *Document) NamesOperation() bool {
	return slices.ContainsFunc([]string{"job.operation", "job.goal", "job.steps", "job.training", "job.chakra"}, d.tree.Has) || d.Sweeps("job.operation")
}

// Text writes the document in the format that a file of the given name is read in.
func (d *Document) Text(name string) (string, error) { return d.tree.Text(filepath.Ext(name)) }

// Get returns what the scenario itself gives a dotted key, or nil.
func (d *Document) Get(key string) settings.Value { return d.tree.Get(key) }

// Sweeps reports whether an axis of the sweep would undo a setting of key, or a part of it.
func (d *Document) Sweeps(key string) bool {
	g, _ := readGrid(d.tree) // Asking a question reports a faulty sweep.
	return slices.ContainsFunc(g, func(a Axis) bool { return settings.Within(a.Key, key) || settings.Within(key, a.Key) })
}

// Overlaid is a copy with a value laid over a dotted key: tables are merged, and all else is replaced.
func (d *Document) Overlaid(key string, value settings.Value) (laid *Document, err error) {
	laid = new(*d)
	table, isTable := value.(map[string]settings.Value)
	if !isTable {
		if d.Sweeps(key) {
			return nil, settings.Errorf(key, "the sweep sets it too")
		}
		laid.tree, err = override(d.tree, key, value)
		return laid, err
	}
	for _, name := range slices.Sorted(maps.Keys(table)) {
		inner := name
		if key != "" {
			inner = key + "." + name
		}
		if laid, err = laid.Overlaid(inner, table[name]); err != nil {
			return nil, err
		}
	}
	return laid, nil
}

// WithDefaults is a copy in which keys that it neither has nor sweeps get values. They come in pairs, written in YAML.
func (d *Document) WithDefaults(defaults ...[2]string) (*Document, error) {
	filled := *d
	for _, pair := range defaults {
		if d.tree.Has(pair[0]) || d.Sweeps(pair[0]) {
			continue
		}
		if err := filled.Set(pair[0], pair[1]); err != nil {
			return nil, err
		}
	}
	return &filled, nil
}

// HasLayout reports whether it says how its fabric is cabled.
func (d *Document) HasLayout() bool { return slices.ContainsFunc(LayoutKeys, d.tree.Has) }
