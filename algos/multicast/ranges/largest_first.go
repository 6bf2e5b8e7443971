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

// Heuristic says that it reads no budget.
func (LargestFirst) Heuristic() {}

// Plan implements [Planner].
func (LargestFirst) Plan(ctx context.Context, p *Problem) (Plan, error) {
	r := newRouter(p)
	d := r.largestFirst(ctx)
	return p.NewPlan(d.steps, r.tried), ctx.Err()
}

func (r *router) largestFirst(ctx context.Context) draft {
	var d draft
	r.informed.reset()
	for pending := slices.Clone(r.bySize); len(pending) > 0 && ctx.Err() == nil; {
		r.begin()
		pending = r.fill(pending)
		d.add(r)
	}
	return d
}
