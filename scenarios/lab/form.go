package lab

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
)

// control is one field of a view. The page draws it, and keeps its value in the address.
type control struct {
	Name  string `json:"name"`
	Label string `json:"label"`
	Kind  kind   `json:"kind"`
	Value string `json:"value"`
	// Usual is its value if the address gives none.
	Usual   string   `json:"usual"`
	Options []option `json:"options,omitempty"`
	Hint    string   `json:"hint,omitempty"`
	// Resets names the controls that go back to their usual values when it changes, and Clears those that it empties.
	Resets []string `json:"resets,omitempty"`
	Clears []string `json:"clears,omitempty"`
	Least  int      `json:"least"`
	Most   int      `json:"most"`
}

type kind string

const (
	choice kind = "select"
	number kind = "number"
	slider kind = "range"
	text   kind = "text"
	editor kind = "editor"
	button kind = "button"
)

type option struct {
	Value string `json:"value"`
	Text  string `json:"text"`
}

func plainOptions(values ...string) (options []option) {
	for _, value := range values {
		options = append(options, option{value, value})
	}
	return options
}

// form lists a view's controls as they are read. It keeps its first error, and goes on with the usual value.
type form struct {
	state    url.Values
	catalog  *scenarios.Catalog
	folder   folder
	controls []*control
	err      error
}

func (f *form) add(c control) *control {
	c.Value = c.Usual
	if f.state.Has(c.Name) {
		c.Value = f.state.Get(c.Name)
	}
	f.controls = append(f.controls, &c)
	return &c
}

func (f *form) refuse(c *control, err error) {
	if err != nil {
		f.err = cmp.Or(f.err, fmt.Errorf("%s: %w", c.Label, err))
	}
}

// choose gives one of the options. The usual one is the first, unless the control names another of them.
func (f *form) choose(c control, options ...option) string {
	has := func(value string) bool {
		return slices.ContainsFunc(options, func(o option) bool { return o.Value == value })
	}
	c.Kind = choice
	c.Options = options
	if !has(c.Usual) {
		c.Usual = options[0].Value
	}
	added := f.add(c)
	if !has(added.Value) {
		f.refuse(added, fmt.Errorf("there is no %q to choose", added.Value))
		added.Options = append(added.Options, option{added.Value, added.Value + " (unknown)"})
		return c.Usual
	}
	return added.Value
}

// count gives a whole number within the control's bounds.
func (f *form) count(c control) int {
	added := f.add(c)
	value, err := strconv.Atoi(strings.TrimSpace(added.Value))
	if err != nil || value < c.Least || value > c.Most {
		f.refuse(added, fmt.Errorf("give a whole number from %d to %d", c.Least, c.Most))
		return c.Least
	}
	return value
}

// quantity gives a text that parse accepts. It may be empty if the usual one is.
func quantity[Q any](f *form, c control, parse func(string) (Q, error)) (given string, value Q) {
	c.Kind = text
	added := f.add(c)
	if given = strings.TrimSpace(added.Value); given == "" && c.Usual == "" {
		return "", value
	}
	value, err := parse(given)
	f.refuse(added, err)
	return given, value
}

func (f *form) preset(usual string, first ...option) string {
	return f.choose(control{Name: "preset", Label: "Preset", Usual: usual}, append(first, plainOptions(builtin.Presets.Names()...)...)...)
}

// check gives the first error, and refuses a key that no control has read.
func (f *form) check() error {
	for _, key := range slices.Sorted(maps.Keys(f.state)) {
		isRead := slices.ContainsFunc(f.controls, func(c *control) bool { return c.Name == key })
		if !isRead && key != "view" && !slices.Contains(playerKeys, key) {
			return fmt.Errorf("the address has %q, which this view does not know", key)
		}
	}
	return f.err
}
