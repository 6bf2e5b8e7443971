package routing

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// maxSweeps bounds the passes over all destinations.
	maxSweeps = 8
	// sweepWork bounds NICs times arcs times passes, so that large fabrics get fewer passes.
	sweepWork = 1 << 27
	// slack is the imbalance that is left alone, because regular routes suit regular traffic.
	slack = 1.02
	// minGain is the least improvement for which a route is moved.
	minGain = 1.005
)

// Balanced makes tables with no credit loop that load links in proportion to their rates. It starts
// as [FatTree] does, then moves routes off the links that an all-to-all would keep busy longest.
func Balanced(health *topology.Health) (*Tables, error) {
	s, err := newSpreader(health)
	if err != nil {
		return nil, err
	}
	const fastest = 1e6 * units.Gbps // stands for an unlimited rate
	for i, a := range s.arcs {
		s.cost[i] = float64(fastest / min(s.fabric.Spec(a.channel.Link()).Rate, fastest))
	}
	s.spread()
	b := balancer{spreader: s, fair: make([]float64, len(s.arcs)), worstBefore: make([]float64, s.switches())}
	for range min(maxSweeps, max(sweepWork/(len(s.leaf)*len(s.arcs)+1), 2)) {
		if !b.findOverloads() || !b.sweep() {
			break
		}
	}
	return s.tables, nil
}

type balancer struct {
	*spreader
	// fair is how busy each arc may be before routes are moved off it.
	fair []float64
	// worstBefore is, for each switch on the path under review, the busiest arc that leads up to it.
	// It is zero elsewhere.
	worstBefore []float64
}

// findOverloads sets each arc's fair load by the mean of the arcs between the same levels, and by
// that of the arcs beside it at its lower switch. It reports whether any arc is above it.
func (b *balancer) findOverloads() (found bool) {
	type bundle struct {
		from, to int
		lower    switchID
	}
	bundles := func(a arc) [2]bundle {
		from, to, lower := b.level(a.from), b.level(a.to), a.from
		if to < from {
			lower = a.to
		}
		return [2]bundle{{from, to, noSwitch}, {from, to, lower}}
	}
	routes, capacity := map[bundle]float64{}, map[bundle]float64{}
	for i, a := range b.arcs {
		for _, bundle := range bundles(a) {
			routes[bundle] += float64(b.routes[i])
			capacity[bundle] += 1 / b.cost[i]
		}
	}
	for i, a := range b.arcs {
		both := bundles(a)
		b.fair[i] = slack * min(routes[both[0]]/capacity[both[0]], routes[both[1]]/capacity[both[1]])
		found = found || b.busy(arcID(i), 0) > b.fair[i]
	}
	return found
}

// sweep reviews every entry that carries traffic, and reports whether it changed any.
func (b *balancer) sweep() (changed bool) {
	for _, leaf := range b.targets {
		b.aim(leaf)
		for _, nic := range b.nics[leaf] {
			row := b.tables.row(nic)
			b.resetFlow()
			for _, at := range b.order {
				if b.flow[at] > 0 {
					changed = b.review(row, at) || changed
					b.flow[b.arcs[b.tables.next(row, at)].to] += b.flow[at]
				}
			}
		}
	}
	return changed
}

// review moves the routes that pass a switch to another of its choices, if the busiest arc that they
// then join stays below the busiest that they leave. So no move makes the worst link worse.
func (b *balancer) review(row []entry, at switchID) (moved bool) {
	var room [16]arcID
	path := b.appendPath(room[:0], row, at)
	if !slices.ContainsFunc(path, func(a arcID) bool { return b.busy(a, 0) > b.fair[a] }) {
		return false
	}
	worst := 0.0
	for _, a := range path {
		worst = max(worst, b.busy(a, 0))
		b.worstBefore[b.arcs[a].to] = worst
	}
	flow, best, lowest := b.flow[at], path[0], worst
	for _, first := range b.choices[at] {
		for a, joined := first, 0.0; ; a = b.tables.next(row, b.arcs[a].to) {
			if joined = max(joined, b.busy(a, flow)); joined >= lowest {
				break
			}
			if left := b.worstBefore[b.arcs[a].to]; left > 0 {
				if joined*minGain < left {
					best, lowest = first, joined
				}
				break
			}
		}
	}
	for _, a := range path {
		b.worstBefore[b.arcs[a].to] = 0
	}
	if best == path[0] {
		return false
	}
	for _, a := range path {
		b.routes[a] -= flow
	}
	b.tables.set(row, best)
	for _, a := range b.appendPath(room[:0], row, at) {
		b.routes[a] += flow
	}
	return true
}

// appendPath follows the entries from a switch to the destination's leaf, which has none.
func (b *balancer) appendPath(path []arcID, row []entry, at switchID) []arcID {
	for row[at] != 0 {
		a := b.tables.next(row, at)
		path, at = append(path, a), b.arcs[a].to
	}
	return path
}
