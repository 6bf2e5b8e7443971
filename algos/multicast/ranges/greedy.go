package ranges

import (
	"cmp"
	"context"
	"slices"
)

// Limits on Greedy's look-ahead.
const (
	// lookAheadWork is in runs considered, and takes some tens of milliseconds.
	lookAheadWork = 200_000
	// fullLookAheads caps the work of a whole batch of problems, as a multiple of lookAheadWork.
	fullLookAheads = 32
	// refinements is the number of times that it goes through the steps after each start.
	refinements = 3
)

// Greedy fills each step with the runs that a count of senders and links admits, in one of three
// orders. If that misses the lower bound it looks ahead: it fixes one pick after another, each time
// the one after which plain filling ends soonest. The look-ahead has a fixed cap, so large problems
// take time about linear in the hosts.
type Greedy struct{}

// Name implements [Planner].
func (Greedy) Name() string { return "greedy" }

// Heuristic says that it reads no budget.
func (Greedy) Heuristic() {}

// Plan implements [Planner].
func (Greedy) Plan(ctx context.Context, p *Problem) (Plan, error) {
	if p.Costs != nil {
		return p.planGreedilyForTime(ctx)
	}
	g := newGreedy(ctx, p)
	g.lookAhead()
	steps := g.overlapped(g.best)
	return p.NewPlan(steps, g.tried), ctx.Err()
}

type greedy struct {
	*router
	ctx    context.Context
	demand *tally
	orders [][]runID
	best   draft
	// goal is a number of steps that is known to be unbeatable.
	goal int
	work int
	// The rest is scratch space.
	done            []bool // by run
	pending, chosen []runID
}

// newGreedy starts with the best of the plain orders and the baseline.
func newGreedy(ctx context.Context, p *Problem) *greedy {
	g := &greedy{router: newRouter(p), ctx: ctx, demand: newTally(p), goal: p.lowerBound, done: make([]bool, len(p.runs))}
	g.orders = [][]runID{p.bySize}
	g.best = g.complete(nil, p.bySize)
	for _, key := range []func(t *target) int32{
		func(t *target) int32 { return p.vertices[t.top].level<<25 + t.gain },
		func(t *target) int32 { return int32(t.lastLeaf-t.firstLeaf)<<5 + p.vertices[t.top].level },
	} {
		if len(g.best.steps) > g.goal {
			order := p.descending(func(id runID) int32 { return key(&p.targets[id]) })
			g.orders = append(g.orders, order)
			g.try(nil, order)
		}
	}
	if len(g.best.steps) > g.goal {
		g.offer(g.largestFirst(ctx))
	}
	return g
}

func (g *greedy) over() bool {
	return len(g.best.steps) <= g.goal || g.work > lookAheadWork/(1+g.Batch/fullLookAheads) || g.ctx.Err() != nil
}

// lookAhead tries each run as the first multicast, then refines the starts, most promising first.
func (g *greedy) lookAhead() {
	type start struct {
		first   runID
		order   []runID
		outcome draft
	}
	var starts []start
	for i := range g.runs {
		for _, order := range g.orders {
			if g.over() {
				return
			}
			starts = append(starts, start{order[i], order, g.try([][]runID{{order[i]}}, order)})
		}
	}
	slices.SortStableFunc(starts, func(a, b start) int { return g.compare(a.outcome, b.outcome) })
	for _, s := range starts {
		g.refine([][]runID{{s.first}}, s.order, s.outcome)
	}
}

// refine goes through the later steps, and pulls forward each run that makes the outcome no worse.
func (g *greedy) refine(picks [][]runID, order []runID, outcome draft) {
	picks = append(picks, make([][]runID, len(outcome.steps))...)
	for range refinements {
		for step := 1; step < len(outcome.steps)-1; step++ {
			for _, id := range slices.Concat(outcome.served[step+1:]...) {
				if g.over() {
					return
				}
				kept := picks[step]
				picks[step] = append([]runID{id}, kept...)
				if other := g.try(picks, order); g.compare(other, outcome) <= 0 {
					outcome = other
				} else {
					picks[step] = kept
				}
			}
		}
	}
}

// compare prefers fewer steps, then fewer runs beyond the steps of a plan that would beat the best.
func (g *greedy) compare(a, b draft) int {
	late := func(d draft) (runs int) {
		for _, step := range d.steps[min(max(len(g.best.steps)-1, 0), len(d.steps)):] {
			runs += len(step)
		}
		return runs
	}
	return cmp.Or(len(a.steps)-len(b.steps), late(a)-late(b))
}

func (g *greedy) try(picks [][]runID, order []runID) draft {
	d := g.complete(picks, order)
	g.offer(d)
	return d
}

func (g *greedy) offer(d draft) {
	if len(d.steps) < len(g.best.steps) {
		g.best = d
	}
}

// complete makes a whole plan. Each step takes its picks first, then the other runs in order.
func (g *greedy) complete(picks [][]runID, order []runID) draft {
	var d draft
	g.informed.reset()
	clear(g.done)
	g.pending = append(g.pending[:0], order...)
	for pending := g.pending; len(pending) > 0 && g.ctx.Err() == nil; {
		g.work += len(pending) + len(g.vertices)/16
		g.begin()
		if len(pending) > g.informed.total || !g.chooseAll() {
			g.chooseNone()
			if len(d.steps) < len(picks) {
				g.choose(picks[len(d.steps)])
			}
			g.choose(pending)
		}
		unrouted := g.sendAll(g.chosen)
		for _, id := range unrouted {
			g.done[id] = false
		}
		pending = slices.DeleteFunc(pending, func(id runID) bool { return g.done[id] })
		if len(unrouted) > 0 {
			pending = g.fill(pending)
			for _, id := range g.served {
				g.done[id] = true
			}
		}
		d.add(g.router)
	}
	return d
}

func (g *greedy) chooseNone() {
	g.demand.copyFrom(g.supply)
	g.chosen = g.chosen[:0]
}

// chooseAll reports whether this can be the last step. Then no run needs priority, and going from
// left to right keeps the counts and links in the cache.
func (g *greedy) chooseAll() bool {
	g.chooseNone()
	for id, done := range g.done {
		if !done {
			if !g.demand.admit(runID(id)) {
				return false
			}
			g.chosen = append(g.chosen, runID(id))
		}
	}
	for _, id := range g.chosen {
		g.done[id] = true
	}
	return true
}

func (g *greedy) choose(runs []runID) {
	for _, id := range runs {
		if len(g.chosen) == g.informed.total {
			return
		}
		if !g.done[id] && g.demand.admit(id) {
			g.chosen = append(g.chosen, id)
			g.done[id] = true
		}
	}
}
