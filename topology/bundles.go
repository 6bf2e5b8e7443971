package topology

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

// BundleID numbers the bundles from zero.
type BundleID int32

// NoBundle is that of a NIC's link.
const NoBundle BundleID = -1

// Bundles groups the channels between switches that do the same job: those that lead up out of a subtree, those
// that lead down into it, and those that lead across a level from one subtree to another.
type Bundles struct {
	// Of is by channel, and Members by bundle.
	Of      []BundleID
	Members [][]Channel
	// Beneath is, by bundle, the rate of all the NICs in its subtree.
	Beneath []units.Rate
	// Symmetric repeats the promise of [Wiring].
	Symmetric bool
	fabric    *Fabric
	// A subtree is named by one of the switches on top of it. These give, by node, that of which it is
	// on top, and by subtree the next that it is part of.
	subtree, above []NodeID
}

// Bundles are worked out once, and take no account of failures.
func (f *Fabric) Bundles() *Bundles { return f.bundles() }

// IsAbove reports whether a switch is on top of a subtree that holds a leaf.
func (b *Bundles) IsAbove(top, leaf NodeID) bool {
	at := b.subtree[leaf]
	for b.fabric.Level(at) < b.fabric.Level(top) && b.above[at] != at {
		at = b.above[at]
	}
	return at == b.subtree[top]
}

func (f *Fabric) buildBundles() *Bundles {
	b := &Bundles{Of: slices.Repeat([]BundleID{NoBundle}, f.Channels()), Symmetric: f.wiring.Symmetric, fabric: f}
	beneath := b.findSubtrees()
	// An end that lies higher than the other is left out, since all that leave a subtree belong together.
	const higher NodeID = -1
	known := map[[2]NodeID]BundleID{}
	for c := range Channel(f.Channels()) {
		from, to := f.Source(c), f.Target(c)
		if !f.IsSwitch(from) || !f.IsSwitch(to) {
			continue
		}
		ends := [2]NodeID{b.subtree[from], b.subtree[to]}
		if f.Level(from) < f.Level(to) {
			ends[1] = higher
		} else if f.Level(from) > f.Level(to) {
			ends[0] = higher
		}
		bundle, found := known[ends]
		if !found {
			bundle = BundleID(len(b.Members))
			known[ends] = bundle
			b.Members = append(b.Members, nil)
			b.Beneath = append(b.Beneath, beneath[max(ends[0], ends[1])])
		}
		b.Of[c] = bundle
		b.Members[bundle] = append(b.Members[bundle], c)
	}
	return b
}

// findSubtrees joins them level by level, and returns the rate of the NICs in each.
func (b *Bundles) findSubtrees() (beneath []units.Rate) {
	f := b.fabric
	beneath = make([]units.Rate, f.Nodes())
	for node := range NodeID(f.Nodes()) {
		b.subtree = append(b.subtree, node)
	}
	b.above = slices.Clone(b.subtree)
	for level := 1; level <= f.TopLevel(); level++ {
		for l, link := range f.wiring.Links {
			if f.Level(link.Upper) != level || f.Level(link.Lower) == level {
				continue
			}
			lower, upper := b.outermost(link.Lower), b.outermost(link.Upper)
			if !f.IsSwitch(lower) {
				beneath[lower] = f.Spec(LinkID(l)).Rate
			}
			if f.Level(lower) == level && lower < upper { // The first keeps its name, so that chains stay short.
				lower, upper = upper, lower
			}
			if lower != upper {
				b.above[lower] = upper
				beneath[upper] += beneath[lower]
			}
		}
		for node := NodeID(f.NICs()); int(node) < f.Nodes(); node++ {
			if f.Level(node) == level {
				b.subtree[node] = b.outermost(node)
			}
		}
	}
	for node, above := range b.above {
		b.above[node] = b.subtree[above]
	}
	return beneath
}

func (b *Bundles) outermost(node NodeID) NodeID {
	for b.above[node] != node {
		node = b.above[node]
	}
	return node
}
