package flow

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// occupySpread has a flow take its portions of channels.
func (n *fluid) occupySpread(id network.ID, f *flow) {
	s := n.spread
	portions := s.lay(id)
	n.channels = pool.Reach(n.channels, s.channels())
	n.countPortions(id, portions, f.unmoved())
	f.pace = s.given[id].pace
	s.path, s.weights = s.path[:0], s.weights[:0]
	for _, p := range portions {
		if p.binds {
			s.path, s.weights = append(s.path, p.channel), append(s.weights, p.weight)
			f.pace = max(f.pace, p.pace)
		}
	}
	n.paths.put(id, s.path)
	n.share(id, s.path, s.weights)
}

// keepsWays takes in the changes of links if they leave all hashed flows as they were, and reports whether they do.
// To lay those afresh would change the order of their simultaneous ends.
func (n *fluid) keepsWays() bool {
	if n.spread.Multipath != network.Hashed {
		return false
	}
	next := *n.spread
	next.portions = nil
	next.survey()
	hasChanged := func(c topology.Channel) bool { return slices.Contains(n.spread.changed, c.Link()) }
	for id := range network.ID(len(n.flows)) {
		if n.flows[id].state < alone {
			continue
		}
		if slices.ContainsFunc(n.paths.get(id), hasChanged) || !slices.Equal(n.spread.lay(id), next.lay(id)) {
			return false
		}
	}
	*n.spread = next
	return true
}

// spreadAfresh has all flows find their ways again, with what they have left.
func (n *fluid) spreadAfresh() {
	moving := n.withdraw(n.moving())
	n.pourLooseBytes()
	n.spread.survey()
	n.restore(moving)
	n.hurryCrowd()
}

// looseBytes have crossed a bundle by any of its links. Own is that part of all which is no background job's.
type looseBytes struct{ all, own units.Bytes }

func (n *fluid) countPortions(id network.ID, portions []portion, size units.Bytes) {
	s := n.spread
	isOwn := n.Own != nil && !n.Owner(id).Background
	s.holdsLooseBytes = true
	for _, p := range portions {
		if !p.counts {
			continue
		}
		bytes := size
		if p.weight != whole {
			bytes = units.Bytes(math.Round(float64(size) * float64(p.weight) / whole))
		}
		own := units.Bytes(0)
		if isOwn {
			own = bytes
		}
		if p.channel >= s.firstBundle {
			s.loose[p.channel-s.firstBundle].all += bytes
			s.loose[p.channel-s.firstBundle].own += own
			continue
		}
		n.channels[p.channel].carried += bytes
		if isOwn {
			n.Own[p.channel] += own
		}
	}
}

// pourLooseBytes books each bundle's bytes to its links.
func (n *fluid) pourLooseBytes() {
	s := n.spread
	s.holdsLooseBytes = false
	for bundle, loose := range s.loose {
		if loose.all <= 0 {
			continue
		}
		s.loose[bundle] = looseBytes{}
		n.pour(loose, slices.Clone(s.working[bundle]))
	}
}

// pour fills the least busy links first, as switches would have.
func (n *fluid) pour(loose looseBytes, links []link) {
	busy := func(l link) float64 { return float64(n.channels[l.channel].carried) / float64(l.rate) }
	slices.SortStableFunc(links, func(a, b link) int { return cmp.Compare(busy(a), busy(b)) })
	bytes, rate, filled := float64(loose.all), 0.0, 0
	for ; filled < len(links) && (filled == 0 || busy(links[filled]) < bytes/rate); filled++ {
		bytes += float64(n.channels[links[filled].channel].carried)
		rate += float64(links[filled].rate)
	}
	for _, l := range links[:filled] {
		carried := &n.channels[l.channel].carried
		level := math.Round(bytes * float64(l.rate) / rate)
		added := min(max(0, units.Bytes(level)-*carried), loose.all)
		bytes, rate = bytes-level, rate-float64(l.rate)
		*carried += added
		if n.Own != nil && added > 0 {
			own := units.Bytes(math.Round(float64(loose.own) * float64(added) / float64(loose.all)))
			n.Own[l.channel] += own
			loose.own -= own
		}
		loose.all -= added
	}
}

// whole is the weight of a flow on a channel that all its bytes cross.
const whole = 1 << 20

// weightOf rounds up, so that no channel carries more than its rate.
func weightOf(share float64) maxmin.Weight {
	const rounding, most = 1e-6, math.MaxInt32
	return maxmin.Weight(min(max(1, math.Ceil(share*whole-rounding)), most))
}
