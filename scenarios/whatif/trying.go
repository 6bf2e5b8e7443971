package whatif

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// costlySearch is the number of messages, over all designs, from which a search does not finish those that cannot win.
var costlySearch int64 = 30_000_000

// tryAll goes from the cheapest design to the dearest. A costly search takes them one at a time, so that
// which of them it gives up does not depend on the workers.
func (s *Search) tryAll(ctx context.Context, candidates []*candidate, options scenarios.Options) (designs []Design, err error) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(*a.stock.Cost, *b.stock.Cost) })
	if progress := options.Progress; progress != nil {
		options.Progress = func(more, _ int) { progress(more, len(candidates)) }
	}
	best := scenarios.Seconds(math.Inf(1))
	for len(designs) < len(candidates) && err == nil {
		next := candidates[len(designs):]
		isCostly := len(designs) > 0 && !options.EveryIteration && designs[0].messages*int64(len(candidates)) > costlySearch
		if len(designs) == 0 || isCostly {
			next = next[:1]
		}
		var tried []Design
		tried, err = runAll(ctx, len(next), options, func(ctx context.Context, i int, options scenarios.Options) (Design, error) {
			if isCostly {
				return s.tryToBeat(ctx, next[i], max(best, s.Target), options)
			}
			return s.try(ctx, next[i], options)
		})
		for _, d := range tried {
			if d.Status == scenarios.OK {
				best = min(best, d.Time)
			}
		}
		designs = append(designs, tried...)
	}
	return designs, err
}

// tryToBeat first runs as many trials as would have to be slow for the design to take longer than a limit.
func (s *Search) tryToBeat(ctx context.Context, c *candidate, limit scenarios.Seconds, options scenarios.Options) (Design, error) {
	if math.IsInf(float64(limit), 1) || options.Trial != nil {
		return s.try(ctx, c, options)
	}
	// The trials that have not been run are taken to be instant.
	times := make([]float64, c.stock.trials)
	screening := options
	screening.Deadline = limit
	for trial := range times {
		screening.Trial = &trial
		answer, err := scenarios.Run(ctx, c.document, screening)
		if err != nil {
			return Design{}, c.locate(err)
		}
		least := leastTime(answer.Results, limit)
		if least <= float64(limit) {
			break
		}
		times[0] = least
		slices.Sort(times)
		if s.statistic(times) > float64(limit) {
			c.isBeaten = true
			return s.describe(c, Outcome{Status: scenarios.Overdue, Reason: "it misses the target, and a design that costs no more is faster"}), nil
		}
	}
	return s.try(ctx, c, options)
}

// leastTime is the least that one trial's workload takes. A call that was stopped takes just over the limit by itself.
func leastTime(results []scenarios.Result, limit scenarios.Seconds) float64 {
	for i := range results {
		if r := &results[i]; r.Status == scenarios.Overdue {
			r.Status, r.Time = scenarios.OK, limit*(1+1e-9)/scenarios.Seconds(cmp.Or(r.Weight, 1))
		}
	}
	t := weigh(results)
	if len(t.finished()) == 0 {
		return 0 // The whole search will say why it failed.
	}
	return t.times[0]
}

func (s *Search) try(ctx context.Context, c *candidate, options scenarios.Options) (Design, error) {
	answer, err := scenarios.Run(ctx, c.document, options)
	if err != nil {
		return Design{}, c.locate(err)
	}
	c.notes = answer.Notes
	t := weigh(answer.Results)
	return s.describe(c, t.judged(t.times, s.statistic)), nil
}

func (s *Search) describe(c *candidate, outcome Outcome) Design {
	fabric := &c.stock.scenario.Fabric
	tapers := fabric.FatTree.Oversubscription.Numbers()
	d := Design{
		Radix: fabric.FatTree.Radix, Oversubscription: tapers[0], Rails: c.stock.rails, Rate: c.stock.rate, Levels: c.stock.levels,
		Routing: c.stock.routing.Name, Hardware: c.stock.Hardware, Outcome: outcome,
	}
	if len(tapers) > 1 {
		d.Tapers = tapers
	}
	if d.Rails > 1 {
		d.RailLayout = cmp.Or(fabric.RailLayout, fattree.Planes)
	}
	d.Meets = d.Status == scenarios.OK && d.Time <= s.Target
	return d
}
