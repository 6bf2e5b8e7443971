package ranges

import (
	"context"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// SearchAlone is Backtracking without the greedy start and the timetables, which leave its search
// nothing to do on most small problems.
func SearchAlone(p *Problem) Plan {
	s, steps := newSearch(p, effort.Unlimited(context.Background())), 0
	for !s.within(steps) {
		steps++
	}
	plan := p.NewPlan(s.found.steps, s.meter.Spent())
	plan.LowerBound, plan.Optimal = steps, true
	return plan
}
