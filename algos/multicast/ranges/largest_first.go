package ranges

import (
	"context"
	"slices"
)

// LargestFirst is the baseline. In each step it goes once through the runs, largest first, and serves
// each that it can from the nearest free sender.
type LargestFirst struct{}

// Name implements [Planner].
func (LargestFirst) Name() string { return "largest_first" }

// Plan implements [Planner].
func (LargestFirst) Plan(ctx context.Context, p *Problem) (Plan, error) {
	r := newRouter(p)
	var steps [][]Multicast
	for pending := slices.Clone(p.bySize); len(pending) > 0 && ctx.Err() == nil; {
		r.begin()
		pending = r.fill(pending)
		steps = append(steps, r.finish())
	}
	return p.NewPlan(steps, r.tried), ctx.Err()
}
