package multicast

import (
	"cmp"
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// weights count a group on a link as many times as the link would hold up its message, rounded up. The
// measure is the members' own links, since no tree is faster than those.
func (n *Network) weights(wants []Want) func(topology.LinkID) int {
	// A link that costs less than this share is not worth a detour.
	const tolerance, heaviest = 0.02, 1 << 10
	f := n.Fabric()
	var size units.Bytes
	var own units.Rate
	for _, want := range wants {
		slowest := units.Unlimited
		for _, host := range want.Hosts {
			for _, c := range f.Ports(f.NIC(host, want.Rail)) {
				slowest = min(slowest, n.rateOf(c.Link()))
			}
		}
		size, own = max(size, want.Size), max(own, slowest)
	}
	return func(link topology.LinkID) int {
		delay := n.rateOf(link).TimeFor(size) - own.TimeFor(size)
		detour := 2 * (f.Spec(link).Latency + n.Costs.Switch)
		if delay <= detour {
			return 1
		}
		return int(min(heaviest, math.Ceil(float64(own/n.rateOf(link))-tolerance)))
	}
}

func (n *Network) rateOf(link topology.LinkID) units.Rate {
	return min(n.Fabric().Spec(link).Rate, cmp.Or(n.Slowed[link], units.Unlimited))
}
