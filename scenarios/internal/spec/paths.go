package spec

import (
	"fmt"
	"path/filepath"
	"reflect"
	"strings"

	"github.com/fabricsim/fabricsim/algos/steps/chakra"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// Files lists the path of every file that the document names, in its sweep and variants too.
func (d *Document) Files() (paths []string) {
	d.renameFiles(func(name string) string {
		traces, groups, _ := chakra.Files(d.Path(name)) // Only a trace's name stands for several.
		paths = append(append(paths, d.Path(name)), traces...)
		if groups != "" {
			paths = append(paths, groups)
		}
		return name
	})
	return paths
}

// Names is as Files, but touches no folder, and so has a trace's name in place of its files.
func (d *Document) Names() (paths []string) {
	d.renameFiles(func(name string) string {
		paths = append(paths, d.Path(name))
		return name
	})
	return paths
}

// Standalone is a copy of the document that names its files by their whole paths, and so works from any folder.
func (d *Document) Standalone() (*Document, error) {
	folder, err := filepath.Abs(d.Folder)
	anchored := Document{Folder: folder}
	return d.renameFiles(anchored.Path), err
}

// renameFiles is a copy of the document with other names for its files.
func (d *Document) renameFiles(rename func(string) string) *Document {
	copied := *d
	for _, top := range []string{"fabric", "job", "background", "sweep", "variants"} {
		if value := d.tree.Get(top); value != nil {
			copied.tree, _ = copied.tree.With(top, withFilesRenamed(top, value, rename))
		}
	}
	return &copied
}

func withFilesRenamed(key string, value settings.Value, rename func(string) string) settings.Value {
	switch value := value.(type) {
	case nil:
		return nil
	case []settings.Value:
		list := make([]settings.Value, len(value))
		for i, entry := range value {
			list[i] = withFilesRenamed(key, entry, rename)
		}
		return list
	case map[string]settings.Value:
		table := make(map[string]settings.Value, len(value))
		for name, entry := range value {
			under := key + "." + name
			switch {
			case under == "sweep.values":
				under = settings.NormalKey(fmt.Sprint(value["key"]))
			case key == "variants.set":
				under = name
			}
			table[name] = withFilesRenamed(under, entry, rename)
		}
		return table
	}
	if name := settings.Inline(value); namesFile(key, name) {
		return rename(name)
	}
	return value
}

func (d *Document) Path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(d.Folder, file)
}

// namesFile reports whether a key's value is a path.
func namesFile(key, value string) bool {
	return settings.FieldAt(reflect.TypeFor[Scenario](), key).Tag.Get("names") == "file" && !strings.HasPrefix(value, builtin.DumpPrefix)
}
