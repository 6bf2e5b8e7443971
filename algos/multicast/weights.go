package multicast

import (
	"cmp"
	"math"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// weights says how many times a group counts in the load of a link: the rate of the members' own links over
// that link's rate, rounded up. No tree is faster than the members' links. A link that delays the message
// no more than a detour would has a weight of 1.
func (n *Network) weights(wants []Want) func(topology.LinkID) int {
	const (
		// A link that is slower by less than this share is not worth a detour.
		tolerance = 0.02
		heaviest  = 1 << 10
	)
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
		size = max(size, want.Size)
		own = max(own, slowest)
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
