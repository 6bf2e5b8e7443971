package audit

import (
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// capacity is a link's rate in whole bits per second, so that sums do not depend on their order.
func capacity(f *topology.Fabric, l topology.LinkID) units.Rate {
	return units.Rate(math.Round(float64(f.Spec(l).Rate)))
}

// Oversubscription is the rate of the running NICs under a subtree at a level, over the rate of its
// working uplinks, for the subtree where that is greatest. Subtrees with no working uplink do not
// count, and if there is no other the result is zero.
func Oversubscription(health *topology.Health, level int) (worst float64) {
	f := health.Fabric()
	subtrees := health.Pieces(level)
	offered := make([]units.Rate, f.Nodes())
	uplinks := make([]units.Rate, f.Nodes())
	for l := range topology.LinkID(f.Links()) {
		switch link := f.Link(l); {
		case !health.LinkUp(l) || f.Level(link.Lower) > level:
		case !f.IsSwitch(link.Lower):
			if f.Level(link.Upper) <= level && health.HostUp(f.HostOf(link.Lower)) {
				offered[subtrees[link.Lower]] += f.Spec(l).Rate
			}
		case f.Level(link.Upper) > level:
			uplinks[subtrees[link.Lower]] += f.Spec(l).Rate
		}
	}
	for subtree, rate := range uplinks {
		if ratio := float64(offered[subtree] / rate); rate > 0 && ratio > worst {
			worst = ratio
		}
	}
	return worst
}

// Bisection is the one-way capacity of the narrowest cut between the running hosts in the first half
// of the fabric's order and those in the second. In leaf order that is a tree's bisection. On other
// graphs another split may be narrower.
func Bisection(health *topology.Health) units.Rate {
	f := health.Fabric()
	n := topology.NewFlowNetwork(f)
	for l := range topology.LinkID(f.Links()) {
		if health.LinkUp(l) {
			n.Spare[l.Up()] = capacity(f, l)
			n.Spare[l.Down()] = capacity(f, l)
		}
	}
	var sources []topology.NodeID
	for nic := range topology.NodeID(f.NICs()) {
		if host := f.HostOf(nic); int(host) >= f.Hosts()/2 {
			n.IsSink[nic] = health.HostUp(host)
		} else if health.HostUp(host) {
			sources = append(sources, nic)
		}
	}
	return n.MaxFlow(sources...)
}
