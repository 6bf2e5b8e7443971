package ranges

import (
	"context"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
)

// NewTimedPlan is NewPlan for a problem that has Costs.
func (p *Problem) NewTimedPlan(steps [][]Multicast, nodes int64) Plan {
	return p.timedPlan(steps, p.Time(steps), nodes)
}

func (p *Problem) timedPlan(steps [][]Multicast, timing Timing, nodes int64) Plan {
	plan := p.NewPlan(steps, nodes)
	plan.Timing = &timing
	plan.Optimal = timing.Time == timing.LowerBound
	return plan
}

// contest keeps the fastest of the plans that it is shown.
type contest struct {
	*pipeline
	steps  [][]Multicast
	timing Timing
}

// offer keeps a plan if it is the fastest so far. It ignores a nil plan.
func (c *contest) offer(steps [][]Multicast) {
	if steps == nil {
		return
	}
	if timing := c.time(steps); timing.Time < c.timing.Time {
		c.steps, c.timing = steps, timing
	}
}

func (c *contest) isSettled() bool { return c.timing.Time <= c.timing.LowerBound }

// planGreedilyForTime times a few plans, from one of few steps to those that use no link twice, and takes the fastest.
func (p *Problem) planGreedilyForTime(ctx context.Context) (Plan, error) {
	c, tried := p.fastestGreedily(ctx)
	if ctx.Err() != nil {
		return Plan{}, ctx.Err()
	}
	return p.timedPlan(c.steps, c.timing, tried), nil
}

func (p *Problem) fastestGreedily(ctx context.Context) (_ *contest, tried int64) {
	g := newGreedy(ctx, p)
	g.work += lookAheadWork - lookAheadWork/16 // Few steps are only one way to be fast.
	g.lookAhead()
	c := &contest{pipeline: p.newPipeline()}
	if ctx.Err() != nil {
		return c, 0
	}
	c.steps = g.overlapped(g.best)
	c.timing = c.time(c.steps)
	if !c.isSettled() {
		c.offer(g.withoutReuse())
	}
	for _, period := range []int{1, 2, noPeriod} {
		if !c.isSettled() {
			c.offer(p.descend(ctx, period))
		}
	}
	return c, g.tried
}

// planLeastTime starts from Greedy's plan and the one with the fewest steps. It then
// tries every way to cut the runs and serve the pieces, if there are few enough members to finish.
func (p *Problem) planLeastTime(ctx context.Context) (Plan, error) {
	c, _ := p.fastestGreedily(ctx)
	var nodes int64
	if ctx.Err() == nil && c.fewerStepsMayWin() {
		fewest, err := p.planFewestSteps(ctx)
		if err != nil {
			return Plan{}, err
		}
		c.offer(fewest.Steps)
		nodes = fewest.Nodes
	}
	meter := effort.New(ctx, max(1, p.ownBudget()-nodes))
	if ctx.Err() == nil && !c.isSettled() && c.searchAll(meter) {
		c.timing.LowerBound = c.timing.Time
	}
	if ctx.Err() != nil {
		return Plan{}, ctx.Err()
	}
	return p.timedPlan(c.steps, c.timing, nodes+meter.Spent()), nil
}

// fewerStepsMayWin is false within a few percent of the bound, where only filling the pipeline is left to gain.
func (c *contest) fewerStepsMayWin() bool {
	return c.timing.Time-c.timing.LowerBound > c.timing.LowerBound/16
}
