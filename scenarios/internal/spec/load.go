package spec

import (
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/textfile"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxFileSize is the limit on a scenario file.
const MaxFileSize = 8 * units.MiB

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
	key := "fabric.file"
	around := "{}"
	if format.Content == dump.HostNICs {
		key = "fabric.nics"
		around = "fabric: {tree: {down: [1], up: [1]}, rail_layout: one_tree}"
	}
	if d, err = Parse("", around); err == nil {
		d.tree, err = d.tree.With(key, name)
	}
	return d, err
}

func aroundGoal(name string) (*Document, error) {
	file, err := goal.Read(name)
	if err != nil {
		return nil, &InputError{Err: err}
	}
	d, err := Parse("", fmt.Sprintf("fabric: {tree: {down: [%d], up: [1]}}", file.Job.Ranks))
	if err == nil {
		d.tree, err = d.tree.With("job.goal", name)
	}
	return d, err
}

// Parse reads a scenario from text, as if from a file of the given name.
func Parse(name, text string) (*Document, error) {
	d := &Document{Name: name, Folder: filepath.Dir(name)}
	var err error
	if d.tree, err = settings.Parse(text, filepath.Ext(name)); err != nil {
		return nil, d.Blame(err)
	}
	return d, nil
}
