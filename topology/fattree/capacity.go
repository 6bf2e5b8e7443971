package fattree

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Oversubscription is the rate of the NICs under the first subtree at a level, over the rate of its
// uplinks, for 1 <= level < Height.
func (t *Tree) Oversubscription(level int) float64 {
	tier := t.tiers[level]
	offered := units.Rate(min(tier.Span, t.Hosts())) * t.Spec(0).Rate
	return float64(offered / (units.Rate(tier.Lanes*tier.Cables) * t.Spec(tier.First).Rate))
}

// Bisection is the one-way capacity of the narrowest cut between the left and right halves of the
// hosts. It treats the switches on top of a subtree as one, which is exact for a healthy tree and an
// upper bound for a damaged one. It takes time linear in the links.
func (t *Tree) Bisection(health *topology.Health) units.Rate {
	// cost[s][side] is the least capacity to cut inside subtree s if its top joins that side.
	cost := make([][2]units.Rate, t.Hosts())
	for host := range cost {
		if health.HostUp(topology.HostID(host)) {
			otherSide := min(host/max(t.Hosts()/2, 1), 1) ^ 1
			cost[host][otherSide] = units.Unlimited
		}
	}
	for level := range t.Height() {
		above := make([][2]units.Rate, ceilDiv(t.Hosts(), t.Span(level+1)))
		for subtree, below := range cost {
			uplinks := t.uplinkRate(health, level, subtree)
			for side := range below {
				above[subtree/t.shape.Down[level]][side] += min(below[side], below[side^1]+uplinks)
			}
		}
		cost = above
	}
	return min(cost[0][0], cost[0][1])
}

func (t *Tree) uplinkRate(health *topology.Health, level, subtree int) units.Rate {
	tier := t.tiers[level]
	working := 0
	for rail := range t.shape.Rails {
		first := t.Uplink(rail, level, topology.HostID(subtree*tier.Span), 0, 0)
		for offset := range topology.LinkID(tier.Lanes * tier.Cables) {
			if health.LinkUp(first + offset) {
				working++
			}
		}
	}
	return units.Rate(working) * t.Spec(tier.First).Rate
}
