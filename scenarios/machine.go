package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Machine is a scenario's fabric, built.
type Machine struct {
	*topology.Fabric
	// Tree is nil unless the fabric is a generated tree.
	Tree *fattree.Tree
}

// blueprint is all that decides a Machine.
type blueprint struct {
	key   string // where the scenario says it
	shape fattree.Shape
	specs []topology.LinkSpec
}

func (f *Fabric) blueprint() (b blueprint, err error) {
	switch {
	case f.Tree != nil && f.FatTree != nil:
		return b, settings.Errorf("fabric", "give tree or fat_tree, not both")
	case f.Tree != nil:
		b.key = "fabric.tree"
		b.shape, err = f.treeShape()
	case f.FatTree != nil:
		t := f.FatTree
		b.key = "fabric.fat_tree"
		b.shape, err = fattree.Order{
			Radix: t.Radix, Hosts: t.Hosts, Oversubscription: float64(t.Oversubscription), Levels: t.Levels, Rails: f.Rails, Layout: f.RailLayout,
		}.Shape()
	default:
		return b, settings.Errorf("fabric", "say how it is cabled, such as tree: {down: [8], up: [1]} or fat_tree: {radix: 64, hosts: 2048}")
	}
	if err != nil {
		return b, &settings.KeyError{Key: b.key, Err: err}
	}
	b.specs, err = f.linkSpecs(len(b.shape.Down))
	return b, err
}

func (f *Fabric) treeShape() (fattree.Shape, error) {
	t := f.Tree
	shape := fattree.Shape{Down: t.Down, Up: slices.Clone(t.Up), Cables: t.Cables, Hosts: t.Hosts, Rails: f.Rails, Layout: f.RailLayout}
	// An XGFT whose hosts have several parents is that many planes.
	if len(t.Up) > 0 && t.Up[0] > 1 {
		if f.Rails > 1 && f.Rails != t.Up[0] {
			return shape, fmt.Errorf("up gives each host %d NICs, but fabric.rails gives it %d", t.Up[0], f.Rails)
		}
		shape.Rails, shape.Up[0] = t.Up[0], 1
	}
	return shape, nil
}

func (f *Fabric) linkSpecs(levels int) (specs []topology.LinkSpec, err error) {
	key, rates := "fabric.link.rate", []units.Rate{f.Link.Rate}
	if f.LevelRates != nil {
		if key, rates = "fabric.level_rates", f.LevelRates; len(rates) != levels {
			return nil, settings.Errorf(key, "it has %d rates, but the tree has %d levels of links", len(rates), levels)
		}
	}
	for _, rate := range rates {
		if rate == units.Unlimited {
			return nil, &settings.KeyError{Key: key, Err: errors.New("a link needs a finite rate")}
		}
		specs = append(specs, topology.LinkSpec{Rate: rate, Latency: f.Link.Latency})
	}
	return specs, nil
}

func (b blueprint) build() (*Machine, error) {
	tree, err := fattree.New(b.shape, b.specs...)
	if err != nil {
		return nil, &settings.KeyError{Key: b.key, Err: err}
	}
	return &Machine{Fabric: tree.Fabric, Tree: tree}, nil
}

func (b blueprint) String() string { return fmt.Sprintf("%#v %#v", b.shape, b.specs) }

// rails is the most NICs that a host has.
func (m *Machine) rails() int { return cmp.Or(m.Tree.Shape().Rails, 1) }
