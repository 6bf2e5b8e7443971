package fattree

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Oversubscription is the rate of the NICs under the first subtree at a level, over the rate of its
// uplinks, for 1 <= level < Height.
func (t *Tree) Oversubscription(level int) float64 {
	intact := topology.NewHealth(t.Fabric)
	offered := units.Rate(min(t.Span(level), t.Hosts())) * t.uplinkRate(intact, 0, 0)
	return float64(offered / t.uplinkRate(intact, level, 0))
}

// Bisection is the one-way capacity of the narrowest cut between the left and right halves of the
// hosts. It treats the switches on top of a subtree as one, which is exact for a healthy tree and an
// upper bound for a damaged one. It takes time linear in the links.
func (t *Tree) Bisection(health *topology.Health) units.Rate {
	// cost[s][side] is the least capacity to cut inside subtree s if its top joins that side.
	cost := make([][2]units.Rate, t.Hosts())
	for host := range cost {
		if health.HostUp(topology.HostID(host)) {
			side := min(host/max(t.Hosts()/2, 1), 1)
			cost[host][1-side] = units.Unlimited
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

func (t *Tree) uplinkRate(health *topology.Health, level, subtree int) (total units.Rate) {
	tier := t.tiers[level]
	for rail := range tier.Copies {
		first := t.Uplink(rail, level, topology.HostID(subtree*tier.Span), 0, 0)
		working := 0
		for offset := range topology.LinkID(tier.Lanes * tier.Cables) {
			if health.LinkUp(first + offset) {
				working++
			}
		}
		total += units.Rate(working) * t.Spec(first).Rate
	}
	return total
}
