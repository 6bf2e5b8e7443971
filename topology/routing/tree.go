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
	r.hashed, r.salt = true, mix(salt)
	return avoiding(health, r)
}

// treeRouter computes paths on a healthy tree, and stores nothing per pair.
type treeRouter struct {
	tree   *fattree.Tree
	tiers  []tier
	rails  divisor
	hashed bool
	salt   uint64
}

// tier is a fattree.Tier prepared for fast division.
type tier struct {
	span, uplinks  divisor
	first, perRail uint32
}

func newTreeRouter(tree *fattree.Tree) *treeRouter {
	r := &treeRouter{tree: tree, rails: newDivisor(tree.Shape().Rails)}
	for level := range tree.Height() {
		t := tree.Tier(level)
		r.tiers = append(r.tiers, tier{newDivisor(t.Span), newDivisor(t.Lanes * t.Cables), uint32(t.First), uint32(t.PerRail)})
	}
	return r
}

func (r *treeRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	source, sourceRail := r.rails.divide(uint32(from))
	target, targetRail := r.rails.divide(uint32(to))
	column := target
	if r.hashed {
		column = hashPair(r.salt, from, to)
	}
	lowest := 1
	if sourceRail != targetRail {
		if lowest = r.tree.RailsMeetAt(); lowest > len(r.tiers) {
			return path
		}
	}
	start := len(path)
	path = slices.Grow(path, 2*len(r.tiers))
	hops := path[start : start+2*len(r.tiers)]
	var descent [fattree.MaxLevels]topology.Channel
	level := 0
	for ; level < len(r.tiers); level++ {
		t := &r.tiers[level]
		sourceSubtree, _ := t.span.divide(source)
		targetSubtree, _ := t.span.divide(target)
		if sourceSubtree == targetSubtree && level >= lowest {
			break
		}
		_, uplink := t.uplinks.divide(column)
		hops[level] = topology.LinkID(t.first + sourceRail*t.perRail + sourceSubtree*t.uplinks.value + uplink).Up()
		descent[level] = topology.LinkID(t.first + targetRail*t.perRail + targetSubtree*t.uplinks.value + uplink).Down()
	}
	for i := range level {
		hops[level+i] = descent[level-1-i]
	}
	return path[:start+2*level]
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
