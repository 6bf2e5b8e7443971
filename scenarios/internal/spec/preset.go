package spec

import (
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology/units"
)

// preset is a scenario that has only the defaults and a built-in preset.
type preset struct {
	Scenario
	tree settings.Tree
}

// presets holds each that has been decoded, since a sweep asks for one at every point.
var presets sync.Map

// networkKeys are those that fabric.network takes from its preset.
var networkKeys = []string{"fabric.link", "fabric.switch", "fabric.nic", "fabric.routing", "fabric.gpu.direct.read_rate", "packet", "recovery"}

// presetNamed has the network of another, if that is named.
func presetNamed(name, network string) (*preset, error) {
	if known, found := presets.Load([2]string{name, network}); found {
		return known.(*preset), nil
	}
	p, err := decodePreset(name, network)
	if err == nil {
		presets.Store([2]string{name, network}, p)
	}
	return p, err
}

func presetTree(key, name string) (_ string, tree settings.Tree, err error) {
	if name, err = settings.Pick("preset", name, builtin.Presets.Names(), func(name string) string { return name }); err != nil {
		return "", tree, &settings.KeyError{Key: key, Err: err}
	}
	tree, err = builtin.Preset(name)
	return name, tree, err
}

func decodePreset(name, network string) (_ *preset, err error) {
	p := &preset{Scenario: Scenario{Format: Format, Engine: "flow", Seed: 1, Trials: 1}}
	if name, p.tree, err = presetTree("fabric.preset", name); err != nil {
		return nil, err
	}
	if network != "" {
		_, other, err := presetTree("fabric.network", network)
		if err != nil {
			return nil, err
		}
		for _, key := range networkKeys {
			if p.tree, err = p.tree.With(key, other.Get(key)); err != nil {
				return nil, err
			}
		}
	}
	err = p.tree.Only(ownKeys()...).Decode(&p.Scenario)
	p.Description = ""
	p.Fabric.Preset = name
	return p, err
}

// fresh is a copy that may be changed.
func (p *preset) fresh() *Scenario {
	s := p.Scenario
	nvlink := &s.Fabric.GPU.NVLink
	nvlink.Matrix = slices.Clone(nvlink.Matrix)
	for i, row := range nvlink.Matrix {
		nvlink.Matrix[i] = slices.Clone(row)
	}
	return &s
}

// Preset is the fabric that a built-in preset describes.
func Preset(name string) (Fabric, error) {
	p, err := presetNamed(name, "")
	if err != nil {
		return Fabric{}, err
	}
	return p.fresh().Fabric, nil
}

// Generations are InfiniBand's presets, from the slowest.
var Generations = []string{"sdr", "ddr", "qdr", "fdr10", "fdr", "edr", "hdr", "ndr", "xdr"}

// Generation is the preset of the earliest InfiniBand whose links reach a rate, or else of the latest.
func Generation(rate units.Rate) string {
	for _, name := range Generations {
		if f, err := Preset(name); err == nil && f.Link.Rate >= rate {
			return name
		}
	}
	return Generations[len(Generations)-1]
}
