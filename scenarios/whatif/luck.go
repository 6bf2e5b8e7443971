package whatif

import (
	"cmp"
	"context"
	"iter"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
)

const (
	// negligible is the change in time that counts as none.
	negligible = 5e-4
	// beyondLuck is the change for which no spread is measured.
	beyondLuck = 0.5
	// A bad routing may be the rule and a good one rare, so the baseline gets many draws. They end after
	// usualDraws if the spread covers every change by then.
	baselineDraws, usualDraws, fewestDraws = 31, 7, 3
	// drawnMessages is the most that the draws of one variant simulate, beyond the fewest.
	drawnMessages = 4_000_000
)

// measureSpreads runs the baseline again with other luck, and then the variants whose change that does not explain.
func measureSpreads(ctx context.Context, variants []*variant, options scenarios.Options) error {
	baseline, doubtful := variants[0], slices.Clone(variants[1:])
	dropExplained := func() bool {
		doubtful = slices.DeleteFunc(doubtful, func(v *variant) bool { return !v.isDoubtful(baseline) })
		return len(doubtful) == 0
	}
	if dropExplained() {
		return nil
	}
	options.Progress = nil
	for draws := range baseline.drawsUpTo(baselineDraws, usualDraws) {
		if err := baseline.draw(ctx, draws, options); err != nil || dropExplained() {
			return err
		}
	}
	for _, v := range doubtful {
		for draws := range v.drawsUpTo(usualDraws, usualDraws) {
			if err := v.draw(ctx, draws, options); err != nil {
				return v.locate(err)
			}
		}
	}
	return nil
}

// isDoubtful reports whether luck may explain a change that the spread so far does not.
func (v *variant) isDoubtful(baseline *variant) bool {
	for point := range v.stock {
		change := math.Abs(*cmp.Or(v.change(baseline, point), new(0.0)))
		explained := max(negligible, baseline.spreadAt(point), v.trialNoise(baseline, point))
		if change > explained && change < beyondLuck && (v.hasLuck(point) || baseline.hasLuck(point)) {
			return true
		}
	}
	return false
}

// trialNoise is half the width of the change's 95% interval, or zero if that is negligible. Trials are taken
// in pairs, since those of one number draw alike as far as their fabrics allow.
func (v *variant) trialNoise(baseline *variant, point int) float64 {
	own, base := &v.outcomes[point], &baseline.outcomes[point]
	if len(own.byTrial) != len(base.byTrial) || base.Time == 0 {
		return 0
	}
	var changes []float64
	for trial, time := range own.byTrial {
		if !math.IsInf(time+base.byTrial[trial], 1) {
			changes = append(changes, (time-base.byTrial[trial])/float64(base.Time))
		}
	}
	change := stats.Mean(changes)
	if noise := change.High - change.Value; noise > negligible {
		return noise
	}
	return 0
}

// hasLuck reports whether other routes or hosts could have changed the time.
func (v *variant) hasLuck(point int) bool {
	return v.stock[point].placesAtRandom || v.stock[point].pinsPaths && v.outcomes[point].contends
}

// drawsUpTo yields the numbers of the draws to make, in batches.
func (v *variant) drawsUpTo(most, batch int) iter.Seq[[]int] {
	messages, hasLuck := int64(1), false
	for point, outcome := range v.outcomes {
		messages += outcome.messages
		hasLuck = hasLuck || v.hasLuck(point)
	}
	var draws []int
	for hasLuck && len(draws) < min(most, max(fewestDraws, int(drawnMessages/messages))) {
		draws = append(draws, len(draws)+1)
	}
	return slices.Chunk(draws, batch)
}

// extent is the least and the greatest time that a point has had.
type extent struct{ least, most scenarios.Seconds }

func (v *variant) draw(ctx context.Context, draws []int, options scenarios.Options) error {
	drawn, err := runAll(ctx, len(draws), options, func(ctx context.Context, i int, options scenarios.Options) ([]Outcome, error) {
		options.Luck = draws[i]
		outcomes, _, err := v.run(ctx, options)
		return outcomes, err
	})
	for _, own := range v.outcomes[len(v.extents):] {
		v.extents = append(v.extents, extent{own.Time, own.Time})
	}
	for _, outcomes := range drawn {
		for point, outcome := range outcomes {
			if e := &v.extents[point]; outcome.Status == scenarios.OK {
				e.least = min(e.least, outcome.Time)
				// Routes that were laid out for hosts in order are made worse by a shuffle, which is not bad luck.
				if s := &v.stock[point]; s.placesAtRandom || s.routing.Random {
					e.most = max(e.most, outcome.Time)
				}
			}
		}
	}
	return err
}

// spreadAt is zero if it was not measured, or is negligible.
func (v *variant) spreadAt(point int) float64 {
	if v.extents == nil || v.extents[point].least == 0 {
		return 0
	}
	if spread := float64(v.extents[point].most/v.extents[point].least) - 1; spread > negligible {
		return spread
	}
	return 0
}
