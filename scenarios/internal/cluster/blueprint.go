package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/edit"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Blueprint is all that decides a Machine.
type Blueprint struct {
	key string // where the scenario says how it is cabled
	// A fabric is generated from shape and specs, or else read from file with links.
	shape fattree.Shape
	specs []topology.LinkSpec
	// radix is zero unless the switches were ordered by it.
	radix int
	// nicRates has a rate for each rail, or zero where that is unknown. It holds for all of a rail's links
	// if wholeRails is set, and otherwise only limits those of the hosts.
	nicRates     []units.Rate
	wholeRails   bool
	file, tables string
	links        dump.Links
	edits        []edit.Edit
}

// Draw settles a scenario's blueprint.
func (w *Workshop) Draw(s *spec.Scenario, b *Blueprint) (err error) {
	f := &s.Fabric
	layouts := slices.DeleteFunc(slices.Clone(spec.LayoutKeys), func(key string) bool { return !s.Given.Has(key) })
	switch {
	case len(layouts) == 0:
		return settings.Errorf("fabric", "say how it is cabled, such as tree: {down: [8], up: [1]}, fat_tree: {radix: 64, hosts: 2048} or file: cluster.ibnetdiscover")
	case len(layouts) > 1:
		return settings.Errorf("fabric", "give %s or %s, not both", layouts[0][len("fabric."):], layouts[1][len("fabric."):])
	case f.Tables != "" && f.File == "":
		return settings.Errorf("fabric.tables", "forwarding tables go with the dump of their fabric; name it in fabric.file")
	}
	if b.edits, err = spec.ReadEdits(f.Edits); err != nil {
		return err
	}
	b.key = layouts[0]
	if b.key == "fabric.file" {
		return b.drawImport(s)
	}
	return w.drawTree(s, b)
}

var errEndlessRate = errors.New("a link needs a finite rate")

func (b *Blueprint) drawImport(s *spec.Scenario) error {
	f := &s.Fabric
	for _, key := range []string{"fabric.rails", "fabric.rail_layout", "fabric.nics"} {
		if s.Given.Has(key) {
			return settings.Errorf(key, "it is for generated trees; fabric.file says which NICs each host has")
		}
	}
	switch {
	case f.File == "":
		return settings.Errorf(b.key, "the name is empty")
	case f.LevelRates != nil:
		return settings.Errorf("fabric.level_rates", "it is for generated trees; use edits such as {set_rate: 400Gb/s, level: 1}")
	case f.LevelLatencies != nil:
		return settings.Errorf("fabric.level_latencies", "it is for generated trees")
	case f.Link.Rate == units.Unlimited:
		return &settings.KeyError{Key: "fabric.link.rate", Err: errEndlessRate}
	}
	b.file = f.File
	b.tables = f.Tables
	b.links = dump.Links{Latency: f.Link.Latency, DefaultRate: f.Link.Rate}
	if s.Given.Has("fabric.link.rate") {
		b.links.Rate = f.Link.Rate
	}
	return nil
}

func (w *Workshop) drawTree(s *spec.Scenario, b *Blueprint) error {
	f := &s.Fabric
	err := w.fitNICs(s, b)
	if err != nil {
		return err
	}
	if t := f.FatTree; t != nil {
		b.radix = t.Radix
		b.shape, err = fattree.Order{
			Radix: t.Radix, Hosts: t.Hosts, Oversubscription: t.Oversubscription.Numbers(), Levels: t.Levels, Rails: f.Rails, Layout: f.RailLayout,
		}.Shape()
		if tapered := len(b.shape.Down) - 1; err == nil && len(t.Oversubscription) > max(tapered, 1) {
			w.Notes.Add(fmt.Sprintf("a tree of %d levels can taper only %d of them, so the rest of fabric.fat_tree.oversubscription has no effect", tapered+1, tapered))
		}
	} else {
		b.shape, err = treeShape(f)
	}
	if err != nil {
		return &settings.KeyError{Key: b.key, Err: err}
	}
	b.specs, err = linkSpecs(f, len(b.shape.Down))
	return err
}

// fitNICs takes the rails and their rates from a host's list of its NICs.
func (w *Workshop) fitNICs(s *spec.Scenario, b *Blueprint) error {
	const key = "fabric.nics"
	f := &s.Fabric
	if f.NICs == "" {
		return nil
	}
	if s.Given.Has("fabric.rails") {
		return settings.Errorf(key, "it sets the number of rails, so remove fabric.rails")
	}
	ports, err := w.nics.Get(f.NICs, func() ([]ibdiag.HostPort, error) { return dump.ReadNICs(w.Path(f.NICs)) })
	if err != nil {
		return &settings.KeyError{Key: key, Err: err}
	}
	f.Rails = len(ports)
	b.wholeRails = !s.Given.Has("fabric.link.rate") && f.LevelRates == nil
	for _, port := range ports {
		b.nicRates = append(b.nicRates, port.Rate)
	}
	if slices.Contains(b.nicRates, 0) {
		w.Notes.Warn(fmt.Sprintf("%s gives no rate, so the NICs run at the links'; ibv_devinfo prints rates with -v", f.NICs))
	}
	return nil
}

// withNICRates gives a tree's rails the rates of their NICs.
func (b *Blueprint) withNICRates(tree *fattree.Tree) *fattree.Tree {
	if b.nicRates == nil {
		return tree
	}
	return tree.WithRates(func(link topology.LinkID) units.Rate {
		rate := tree.Spec(link).Rate
		nicRate := b.nicRates[tree.RailOf(link)%len(b.nicRates)]
		switch {
		case nicRate == 0:
			return rate
		case b.wholeRails:
			return nicRate
		case tree.IsSwitch(tree.Link(link).Lower):
			return rate
		}
		return min(rate, nicRate)
	})
}

func treeShape(f *spec.Fabric) (fattree.Shape, error) {
	t := f.Tree
	shape := fattree.Shape{Down: t.Down, Up: slices.Clone(t.Up), Cables: t.Cables, Hosts: t.Hosts, Rails: f.Rails, Layout: f.RailLayout}
	// An XGFT whose hosts have several parents is that many planes.
	if len(t.Up) > 0 && t.Up[0] > 1 {
		if f.Rails > 1 && f.Rails != t.Up[0] {
			return shape, fmt.Errorf("up gives each host %d NICs, but fabric.rails gives it %d", t.Up[0], f.Rails)
		}
		shape.Rails = t.Up[0]
		shape.Up[0] = 1
	}
	return shape, nil
}

func linkSpecs(f *spec.Fabric, levels int) (specs []topology.LinkSpec, err error) {
	key := "fabric.link.rate"
	rates := []units.Rate{f.Link.Rate}
	if f.LevelRates != nil {
		key = "fabric.level_rates"
		rates = f.LevelRates
		if len(rates) != levels {
			return nil, settings.Errorf(key, "it has %d rates, but the tree has %d levels of links", len(rates), levels)
		}
	}
	if slices.Contains(rates, units.Unlimited) {
		return nil, &settings.KeyError{Key: key, Err: errEndlessRate}
	}
	latencies := []units.Time{f.Link.Latency}
	if f.LevelLatencies != nil {
		latencies = f.LevelLatencies
		if len(latencies) != levels {
			return nil, settings.Errorf("fabric.level_latencies", "it has %d latencies, but the tree has %d levels of links", len(latencies), levels)
		}
	}
	for level := range max(len(rates), len(latencies)) {
		specs = append(specs, topology.LinkSpec{Rate: rates[level%len(rates)], Latency: latencies[level%len(latencies)]})
	}
	return specs, nil
}
