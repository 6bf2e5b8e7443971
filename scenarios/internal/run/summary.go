package run

import (
	"cmp"
	"encoding/json"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Summary is one case over its trials.
type Summary struct {
	// Typical is the finished trial of median time or, if none finished, the first.
	Typical   *Result        `json:"-"`
	Sweep     spec.Swept     `json:"sweep,omitempty"`
	Case      int            `json:"case"`
	Trials    int            `json:"trials"`
	Finished  int            `json:"finished"`
	Finishing stats.Estimate `json:"finishing"`
	// FewestRanks and MostRanks differ if failures left a job more room in some trials than in others.
	FewestRanks int `json:"fewest_ranks"`
	MostRanks   int `json:"most_ranks"`
	// Time, Fastest and Slowest are over the trials that finished. JSON leaves them out if none did.
	Time    stats.Estimate `json:"time_s"`
	Fastest units.Seconds  `json:"fastest_s"`
	Slowest units.Seconds  `json:"slowest_s"`
	// Coverage is the mean over all trials of a broadcast.
	Coverage *stats.Estimate `json:"coverage,omitempty"`
	// Slowdown is given if things fail during the run, and Harm for an exhaustive study.
	Slowdown *Slowdowns `json:"slowdown,omitempty"`
	Harm     []Harm     `json:"harm,omitempty"`
	// Winner marks the best of several algorithms or planners that did the same job. See [Summary.Compare].
	Winner bool `json:"winner,omitempty"`
	// dead counts the ranks that the finished trials lost.
	dead int
}

// MarshalJSON leaves out the times of a case that never finished.
func (s Summary) MarshalJSON() ([]byte, error) {
	type whole Summary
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
func (s *Summary) Compare(other *Summary) int {
	return cmp.Or(cmp.Compare(other.Finishing.Value, s.Finishing.Value), cmp.Compare(s.dead, other.dead), cmp.Compare(s.Time.Value, other.Time.Value))
}

// Best is the first of the rivals that no other beats.
func Best(rivals []*Summary) *Summary { return slices.MinFunc(rivals, (*Summary).Compare) }

// Rivals groups the summaries that differ only in algorithm or planner.
func Rivals(summaries []Summary) [][]*Summary {
	return lists.GroupBy(summaries, func(s *Summary) string { return s.Typical.contest })
}

// Summarise folds the trials of each case together, and marks the winners.
func Summarise(results []Result) []Summary {
	var summaries []Summary
	for _, trials := range lists.GroupBy(results, func(r *Result) study.CaseKey { return study.CaseKey{Sweep: r.Sweep.String(), Case: r.Case} }) {
		summaries = append(summaries, summariseTrials(trials))
	}
	for _, rivals := range Rivals(summaries) {
		best := Best(rivals)
		for _, s := range rivals {
			s.Winner = len(rivals) > 1 && s.Finished > 0 && s.Compare(best) == 0
		}
	}
	return summaries
}

func summariseTrials(trials []*Result) Summary {
	first := trials[0]
	s := Summary{Typical: first, Sweep: first.Sweep, Case: first.Case, Trials: len(trials), FewestRanks: first.Ranks, Harm: rankHarm(trials)}
	for _, r := range trials {
		s.FewestRanks = min(s.FewestRanks, r.Ranks)
		s.MostRanks = max(s.MostRanks, r.Ranks)
	}
	s.Slowdown = summariseSlowdowns(trials)
	s.Coverage = meanCoverage(trials)
	finished := slices.DeleteFunc(trials, func(r *Result) bool { return r.Status != study.OK })
	s.Finished = len(finished)
	s.Finishing = stats.Proportion(s.Finished, s.Trials)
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
	s.Time = stats.Mean(times)
	s.Typical = finished[(s.Finished-1)/2]
	s.Fastest, s.Slowest = finished[0].Time, finished[s.Finished-1].Time
	return s
}
