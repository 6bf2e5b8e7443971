package scenarios

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// Estimate is a figure from random trials, with its 95% confidence interval.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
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
		return Estimate{samples[0], samples[0], samples[0]}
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
	Finishing Estimate `json:"finishing"`
	// Time, Fastest and Slowest are over the trials that finished.
	Time    Estimate `json:"time_s"`
	Fastest Seconds  `json:"fastest_s"`
	Slowest Seconds  `json:"slowest_s"`
	// Slowdown is given if things fail during the run, and Harm for an exhaustive study.
	Slowdown *Slowdowns `json:"slowdown,omitempty"`
	Harm     []Harm     `json:"harm,omitempty"`
	// Winner marks the fastest of several algorithms or planners that did the same job.
	Winner bool `json:"winner,omitempty"`
}

// SummariseRuns folds the trials of each case together, and marks the winners.
func SummariseRuns(results []Result) []RunSummary {
	var summaries []RunSummary
	for _, trials := range groupBy(results, func(r *Result) caseKey { return caseKey{r.Sweep.String(), r.Case} }) {
		s := RunSummary{Typical: trials[0], Sweep: trials[0].Sweep, Case: trials[0].Case, Trials: len(trials), Harm: rankHarm(trials)}
		finished := slices.DeleteFunc(trials, func(r *Result) bool { return r.Status != OK })
		slices.SortStableFunc(finished, func(a, b *Result) int { return cmp.Compare(a.Time, b.Time) })
		s.Slowdown = summariseSlowdowns(finished)
		times := make([]float64, len(finished))
		for i, r := range finished {
			times[i] = float64(r.Time)
		}
		if s.Finishing, s.Time = proportion(len(finished), s.Trials), mean(times); len(finished) > 0 {
			s.Typical, s.Fastest, s.Slowest = finished[(len(finished)-1)/2], finished[0].Time, finished[len(finished)-1].Time
		}
		summaries = append(summaries, s)
	}
	for _, rivals := range groupBy(summaries, func(s *RunSummary) string { return s.Typical.contest }) {
		best := math.Inf(1)
		for _, s := range rivals {
			if s.Typical.Status == OK {
				best = min(best, s.Time.Value)
			}
		}
		for _, s := range rivals {
			s.Winner = len(rivals) > 1 && s.Typical.Status == OK && s.Time.Value == best
		}
	}
	return summaries
}

// PlanSummary is one planner's case over its trials.
type PlanSummary struct {
	// First is the case's first trial.
	First   *Planned `json:"-"`
	Planner string   `json:"planner"`
	Sweep   Swept    `json:"sweep,omitempty"`
	Case    int      `json:"case"`
	Trials  int      `json:"trials"`
	Failed  int      `json:"failed,omitempty"`
	// Steps counts the trials by their number of steps. Worst is the first trial with the most.
	Steps []int `json:"trials_by_steps"`
	Worst int   `json:"worst_trial"`
	// Optimal is the share of plans known to be the best, by their own proof or a rival's.
	Optimal   Estimate `json:"optimal"`
	MeanNodes float64  `json:"mean_nodes"`
	MaxNodes  int64    `json:"max_nodes"`
	// MeanCost is the mean load, depth and links of table multicast.
	MeanCost [3]float64 `json:"mean_cost,omitzero"`
}

// SummarisePlans folds the trials of each case together.
func SummarisePlans(results []Planned) (summaries []PlanSummary) {
	bounds := map[string][3]int{}
	for i := range results {
		r := &results[i]
		if known, own := bounds[r.problem], r.bound(); slices.Compare(own[:], known[:]) > 0 {
			bounds[r.problem] = own
		}
	}
	for _, trials := range groupBy(results, func(r *Planned) caseKey { return caseKey{r.Sweep.String(), r.Case} }) {
		first := trials[0]
		s := PlanSummary{First: first, Planner: first.Planner, Sweep: first.Sweep, Case: first.Case, Trials: len(trials)}
		planned, optimal := slices.DeleteFunc(trials, func(r *Planned) bool { return r.Status != OK }), 0
		for _, r := range planned {
			if r.Optimal || r.cost() == bounds[r.problem] {
				optimal++
			}
			s.add(r, 1/float64(len(planned)))
		}
		s.Failed, s.Optimal = s.Trials-len(planned), proportion(optimal, len(planned))
		summaries = append(summaries, s)
	}
	return summaries
}

func (s *PlanSummary) add(r *Planned, weight float64) {
	if r.Steps >= len(s.Steps) {
		s.Steps, s.Worst = append(s.Steps, make([]int, r.Steps+1-len(s.Steps))...), r.Number
	}
	s.Steps[r.Steps]++
	s.MeanNodes, s.MaxNodes = s.MeanNodes+weight*float64(r.Nodes), max(s.MaxNodes, r.Nodes)
	for i := 0; r.TableCost != nil && i < len(s.MeanCost); i++ {
		s.MeanCost[i] += weight * float64(r.cost()[i])
	}
}

func (r *Planned) cost() [3]int {
	if r.TableCost == nil {
		return [3]int{r.Steps}
	}
	return [3]int{r.MaxLinkGroups, r.Depth, r.Links}
}

func (r *Planned) bound() [3]int {
	if r.TableCost == nil {
		return [3]int{r.LowerBound}
	}
	return r.Bound
}
