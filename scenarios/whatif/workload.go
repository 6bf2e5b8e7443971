// Package whatif answers a planner's questions: how variants of a fabric compare with it, and which
// fat tree is the cheapest to meet a target.
package whatif

import (
	"cmp"
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Outcome is how a workload fares on one fabric. The workload is all of the job's cases, each times
// its weight. Of several algorithms for one call, the best counts.
type Outcome struct {
	// Status is failed if there is no Time, and Reason then says why.
	Status scenarios.Status  `json:"status"`
	Reason string            `json:"reason,omitempty"`
	Time   scenarios.Seconds `json:"time_s"`
	// Finishing is the share of trials in which every call finished.
	Finishing float64 `json:"finishing"`
	// Bottleneck and Ranks are those of the call that takes the most of the time.
	Bottleneck string `json:"bottleneck,omitempty"`
	Ranks      int    `json:"ranks"`
	Calls      []Call `json:"calls"`
	// Goodput is that call's too, as the mean of all trials. It is nil unless things fail during the run.
	Goodput *float64 `json:"goodput,omitempty"`
	// byTrial has the time of each, which is infinite if it did not finish.
	byTrial []float64
	// contends is set if any call loses time to sharing.
	contends bool
	messages int64
}

// Call is one part of a workload. Its Time is that of one call, as the mean of the trials that finished.
type Call struct {
	Operation string            `json:"operation"`
	Algorithm string            `json:"algorithm"`
	Size      units.Bytes       `json:"size_bytes"`
	Weight    float64           `json:"weight"`
	Time      scenarios.Seconds `json:"time_s"`
}

// trials holds a workload's time in each trial, which is infinite if it did not finish.
type trials struct {
	Outcome
	times []float64
}

// weigh folds the results of one point of a sweep.
func weigh(results []scenarios.Result) (t trials) {
	weights, heaviest := map[int]float64{}, -1.0
	for _, rivals := range run.Rivals(scenarios.SummariseRuns(results)) {
		s := run.Best(rivals)
		r := s.Typical
		call := Call{r.Operation, cmp.Or(r.Ran, r.Algorithm), r.Size, cmp.Or(r.Weight, 1), scenarios.Seconds(s.Time.Value)}
		t.Calls = append(t.Calls, call)
		weights[s.Case] = call.Weight
		if share := call.Weight * s.Time.Value; share > heaviest {
			heaviest = share
			t.Bottleneck = r.Bottleneck
			t.Ranks = r.Ranks
			t.Goodput = nil
			if s.Slowdown != nil {
				t.Goodput = &s.Slowdown.Goodput.Value
			}
		}
	}
	for i := range results {
		r := &results[i]
		if i == 0 || r.Number != results[i-1].Number || r.Case <= results[i-1].Case {
			t.times = append(t.times, 0)
		}
		weight, counts := weights[r.Case]
		t.messages += r.Messages
		t.contends = t.contends || counts && r.Parts.Contention > 0
		if reason := failure(r); counts && reason != "" {
			t.times[len(t.times)-1] = math.Inf(1)
			t.Reason = cmp.Or(t.Reason, reason)
		} else {
			t.times[len(t.times)-1] += weight * wholeTime(r)
		}
	}
	t.byTrial = slices.Clone(t.times)
	slices.Sort(t.times)
	t.Finishing = float64(len(t.finished())) / float64(max(len(t.times), 1))
	return t
}

// failure says why a result does not count, if so. A job that takes all usable hosts shrinks where
// failures cut some off, which would make that look faster.
func failure(r *scenarios.Result) string {
	switch {
	case r.Status != scenarios.OK:
		return cmp.Or(r.Reason, string(r.Status))
	case r.Forgone > 0:
		return "failures cut hosts off; job.ranks can leave spares"
	}
	return ""
}

// wholeTime gives a job no credit for being quicker without the ranks that it lost.
func wholeTime(r *scenarios.Result) float64 {
	if r.Disturbance == nil || r.Fates.Died == "" {
		return float64(r.Time)
	}
	return float64(r.Undisturbed + r.TimeLost)
}

func (t trials) finished() []float64 {
	end, _ := slices.BinarySearch(t.times, math.Inf(1))
	return t.times[:end]
}

// judged is the outcome with a statistic of some of the times as its own.
func (t trials) judged(times []float64, statistic func(sorted []float64) float64) Outcome {
	t.Status = scenarios.Failed
	if len(times) == 0 {
		t.Reason = cmp.Or(t.Reason, "no algorithm can do the job")
	} else if time := statistic(times); !math.IsInf(time, 1) {
		t.Status = scenarios.OK
		t.Time = scenarios.Seconds(time)
		t.Reason = ""
	}
	return t.Outcome
}

func mean(times []float64) float64 { return stat.Mean(times, nil) }

// runAll runs several scenarios, side by side as far as there are workers, and digests each answer.
func runAll[T any](ctx context.Context, count int, options scenarios.Options, run func(context.Context, int, scenarios.Options) (T, error)) ([]T, error) {
	outer := sweep.Options{Workers: options.Workers}
	if progress := options.Progress; progress != nil {
		progress(0, count)
		outer.Progress = func() { progress(1, count) }
	}
	options.Progress = nil
	options.Warn = nil
	options.OnlyMeasured = true
	options.Workers = max(1, outer.Width()/max(count, 1))
	return sweep.Map(ctx, count, outer, func(ctx context.Context, i int) (T, error) { return run(ctx, i, options) })
}

// commonTo lists the notes that every list has. A setting that matters anywhere needs no note.
func commonTo(lists [][]string) []string {
	if len(lists) == 0 {
		return nil
	}
	return slices.DeleteFunc(slices.Clone(lists[0]), func(note string) bool {
		return slices.ContainsFunc(lists, func(list []string) bool { return !slices.Contains(list, note) })
	})
}
