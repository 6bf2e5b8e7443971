package scenarios

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/builtin"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxFileSize is the limit on a scenario file.
const MaxFileSize = 8 * units.MiB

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

// Load reads a YAML, JSON or TOML file or, if there is no such file, the built-in scenario of that name.
// A GOAL file stands for the scenario that runs it on one switch, and a dump for one with its fabric.
func Load(name string) (*Document, error) {
	if strings.EqualFold(filepath.Ext(name), ".goal") {
		return aroundGoal(name)
	}
	text, err := textfile.Read(name, dump.MaxSize)
	if err == nil {
		return fromFile(name, text)
	}
	index, unknown := settings.Find("built-in", name, builtin.Scenarios.Names())
	switch {
	case unknown == nil:
		return Parse(name, builtin.Scenarios.Text(builtin.Scenarios.Names()[index]))
	case errors.Is(err, fs.ErrNotExist) && !strings.ContainsAny(name, `./\`):
		return nil, &InputError{Err: fmt.Errorf("no such file, and %w", unknown)}
	}
	return nil, &InputError{Err: err}
}

func fromFile(name, text string) (d *Document, err error) {
	if len(text) > int(MaxFileSize) {
		err = &InputError{File: name, Err: fmt.Errorf("the file is over the limit of %v", MaxFileSize)}
	} else if d, err = Parse(name, text); err == nil && d.tree.Has("fabric") {
		return d, nil
	}
	format, isDump := dump.Recognise(text)
	if !isDump && err != nil && !slices.Contains([]string{".yaml", ".yml", ".json", ".toml"}, strings.ToLower(filepath.Ext(name))) {
		return nil, fmt.Errorf("%w; nor is it a dump in a known format", err)
	}
	if !isDump {
		return d, err
	}
	key, around := "fabric.file", "{}"
	if format.Content == dump.HostNICs {
		key, around = "fabric.nics", "fabric: {tree: {down: [1], up: [1]}, rail_layout: one_tree}"
	}
	if d, err = Parse("", around); err == nil {
		d.tree, err = d.tree.With(key, name)
	}
	return d, err
}

// Parse reads a scenario from text, as if from a file of the given name.
func Parse(name, text string) (*Document, error) {
	d := &Document{Name: name, Folder: filepath.Dir(name)}
	var err error
	if d.tree, err = settings.Parse(text, filepath.Ext(name)); err != nil {
		return nil, d.blame(err)
	}
	return d, nil
}

// Set gives a dotted key a value, written in YAML, in place of all that the key had, and of any sweep
// over it. An empty value restores the default. A file is named relative to the working folder.
func (d *Document) Set(key, text string) error {
	value, err := settings.ParseValue(text)
	if err != nil {
		return d.blame(&settings.KeyError{Key: key, Err: err})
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
	return d.blame(err)
}

// YAML writes the scenario out.
func (d *Document) YAML() (string, error) { return d.tree.YAML() }

// Description is the scenario's own account of itself.
func (d *Document) Description() string {
	description, _ := d.tree.Get("description").(string)
	return strings.TrimSpace(description)
}

func (d *Document) blame(err error) error {
	if _, blamed := errors.AsType[*InputError](err); err == nil || blamed {
		return err
	}
	return &InputError{File: d.Name, Err: err}
}

func (d *Document) path(file string) string {
	if filepath.IsAbs(file) {
		return file
	}
	return filepath.Join(d.Folder, file)
}

var fileKeyPattern = regexp.MustCompile(`\.(rules|goal|file|tables|nics)$`)

// namesFile reports whether a key's value is a path.
func namesFile(key, value string) bool {
	return fileKeyPattern.MatchString(settings.NormalKey(key)) && !strings.HasPrefix(value, builtin.DumpPrefix)
}

// layoutKeys are the ways to say how a fabric is cabled. A scenario has one.
var layoutKeys = []string{"fabric.tree", "fabric.fat_tree", "fabric.file"}

// override sets a key, and drops the layouts that it replaces.
func override(tree settings.Tree, key string, value settings.Value) (_ settings.Tree, err error) {
	own := slices.IndexFunc(layoutKeys, func(layout string) bool { return within(settings.NormalKey(key), layout) })
	for i, layout := range layoutKeys {
		if own >= 0 && i != own && value != nil && err == nil {
			tree, err = tree.With(layout, nil)
		}
	}
	if err != nil {
		return tree, err
	}
	return tree.With(key, value)
}

// within reports whether a dotted key is another, or lies under it.
func within(key, outer string) bool { return strings.HasPrefix(key+".", outer+".") }
