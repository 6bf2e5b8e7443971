package recovery

import (
	"cmp"
	"context"
	"maps"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
)

type paceKey struct {
	calm    string
	resumed bool
}

func (c *course) keyOf(state calm) paceKey { return paceKey{string(state.key), c.startedAfter > 0} }

// keptPaces bounds the memory of a long job, whose results may hold traffic.
const keptPaces = 32

// pace finds the members' steady state in a calm, once. Used is nil for the intact fabric.
func (c *course) pace(state calm, used *bitset.BitSet) (pace Pace, err error) {
	key := c.keyOf(state)
	if known, found := c.paces[key]; found {
		return known, nil
	}
	pace.Used = cmp.Or(used, new(bitset.BitSet))
	round := c.round(&sim.Faults{List: state.faults, Still: true}, pace.Used)
	round.Origin = new(c.now)
	round.Resumed = key.resumed
	round.Connected = c.connectedAt(c.now)
	round.Loners = c.lonersFrom(c.now, round.Compute)
	job := c.Steady
	job.Iterations -= c.startedAfter
	job.Compute = round.Compute
	job.Resumed = round.Resumed
	job.TimeOnly = true
	job.MostlyComputes = c.Undisturbed.MostlyComputes()
	job.Simulate = func(ctx context.Context, iterations int) (sim.Result, error) {
		round.Iterations = iterations
		attempt, err := c.Simulate(ctx, round)
		return attempt.Result, err
	}
	if pace.Curve, err = steady.Find(c.ctx, job); err != nil {
		return pace, err
	}
	if used == nil && round.Faults != nil {
		pace.Used = nil // Among ghosts, nothing was added to it.
	}
	if len(c.paces) >= keptPaces {
		maps.DeleteFunc(c.paces, func(key paceKey, _ Pace) bool { return key.calm != "" })
	}
	c.paces[key] = pace
	return pace, nil
}
