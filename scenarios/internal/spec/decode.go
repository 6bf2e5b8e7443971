package spec

import (
	"cmp"
	"fmt"
	"math"
	"reflect"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (f *Fabric) checkNVLinks() error {
	const key = "fabric.gpu.nvlink.matrix"
	matrix := f.GPU.NVLink.Matrix
	for _, row := range matrix {
		if len(row) != len(matrix) || slices.Min(row) < 0 {
			return settings.Errorf(key, "it needs a row for each GPU, with a count of links to each GPU")
		}
	}
	if matrix != nil && (len(matrix) == 0 || f.GPU.Count > 0 && f.GPU.Count != len(matrix)) {
		return settings.Errorf(key, "it has %d rows, but fabric.gpu.count is %d", len(matrix), f.GPU.Count)
	}
	return nil
}

// limits are the numbers that `range` tags refer to by name.
var limits = settings.Limits{
	"format": Format, "cases": MaxCases,
	"hosts": topology.MaxHosts, "rails": fattree.MaxRails, "levels": fattree.MaxLevels,
	"ranks": schedule.MaxRanks, "last rank": schedule.MaxRanks - 1, "last lane": packet.MaxLanes - 1,
	"bytes": int64(units.MaxBytes), "day": int64(units.Day), "int32": math.MaxInt32, "int64": math.MaxInt64,
}

// Sections are those that the entries of a catalog own.
type Sections []keys.Declared

func (s Sections) names() (names []string) {
	for _, section := range s {
		names = append(names, section.Key())
	}
	return names
}

// Decode lays a tree over a preset, and that over the defaults. The tree may name another preset.
func Decode(tree settings.Tree, presetName string, sections Sections) (*Scenario, error) {
	if format, ok := tree.Get("format").(int); ok && format > Format {
		return nil, settings.Errorf("format", "this release reads format %d; format %d needs a newer one", Format, format)
	}
	if err := tree.CheckKeys(append(ownKeys(), sections.names()...)); err != nil {
		return nil, err
	}
	if tree.Has("fabric.preset") {
		presetName = fmt.Sprint(tree.Get("fabric.preset"))
	}
	network := ""
	if tree.Has("fabric.network") {
		network = fmt.Sprint(tree.Get("fabric.network"))
	}
	base, err := presetNamed(cmp.Or(presetName, builtin.BasePreset), network)
	if err != nil {
		return nil, err
	}
	s := base.fresh()
	if err := tree.Without(sections.names()...).Decode(s); err != nil {
		return nil, err
	}
	s.Fabric.Preset = base.Fabric.Preset
	s.Given = tree
	s.Keys = keys.Values{}
	for _, section := range sections {
		if s.Keys[section.Key()], err = decodeSection(section, base.tree, tree); err != nil {
			return nil, err
		}
	}
	return s, cmp.Or(tree.CheckRanges("", s, limits), s.Fabric.checkNVLinks())
}

func ownKeys() []string { return settings.KeysOf(reflect.TypeFor[Scenario]()) }

func decodeSection(section keys.Declared, preset, given settings.Tree) (keys.Target, error) {
	key := section.Key()
	target := section.New()
	if slices.Contains(ownKeys(), key) {
		return nil, settings.Errorf(key, "an entry of the catalog cannot own this key")
	}
	if err := cmp.Or(preset.DecodeKey(key, target), given.DecodeKey(key, target)); err != nil {
		return nil, err
	}
	if err := given.CheckRanges(key, target, limits); err != nil {
		return nil, err
	}
	if checked, hasCheck := target.(interface{ Check() error }); hasCheck {
		if err := checked.Check(); err != nil {
			return nil, &settings.KeyError{Key: key, Err: err}
		}
	}
	return target, nil
}

// DecodeKey reads and checks what the document itself gives one key.
func (d *Document) DecodeKey(key string, target settings.Value) error {
	if err := d.tree.DecodeKey(key, target); err != nil {
		return d.Blame(err)
	}
	return d.Blame(d.tree.CheckRanges(key, target, limits))
}
