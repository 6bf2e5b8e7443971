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
// as [FatTree] does, which is all that a healthy tree needs. On any other graph it then moves routes
// off the links that an all-to-all would keep busy longest: in all and, on a small fabric, in each step.
func Balanced(health *topology.Health) (*Tables, error) {
	s, err := newSpreader(health)
	if err != nil {
		return nil, err
	}
	const fastest = 1e6 * units.Gbps // stands for an unlimited rate
	for i, a := range s.Arcs {
		s.cost[i] = float64(fastest / min(s.Fabric.Spec(a.Channel.Link()).Rate, fastest))
	}
	s.spread()
	if !s.strayed && s.cabledAlike() {
		return s.tables, nil
	}
	perArc := func() []float64 { return make([]float64, len(s.Arcs)) }
	b := balancer{spreader: s, excess: perArc(), owed: perArc(), worstBefore: make([]float64, s.Switches())}
	for range min(maxSweeps, max(sweepWork/(len(s.leaf)*len(s.Arcs)+1), 2)) {
		if !b.findOverloads() || !b.sweep() {
			break
		}
	}
	b.evenOutShifts()
	return s.tables, nil
}

// cabledAlike reports whether all switches of a level have as many uplinks, as many to each parent,
// and all of one rate.
func (s *spreader) cabledAlike() bool {
	type uplinks struct {
		all, parallel int
		cost          float64
	}
	usual := map[int]uplinks{}
	for at := range switchID(s.Switches()) {
		all := 0
		toParent := map[switchID]int{}
		for _, a := range s.Leaving(at) {
			if s.Level(a.To) > s.Level(at) {
				all++
				toParent[a.To]++
			}
		}
		for _, a := range s.Leaving(at) {
			if toParent[a.To] == 0 {
				continue
			}
			own := uplinks{all, toParent[a.To], s.cost[s.arcOf[a.Channel]]}
			if other, known := usual[s.Level(at)]; known && other != own {
				return false
			}
			usual[s.Level(at)] = own
		}
	}
	return true
}

type balancer struct {
	*spreader
	// excess is the part of each arc's routes that was above its fair share when the sweep began. That
	// part of every route reviewed is owed, so that moves are spread over all destinations. Moving the
	// first ones would balance the totals, but not the steps of an exchange with one partner at a time.
	excess, owed []float64
	// worstBefore is, for each switch on the path under review, the busiest arc that leads up to it.
	// It is zero elsewhere.
	worstBefore []float64
}

// findOverloads sets each arc's excess over the mean of the arcs beside it at its lower switch or, if
// it has none, over that of all arcs between the same levels. It reports whether any arc has some.
func (b *balancer) findOverloads() (found bool) {
	type bundle struct {
		from, to int
		lower    switchID
	}
	bundles := func(a arc) [2]bundle {
		from := b.Level(a.From)
		to := b.Level(a.To)
		lower := a.From
		if to < from {
			lower = a.To
		}
		return [2]bundle{{from, to, noSwitch}, {from, to, lower}}
	}
	routes := map[bundle]float64{}
	capacity := map[bundle]float64{}
	for i, a := range b.Arcs {
		for _, bundle := range bundles(a) {
			routes[bundle] += float64(b.routes[i])
			capacity[bundle] += 1 / b.cost[i]
		}
	}
	for i, a := range b.Arcs {
		b.excess[i] = 0
		b.owed[i] = 0
		for _, bundle := range bundles(a) {
			if busy, mean := b.busy(arcID(i), 0), routes[bundle]/capacity[bundle]; busy > slack*mean {
				b.excess[i] = 1 - mean/busy
				found = true
			}
		}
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
					b.flow[b.Arcs[b.tables.next(row, at)].To] += b.flow[at]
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
	b.owed[path[0]] += b.excess[path[0]] * float64(b.flow[at])
	if !slices.ContainsFunc(path, func(a arcID) bool { return b.owed[a] > 0 }) {
		return false
	}
	worst := 0.0
	for _, a := range path {
		worst = max(worst, b.busy(a, 0))
		b.worstBefore[b.Arcs[a].To] = worst
	}
	flow := b.flow[at]
	best := path[0]
	lowest := worst
	for _, first := range b.choices[at] {
		for a, joined := first, 0.0; ; a = b.tables.next(row, b.Arcs[a].To) {
			joined = max(joined, b.busy(a, flow))
			if joined >= lowest {
				break
			}
			if left := b.worstBefore[b.Arcs[a].To]; left > 0 {
				if joined*minGain < left {
					best = first
					lowest = joined
				}
				break
			}
		}
	}
	for _, a := range path {
		b.worstBefore[b.Arcs[a].To] = 0
	}
	if best == path[0] {
		return false
	}
	for _, a := range path {
		b.routes[a] -= flow
		b.owed[a] -= float64(flow)
	}
	b.tables.set(row, best)
	for _, a := range b.appendPath(room[:0], row, at) {
		b.routes[a] += flow
		b.owed[a] += float64(flow)
	}
	return true
}

// appendPath follows the entries from a switch to the destination's leaf, which has none.
func (b *balancer) appendPath(path []arcID, row []entry, at switchID) []arcID {
	for row[at] != 0 {
		a := b.tables.next(row, at)
		path = append(path, a)
		at = b.Arcs[a].To
	}
	return path
}
