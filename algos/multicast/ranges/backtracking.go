package ranges

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// Backtracking is exact. From the lower bound up, it proves each number of steps too few or finds a
// plan. Out of budget, it returns a plan at least as good as Greedy's, and the bound that it has proved.
type Backtracking struct{}

// Name implements [Planner].
func (Backtracking) Name() string { return "backtracking" }

// Plan implements [Planner].
func (Backtracking) Plan(ctx context.Context, p *Problem) (Plan, error) {
	if p.Costs != nil {
		return p.planLeastTime(ctx)
	}
	return p.planFewestSteps(ctx)
}

func (p *Problem) planFewestSteps(ctx context.Context) (Plan, error) {
	g := newGreedy(ctx, p)
	meter := effort.New(ctx, max(p.ownBudget(), 1))
	s := newSearch(p, meter)
	// Counting links settles most problems.
	meter.Reserve(0.25, func() {
		for ; g.goal < len(g.best.steps); g.goal++ {
			timetable := findTimetable(p, g.goal, meter)
			if timetable != nil {
				// Another timetable may be far easier to route, so this one gets only a short try.
				meter.Reserve(0.98, func() {
					if s.follow(timetable) {
						g.best = s.found
					}
				})
			}
			if timetable != nil || meter.Stopped() {
				return
			}
		}
	})
	g.lookAhead()
	for g.goal < len(g.best.steps) && !meter.Stopped() {
		if s.within(g.goal) {
			g.best = s.found
		} else if !meter.Stopped() {
			g.goal++
		}
	}
	plan := p.NewPlan(g.overlapped(g.best), meter.Spent())
	plan.LowerBound = g.goal
	plan.Optimal = g.goal == len(plan.Steps)
	return plan, ctx.Err()
}

// search tries every way to fill each step in turn.
type search struct {
	*exactRouter
	found draft
	rest  []runID // scratch space
}

func newSearch(p *Problem, meter *effort.Meter) *search {
	return &search{exactRouter: newExactRouter(p, meter)}
}

// follow routes the steps of a timetable.
func (s *search) follow(timetable [][]runID) bool {
	s.informed.reset()
	s.found = draft{}
	for _, runs := range timetable {
		if !s.route(runs) {
			return false
		}
		s.found.add(s.router)
	}
	return true
}

// within looks for a plan of at most so many steps.
func (s *search) within(steps int) bool {
	s.informed.reset()
	s.found = draft{}
	return s.serve(s.bySize, steps)
}

// serve puts in found the steps that serve the pending runs, which come largest first.
func (s *search) serve(pending []runID, steps int) bool {
	if len(pending) == 0 {
		return true
	}
	if !s.meter.Spend(1+len(pending)/8) || s.stepsIgnoringLinks(s.informed.total, pending) > steps {
		return false
	}
	if steps == 1 {
		if !s.route(pending) {
			return false
		}
		s.found.add(s.router)
		return true
	}
	c := choice{search: s, pending: pending, steps: steps, now: newTally(s.Problem)}
	c.now.reset(s.informed.onLeaf)
	if steps == 2 {
		c.last = newTally(s.Problem)
		c.hope()
	}
	return s.meter.Spend(len(s.vertices)/4) && c.decide(0)
}

// choice divides the pending runs into those of this step and the rest.
type choice struct {
	*search
	pending, taken, left []runID
	steps                int
	now                  *tally
	// last is nil unless just one more step follows. It counts that step as though every run not in left were informed.
	last *tally
}

// hope starts last with every member as a sender.
func (c *choice) hope() {
	for _, id := range c.pending {
		c.informed.add(id)
	}
	c.last.reset(c.informed.onLeaf)
	for _, id := range slices.Backward(c.pending) {
		c.informed.remove(id)
	}
}

// decide takes or leaves each run from the given one on.
func (c *choice) decide(next int) bool {
	if !c.meter.Spend(2) || !c.promising(next) {
		return false
	}
	if next == len(c.pending) || len(c.taken) == c.informed.total {
		return c.commit(slices.Concat(c.left, c.pending[next:]))
	}
	id := c.pending[next]
	if c.now.admit(id) {
		c.taken = append(c.taken, id)
		if c.decide(next + 1) {
			return true
		}
		c.taken = c.taken[:len(c.taken)-1]
		c.now.demand(id, -1)
	}
	c.left = append(c.left, id)
	c.postpone(id, 1)
	if (c.last == nil || c.last.overdrawn == 0) && c.decide(next+1) {
		return true
	}
	c.postpone(id, -1)
	c.left = c.left[:len(c.left)-1]
	return false
}

// promising reports whether, links aside, the rest fits if this step takes the largest runs that it still can.
func (c *choice) promising(next int) bool {
	hoped := c.pending[next:min(next+c.informed.total-len(c.taken), len(c.pending))]
	informed := c.informed.total
	for _, runs := range [][]runID{c.taken, hoped} {
		for _, id := range runs {
			informed += int(c.targets[id].gain)
		}
	}
	c.meter.Spend(len(c.pending) / 16)
	c.rest = append(append(c.rest[:0], c.left...), c.pending[next+len(hoped):]...)
	return c.stepsIgnoringLinks(informed, c.rest) < c.steps
}

// postpone turns a run's hosts from senders of the last step into its receivers, or with a sign of -1 back.
func (c *choice) postpone(id runID, sign int32) {
	if c.last == nil {
		return
	}
	c.last.demand(id, sign)
	target := &c.targets[id]
	c.meter.Spend(int(target.lastLeaf - target.firstLeaf))
	for leaf := target.firstLeaf; leaf <= target.lastLeaf; leaf++ {
		c.last.climb(leaf, count{spare: -sign * c.gainUnder(leaf, id)}, 0)
	}
}

// commit routes the runs taken, and goes on to the next step.
func (c *choice) commit(rest []runID) bool {
	if len(c.taken) == 0 || c.dominated(rest) || !c.route(c.taken) {
		return false
	}
	depth := len(c.found.steps)
	c.found.add(c.router)
	if c.serve(rest, c.steps-1) {
		return true
	}
	for _, id := range slices.Backward(c.found.served[depth]) {
		c.informed.remove(id)
	}
	c.found = draft{c.found.steps[:depth], c.found.served[:depth]}
	return false
}

// dominated reports whether the step has room for one more run. Serving a run earlier never hurts,
// so the fuller step, which has been tried, is at least as good.
func (c *choice) dominated(rest []runID) bool {
	for _, id := range rest {
		if len(c.taken) == c.informed.total || !c.meter.Spend(1) {
			break
		}
		if c.now.admit(id) {
			c.now.demand(id, -1)
			if c.routeQuickly(append(slices.Clip(c.taken), id)) {
				return true
			}
		}
	}
	return false
}
