package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// Backtracking is exact. It starts from Greedy's plan, and lowers the load, then the depth, then the
// links. Out of budget, it returns its best plan and the bound that it has proved.
type Backtracking struct{}

// Name implements [Planner].
func (Backtracking) Name() string { return "backtracking" }

// Plan implements [Planner].
func (Backtracking) Plan(ctx context.Context, p *Problem) (Plan, error) {
	s := &search{Problem: p, meter: effort.New(ctx, p.Budget)}
	start, err := p.layOutGreedily(effort.Unlimited(ctx))
	if err == nil {
		s.adopt(start)
	} else if s.satisfy(anyLoad, far) {
		err = nil
	}
	if err := cmp.Or(ctx.Err(), err); err != nil {
		return Plan{}, err
	}
	bound := s.improve()
	plan := p.planOf(s.best, s.meter.Spent())
	plan.LowerBound = bound
	plan.Optimal = bound == plan.Cost
	return plan, ctx.Err()
}

// search holds the best layout so far.
type search struct {
	*Problem
	meter *effort.Meter
	best  layout
	cost  Cost
}

func (s *search) adopt(l layout) {
	s.best = slices.Clone(l)
	s.cost = s.costOf(l)
}

// improve lowers each part of the cost in turn, and returns the bound that this proves.
func (s *search) improve() Cost {
	bound := s.LowerBound()
	leastLoad := s.meter.Reserve(2.0/3, func() {
		for better := true; better && s.cost.Load > bound.Load; {
			better = s.satisfy(s.cost.Load-1, far)
		}
	}) || s.cost.Load == bound.Load
	leastDepth := s.meter.Reserve(0.5, func() {
		for better := true; better && s.cost.Depth > bound.Depth; {
			better = s.satisfy(s.cost.Load, s.cost.Depth-1)
		}
	}) || s.cost.Depth == bound.Depth
	if s.cost != bound {
		s.shrinkEach()
	}
	if len(s.groups) > 1 && s.cost != bound {
		s.shrinkAll()
	}
	switch {
	case !leastLoad:
		return bound
	case !leastDepth || s.meter.Stopped() && s.cost.Depth == bound.Depth:
		return Cost{s.cost.Load, bound.Depth, bound.Links}
	case s.meter.Stopped():
		return Cost{Load: s.cost.Load, Depth: s.cost.Depth}
	}
	return s.cost
}

// satisfy looks for any layout within limits on load and depth.
func (s *search) satisfy(load, depth int) bool {
	c := s.newConflicts(load, func(v view, used usage) (skeleton, bool) {
		k, found := v.shallowest(used, 1)
		return k, found && int(k.radius) < depth
	})
	c.accept = func() bool { s.adopt(c.layout); return true }
	return c.start()
}

// shrinkEach gives each group its smallest tree while the others stay.
func (s *search) shrinkEach() {
	used := s.usageOf(s.best)
	for g := range s.groups {
		v := s.viewWithin(used, &s.groups[g], s.cost.Load, s.meter)
		used.book(v.group, s.best[g], -1)
		s.meter.Reserve(1-1/float64(len(s.groups)-g), func() {
			if k, found := v.smallest(int32(s.cost.Depth-1), len(s.best[g].arcs)); found {
				s.best[g] = k
			}
		})
		used.book(v.group, s.best[g], 1)
	}
	s.cost = s.costOf(s.best)
}

// shrinkAll looks for the fewest links at the best load and depth.
func (s *search) shrinkAll() {
	radius := int32(s.cost.Depth - 1)
	c := s.newConflicts(s.cost.Load, func(v view, _ usage) (skeleton, bool) { return v.smallest(radius, s.best.arcs()) })
	c.hopeless = func() bool { return c.layout.arcs() >= s.best.arcs() }
	c.accept = func() bool {
		if s.costOf(c.layout).Compare(s.cost) < 0 {
			s.adopt(c.layout)
		}
		return false
	}
	c.start()
}

func (l layout) arcs() (sum int) {
	for _, k := range l {
		sum += len(k.arcs)
	}
	return sum
}
