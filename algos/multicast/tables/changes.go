package tables

import (
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Changes lists, in order, the switches whose sets of ports differ between two trees of one group, and
// counts the switches of either. The channels may run in any direction.
func Changes(f *topology.Fabric, before, after []topology.Channel) (changed []topology.NodeID, switches int) {
	const inBoth = 0b11
	trees := map[topology.LinkID]uint8{}
	for i, tree := range [][]topology.Channel{before, after} {
		for _, c := range tree {
			trees[c.Link()] |= 1 << i
		}
	}
	differs := map[topology.NodeID]bool{}
	for link, in := range trees {
		for _, end := range []topology.NodeID{f.Link(link).Lower, f.Link(link).Upper} {
			if f.IsSwitch(end) {
				differs[end] = differs[end] || in != inBoth
			}
		}
	}
	changed = slices.DeleteFunc(slices.Sorted(maps.Keys(differs)), func(n topology.NodeID) bool { return !differs[n] })
	return changed, len(differs)
}
