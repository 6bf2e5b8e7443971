package spec

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// Limits on a study.
const (
	MaxPoints = 100_000
	MaxCases  = 2_000_000
)

// Setting is a swept key with its value at one point.
type Setting struct {
	Key   string
	Value settings.Value
}

// Swept is a point of a sweep: one setting for each axis.
type Swept []Setting

// Text is the value as a scenario would have it on one line.
func (s Setting) Text() string { return settings.Inline(s.Value) }

func (s Swept) String() string {
	texts := make([]string, len(s))
	for i, setting := range s {
		texts[i] = setting.Key + "=" + setting.Text()
	}
	return strings.Join(texts, ", ")
}

// MarshalJSON writes an object from key to value.
func (s Swept) MarshalJSON() ([]byte, error) {
	object := make(map[string]settings.Value, len(s))
	for _, setting := range s {
		object[setting.Key] = setting.Value
	}
	return json.Marshal(object)
}

// Grid is every combination of the values of a sweep's axes. The last axis varies fastest.
type Grid []Axis

func readGrid(tree settings.Tree) (Grid, error) {
	var only struct {
		Sweep []Axis `key:"sweep"`
	}
	sweep, _ := settings.Tree{}.With("sweep", tree.Get("sweep"))
	if err := sweep.Decode(&only); err != nil {
		return nil, err
	}
	g := Grid(only.Sweep)
	points := 1
	for i := range g {
		key := settings.NormalKey(g[i].Key)
		where := fmt.Sprintf("sweep[%d]", i)
		g[i].Key = key
		switch {
		case key == "" || len(g[i].Values) == 0:
			return nil, settings.Errorf(where, "an axis needs a key and values")
		case settings.Within(key, "sweep"):
			return nil, settings.Errorf(where, "a sweep cannot change itself")
		case slices.ContainsFunc(g[:i], func(earlier Axis) bool { return settings.Within(earlier.Key, key) }):
			return nil, settings.Errorf(where, "%s would undo an earlier axis", key)
		}
		points *= len(g[i].Values)
		if points > MaxPoints {
			return nil, settings.Errorf("sweep", "the grid is over the limit of %d points", MaxPoints)
		}
	}
	return g, nil
}

func (g Grid) Points() int {
	points := 1
	for _, axis := range g {
		points *= len(axis.Values)
	}
	return points
}

func (g Grid) At(point int) Swept {
	swept := make(Swept, len(g))
	for i, axis := range slices.Backward(g) {
		swept[i] = Setting{axis.Key, axis.Values[point%len(axis.Values)]}
		point /= len(axis.Values)
	}
	return swept
}

// withoutAxes drops the axes that would undo a setting of key.
func withoutAxes(tree settings.Tree, key string) settings.Tree {
	g, err := readGrid(tree)
	if err != nil || len(g) == 0 {
		return tree
	}
	var kept []settings.Value
	for _, axis := range g {
		if !settings.Within(axis.Key, key) {
			kept = append(kept, map[string]settings.Value{"key": axis.Key, "values": axis.Values})
		}
	}
	tree, _ = tree.With("sweep", kept)
	return tree
}

// Axes gives the document's sweep.
func (d *Document) Axes() (Grid, error) {
	g, err := readGrid(d.tree)
	return g, d.Blame(err)
}

// WithoutSweepOf is a copy that sweeps nothing under a key.
func (d *Document) WithoutSweepOf(key string) *Document {
	copied := *d
	copied.tree = withoutAxes(d.tree, key)
	return &copied
}

// TreeAt is what the document says at a point of its sweep.
func (d *Document) TreeAt(swept Swept) (tree settings.Tree, err error) {
	tree = d.tree.Without("sweep")
	for _, setting := range swept {
		if tree, err = override(tree, setting.Key, setting.Value); err != nil {
			return tree, err
		}
	}
	return tree, nil
}

// At is a copy that has one point of the sweep, and no sweep.
func (d *Document) At(swept Swept) (*Document, error) {
	tree, err := d.TreeAt(swept)
	copied := *d
	copied.tree = tree
	return &copied, d.Blame(err)
}
