package whatif

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// A search saves work by the number of messages over all its designs. A costly one gives up those that can neither
// meet the target nor be on the frontier. A vast one, which would take minutes, gives up all that miss the target.
var costlySearch, vastSearch int64 = 30_000_000, 100_000_000

const partialNote = "designs that are sure to miss the target were not timed, and are not on the frontier; for those, set capacity.whole_frontier: true"

// tryAll goes from the cheapest design to the dearest. A costly search takes them one at a time, so that
// which of them it gives up does not depend on the workers.
func (s *Search) tryAll(ctx context.Context, candidates []*candidate, wholeFrontier *bool, options scenarios.Options) (designs []Design, err error) {
	slices.SortStableFunc(candidates, func(a, b *candidate) int { return cmp.Compare(*a.stock.Cost, *b.stock.Cost) })
	messages, err := s.messagesOf(ctx, candidates[0], options)
	if err != nil {
		return nil, err
	}
	messages *= int64(len(candidates))
	isWhole := *cmp.Or(wholeFrontier, new(messages <= vastSearch))
	if isWhole && messages <= costlySearch || options.EveryIteration {
		return runAll(ctx, len(candidates), options, func(ctx context.Context, i int, options scenarios.Options) (Design, error) {
			return s.try(ctx, candidates[i], options)
		})
	}
	if progress := options.Progress; progress != nil {
		options.Progress = func(more, _ int) { progress(more, len(candidates)) }
	}
	best := scenarios.Seconds(math.Inf(1))
	if !isWhole {
		best = s.Target
	}
	for _, c := range candidates {
		tried, err := runAll(ctx, 1, options, func(ctx context.Context, _ int, options scenarios.Options) (Design, error) {
			return s.tryToBeat(ctx, c, max(best, s.Target), options)
		})
		if err != nil {
			return designs, err
		}
		if tried[0].Status == scenarios.OK {
			best = min(best, tried[0].Time)
		}
		designs = append(designs, tried[0])
	}
	if !isWhole && slices.ContainsFunc(candidates, func(c *candidate) bool { return c.isBeaten }) {
		s.Notes = append(s.Notes, partialNote)
	}
	return designs, nil
}

// messagesOf gives about how many a design takes over all its trials. It runs one as its pilot.
func (s *Search) messagesOf(ctx context.Context, c *candidate, options scenarios.Options) (int64, error) {
	trials := 1
	if options.Trial == nil {
		options.Trial = new(0)
		trials = c.stock.trials
	}
	options.Deadline = s.Target
	options.Progress = nil
	counts, err := runAll(ctx, 1, options, func(ctx context.Context, _ int, options scenarios.Options) (int64, error) {
		answer, err := scenarios.Run(ctx, c.document, options)
		c.pilot = &answer
		var messages int64
		for i := range answer.Results {
			messages += answer.Results[i].Effort
		}
		return messages, c.locate(err)
	})
	if err != nil {
		return 0, err
	}
	return counts[0] * int64(trials), nil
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
		answer, err := s.screen(ctx, c, screening)
		if err != nil {
			return Design{}, c.locate(err)
		}
		if len(times) == 1 && !slices.ContainsFunc(answer.Results, isOverdue) {
			return s.judge(c, answer), nil
		}
		least := leastTime(answer.Results, limit)
		if least <= float64(limit) {
			break
		}
		times[0] = least
		slices.Sort(times)
		if s.statistic(times) > float64(limit) {
			c.isBeaten = true
			return s.describe(c, Outcome{Status: scenarios.Overdue, Reason: "it takes over " + limit.String()}), nil
		}
	}
	return s.try(ctx, c, options)
}

// screen runs one trial until a deadline, unless the pilot was that run.
func (s *Search) screen(ctx context.Context, c *candidate, options scenarios.Options) (scenarios.Answer[scenarios.Result], error) {
	if c.pilot == nil || *options.Trial != 0 || options.Deadline != s.Target {
		return scenarios.Run(ctx, c.document, options)
	}
	return *c.pilot, nil
}

// leastTime is the least that one trial's workload takes. A call that was stopped takes just over the limit by itself.
func leastTime(results []scenarios.Result, limit scenarios.Seconds) float64 {
	results = slices.Clone(results)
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
	isOneTrial := c.stock.trials == 1 || options.Trial != nil
	if c.pilot != nil && isOneTrial && !slices.ContainsFunc(c.pilot.Results, isOverdue) {
		return s.judge(c, *c.pilot), nil
	}
	answer, err := scenarios.Run(ctx, c.document, options)
	if err != nil {
		return Design{}, c.locate(err)
	}
	return s.judge(c, answer), nil
}

// judge is for an answer that has all trials.
func (s *Search) judge(c *candidate, answer scenarios.Answer[scenarios.Result]) Design {
	c.notes = answer.Notes
	t := weigh(answer.Results)
	return s.describe(c, t.judged(t.times, s.statistic))
}

func isOverdue(r scenarios.Result) bool { return r.Status == scenarios.Overdue }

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
