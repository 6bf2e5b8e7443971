package ranges

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

// exactRouter decides whether a set of runs fits in one step.
type exactRouter struct {
	*router
	meter *effort.Meter
	// demand counts the multicasts made and the runs still to be served.
	demand *tally
	// users counts, by level and lane, the multicasts that use the lane anywhere.
	users [][]int32
}

func newExactRouter(p *Problem, meter *effort.Meter) *exactRouter {
	e := &exactRouter{router: newRouter(p), meter: meter, demand: newTally(p)}
	for _, lanes := range p.lanes {
		e.users = append(e.users, make([]int32, lanes))
	}
	return e
}

// routeQuickly is route without backtracking, so it may miss a way.
func (e *exactRouter) routeQuickly(runs []runID) bool {
	e.begin()
	return e.meter.Spend(len(e.vertices)/8+len(runs)*e.Tree.Height()*2) && len(e.sendAll(slices.Clone(runs))) == 0
}

// route reports whether the informed hosts can serve all the runs at once, and leaves the step in the router.
func (e *exactRouter) route(runs []runID) bool {
	e.demand.reset(e.informed.onLeaf)
	if !e.meter.Spend(len(e.vertices)/16+len(runs)) || slices.ContainsFunc(runs, func(id runID) bool { return !e.demand.admit(id) }) {
		return false
	}
	if e.routeQuickly(runs) {
		return true
	}
	e.begin()
	for _, lanes := range e.users {
		clear(lanes)
	}
	return e.place(slices.Clone(runs))
}

// place serves the run with the fewest ways first, in each of them.
func (e *exactRouter) place(pending []runID) bool {
	if len(pending) == 0 {
		return true
	}
	const plenty = 8
	hardest, fewest := 0, plenty
	for i := 0; i < len(pending) && fewest > 0; i++ {
		ways := 0
		e.eachWay(pending[i], func(subtreeID, int, int) bool { ways++; return ways >= fewest })
		if ways < fewest {
			hardest, fewest = i, ways
		}
	}
	pending[0], pending[hardest] = pending[hardest], pending[0]
	id := pending[0]
	e.demand.demand(id, -1)
	placed := false
	e.eachWay(id, func(leaf subtreeID, level, column int) bool {
		e.count(leaf, id, level, column, 1)
		if e.meter.Spend(2*level) && e.demand.overdrawn == 0 {
			e.take(leaf, id, level, column)
			placed = e.place(pending[1:])
			if placed {
				return true
			}
			e.release()
		}
		e.count(leaf, id, level, column, -1)
		return false
	})
	e.demand.demand(id, 1)
	return placed
}

func (e *exactRouter) count(leaf subtreeID, id runID, level, column int, sign int32) {
	e.demand.send(leaf, id, level, sign)
	for below := 1; below < level; below++ {
		e.users[below][column%e.lanes[below]] += sign
	}
}

// eachWay offers the free leaves and roots for a run, nearest first, until visit or the meter stops it.
func (e *exactRouter) eachWay(id runID, visit func(leaf subtreeID, level, column int) bool) {
	run := e.runs[id]
	for level, stopped := e.levelOf(e.targets[id].top), false; level <= e.Tree.Height() && !stopped; level++ {
		stopped = e.eachSender(id, level, func(leaf subtreeID, sender topology.HostID) bool {
			return !e.meter.Spend(1) || columnSearch{lanes: e.lanes[:level]}.find(
				func(level, lane int) bool {
					return !e.mirrors(level, lane) && e.meter.Spend(1+run.Size()/e.Tree.Span(level)/4) && e.links.open(level, lane, sender, run)
				},
				func(column int) bool { return visit(leaf, level, column) })
		})
	}
}

// mirrors reports whether a lane is as good as its left neighbour, because nothing uses either and no link has failed.
func (e *exactRouter) mirrors(level, lane int) bool {
	left := lane - e.lanes[level-1]
	return left >= 0 && e.users[level][lane] == 0 && e.users[level][left] == 0 && e.Health.AllLinksUp()
}
