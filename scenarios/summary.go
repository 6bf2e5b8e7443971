package scenarios

import (
	"cmp"
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Estimate is a figure from random trials, with its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
	// lone is set if it rests on one trial, and so has no interval.
	lone bool
}

// HasInterval reports whether Low and High say anything.
func (e Estimate) HasInterval() bool { return !e.lone }

// MarshalJSON leaves out an interval that does not exist.
func (e Estimate) MarshalJSON() ([]byte, error) {
	type whole Estimate
	if e.lone {
		return json.Marshal(map[string]float64{"value": e.Value})
	}
	return json.Marshal(whole(e))
}

const upperTail = 0.975

// proportion estimates a probability, with Wilson's interval, which holds near 0 and 1 too.
func proportion(hits, trials int) Estimate {
	z, n := distuv.UnitNormal.Quantile(upperTail), float64(max(trials, 1))
	p := float64(hits) / n
	centre, spread := (p+z*z/(2*n))/(1+z*z/n), z*math.Sqrt(p*(1-p)/n+z*z/(4*n*n))/(1+z*z/n)
	return Estimate{Value: p, Low: max(0, min(p, centre-spread)), High: min(1, max(p, centre+spread))}
}

// mean estimates an expectation, with Student's interval.
func mean(samples []float64) Estimate {
	if len(samples) == 0 {
		return Estimate{}
	}
	if slices.Min(samples) == slices.Max(samples) {
		return Estimate{Value: samples[0], Low: samples[0], High: samples[0], lone: len(samples) == 1}
	}
	average, deviation := stat.MeanStdDev(samples, nil)
	n := float64(len(samples))
	spread := distuv.StudentsT{Sigma: 1, Nu: n - 1}.Quantile(upperTail) * stat.StdErr(deviation, n)
	return Estimate{Value: average, Low: average - spread, High: average + spread}
}

// caseKey is the same for all trials of a case.
type caseKey struct {
	sweep string
	index int
}

// groupBy keeps the order in which keys first appear.
func groupBy[T any, K comparable](items []T, key func(*T) K) (groups [][]*T) {
	positions := map[K]int{}
	for i := range items {
		k := key(&items[i])
		position, seen := positions[k]
		if !seen {
			position, positions[k], groups = len(groups), len(groups), append(groups, nil)
		}
		groups[position] = append(groups[position], &items[i])
	}
	return groups
}

// RunSummary is one case over its trials.
type RunSummary struct {
	// Typical is the finished trial of median time or, if none finished, the first.
	Typical   *Result  `json:"-"`
	Sweep     Swept    `json:"sweep,omitempty"`
	Case      int      `json:"case"`
	Trials    int      `json:"trials"`
	Finished  int      `json:"finished"`
	Finishing Estimate `json:"finishing"`
	// FewestRanks and MostRanks differ if failures left a job more room in some trials than in others.
	FewestRanks int `json:"fewest_ranks"`
	MostRanks   int `json:"most_ranks"`
	// Time, Fastest and Slowest are over the trials that finished. JSON leaves them out if none did.
	Time    Estimate `json:"time_s"`
	Fastest Seconds  `json:"fastest_s"`
	Slowest Seconds  `json:"slowest_s"`
	// Slowdown is given if things fail during the run, and Harm for an exhaustive study.
	Slowdown *Slowdowns `json:"slowdown,omitempty"`
	Harm     []Harm     `json:"harm,omitempty"`
	// Winner marks the best of several algorithms or planners that did the same job. See [RunSummary.Compare].
	Winner bool `json:"winner,omitempty"`
	// dead counts the ranks that the finished trials lost.
	dead int
}

// MarshalJSON leaves out the times of a case that never finished.
func (s RunSummary) MarshalJSON() ([]byte, error) {
	type whole RunSummary
	if s.Finished > 0 {
		return json.Marshal(whole(s))
	}
	type absent *struct{}
	return json.Marshal(struct {
		whole
		Time    absent `json:"time_s,omitempty"`
		Fastest absent `json:"fastest_s,omitempty"`
		Slowest absent `json:"slowest_s,omitempty"`
	}{whole: whole(s)})
}

// Compare orders rivals, the best first: by how often they finish, then by the ranks that they keep, and
// only then by time.
func (s *RunSummary) Compare(other *RunSummary) int {
	return cmp.Or(cmp.Compare(other.Finishing.Value, s.Finishing.Value), cmp.Compare(s.dead, other.dead), cmp.Compare(s.Time.Value, other.Time.Value))
}

// Rivals groups the summaries that differ only in algorithm or planner.
func Rivals(summaries []RunSummary) [][]*RunSummary {
	return groupBy(summaries, func(s *RunSummary) string { return s.Typical.contest })
}

// SummariseRuns folds the trials of each case together, and marks the winners.
func SummariseRuns(results []Result) []RunSummary {
	var summaries []RunSummary
	for _, trials := range groupBy(results, func(r *Result) caseKey { return caseKey{r.Sweep.String(), r.Case} }) {
		summaries = append(summaries, summariseTrials(trials))
	}
	for _, rivals := range Rivals(summaries) {
		best := slices.MinFunc(rivals, (*RunSummary).Compare)
		for _, s := range rivals {
			s.Winner = len(rivals) > 1 && s.Finished > 0 && s.Compare(best) == 0
		}
	}
	return summaries
}

func summariseTrials(trials []*Result) RunSummary {
	first := trials[0]
	s := RunSummary{Typical: first, Sweep: first.Sweep, Case: first.Case, Trials: len(trials), FewestRanks: first.Ranks, Harm: rankHarm(trials)}
	for _, r := range trials {
		s.FewestRanks = min(s.FewestRanks, r.Ranks)
		s.MostRanks = max(s.MostRanks, r.Ranks)
	}
	s.Slowdown = summariseSlowdowns(trials)
	finished := slices.DeleteFunc(trials, func(r *Result) bool { return r.Status != OK })
	s.Finished = len(finished)
	s.Finishing = proportion(s.Finished, s.Trials)
	if s.Finished == 0 {
		return s
	}
	slices.SortStableFunc(finished, func(a, b *Result) int { return cmp.Compare(a.Time, b.Time) })
	times := make([]float64, s.Finished)
	for i, r := range finished {
		times[i] = float64(r.Time)
		if r.Disturbance != nil {
			s.dead += hostlist.Count(r.Fates.Died)
		}
	}
	s.Time = mean(times)
	s.Typical = finished[(s.Finished-1)/2]
	s.Fastest, s.Slowest = finished[0].Time, finished[s.Finished-1].Time
	return s
}
