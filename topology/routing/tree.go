package routing

import (
	"math"
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// DModK routes a tree by destination: traffic for host d climbs in column d. Every shift
// permutation then crosses a full tree without contention. It goes around whatever health says has failed.
func DModK(tree *fattree.Tree, health *topology.Health) Router {
	return avoiding(health, newTreeRouter(tree))
}

// Hash routes a tree as ECMP does: each pair of NICs climbs in a column that a salted hash picks.
// It goes around whatever health says has failed.
func Hash(tree *fattree.Tree, health *topology.Health, salt uint64) Router {
	r := newTreeRouter(tree)
	r.hashed = true
	r.salt = mix(salt)
	return avoiding(health, r)
}

// treeRouter computes paths on a healthy tree. It stores a few numbers per leaf, and nothing per pair.
type treeRouter struct {
	tree            *fattree.Tree
	rails, leafSpan divisor
	// uplinks is the number of links that leave a subtree on one rail, for each level from 1 up.
	uplinks []divisor
	// above holds, for each rail, leaf and such level, the first of the links that leave its subtree.
	above  []topology.LinkID
	leaves uint32
	// positions is by NIC, and nil unless rails share cables.
	positions []uint32
	hashed    bool
	salt      uint64
}

func newTreeRouter(tree *fattree.Tree) *treeRouter {
	r := &treeRouter{tree: tree, rails: newDivisor(tree.Shape().Rails), leafSpan: newDivisor(tree.Span(1))}
	r.leaves = uint32((tree.Hosts()-1)/tree.Span(1) + 1)
	for level := 1; level < tree.Height(); level++ {
		r.uplinks = append(r.uplinks, newDivisor(tree.Lanes(level)*tree.Tier(level).Cables))
	}
	for rail := range tree.Shape().Rails {
		for host := 0; host < tree.Hosts(); host += tree.Span(1) {
			for level := 1; level < tree.Height(); level++ {
				r.above = append(r.above, tree.Uplink(rail, level, topology.HostID(host), 0, 0))
			}
		}
	}
	if tree.Pools() {
		rails := tree.Shape().Rails
		for nic := range tree.NICs() {
			r.positions = append(r.positions, uint32(tree.Position(topology.HostID(nic/rails), nic%rails)))
		}
	}
	return r
}

func (r *treeRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	source := uint32(from)
	target := uint32(to)
	sourceRail := uint32(0)
	targetRail := uint32(0)
	if r.rails.value > 1 {
		source, sourceRail = r.rails.divide(source)
		target, targetRail = r.rails.divide(target)
	}
	column := target
	if r.positions != nil {
		column = r.positions[to]
	}
	if r.hashed {
		column = hashPair(r.salt, from, to)
	}
	ascent := r.linksAbove(source, sourceRail)
	descent := r.linksAbove(target, targetRail)
	climbs := len(ascent)
	if sourceRail == targetRail {
		for climbs > 0 && ascent[climbs-1] == descent[climbs-1] {
			climbs--
		}
	} else {
		climbs = r.climbsAcrossRails(source, target)
		if climbs > len(ascent) { // The rails never meet.
			return path
		}
	}
	start := len(path)
	path = slices.Grow(path, 2*climbs+2)[:start+2*climbs+2]
	hops := path[start:]
	hosts := uint32(r.tree.Hosts())
	hops[0] = topology.LinkID(sourceRail*hosts + source).Up()
	hops[len(hops)-1] = topology.LinkID(targetRail*hosts + target).Down()
	for i, uplinks := range r.uplinks[:climbs] {
		_, uplink := uplinks.divide(column)
		hops[i+1] = (ascent[i] + topology.LinkID(uplink)).Up()
		hops[len(hops)-2-i] = (descent[i] + topology.LinkID(uplink)).Down()
	}
	return path
}

func (r *treeRouter) linksAbove(host, rail uint32) []topology.LinkID {
	leaf, _ := r.leafSpan.divide(host)
	return r.above[int(rail*r.leaves+leaf)*len(r.uplinks):][:len(r.uplinks)]
}

func (r *treeRouter) climbsAcrossRails(source, target uint32) int {
	return max(r.tree.CommonLevel(topology.HostID(source), topology.HostID(target)), r.tree.RailsMeetAt()) - 1
}

// divisor divides 31-bit numbers by multiplying with a reciprocal.
type divisor struct {
	reciprocal uint64
	value      uint32
}

func newDivisor(value int) divisor {
	return divisor{reciprocal: math.MaxInt64/uint64(value) + 1, value: uint32(value)}
}

func (d divisor) divide(x uint32) (quotient, remainder uint32) {
	high, _ := bits.Mul64(d.reciprocal, uint64(x)<<1)
	return uint32(high), x - uint32(high)*d.value
}
