package multicast

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// Summary is one planner's case over its trials.
type Summary struct {
	// First is the case's first trial.
	First   *Planned   `json:"-"`
	Planner string     `json:"planner"`
	Sweep   spec.Swept `json:"sweep,omitempty"`
	Case    int        `json:"case"`
	Trials  int        `json:"trials"`
	// Coverage is the mean over all trials, of which those that failed reach nobody. Complete counts
	// those that reached everybody.
	Coverage stats.Estimate `json:"coverage"`
	Complete int            `json:"complete"`
	Failed   int            `json:"failed,omitempty"`
	// Steps counts the complete trials by their number of steps.
	Steps []int `json:"trials_by_steps"`
	// Worst is the first trial with the least coverage and, among those, the most steps.
	Worst int `json:"worst_trial"`
	// Optimal is the share of all trials whose plan is complete and known to be the best, by its own proof or a rival's.
	Optimal   stats.Estimate `json:"optimal"`
	MeanNodes float64        `json:"mean_nodes"`
	MaxNodes  int64          `json:"max_nodes"`
	// Time and Gap are means of plans for time. They are given only if all trials are complete.
	Time *stats.Estimate `json:"time_s,omitempty"`
	Gap  *float64        `json:"mean_gap,omitempty"`
	// MeanCost is the mean load, depth and links of table multicast. It is given only if all trials are
	// complete, since the others would have cost the most.
	MeanCost [3]float64 `json:"mean_cost,omitzero"`
}

// Summarise folds the trials of each case together.
func Summarise(results []Planned) (summaries []Summary) {
	bounds := map[string][3]int{}
	for i := range results {
		r := &results[i]
		known := bounds[r.problem]
		own := r.bound()
		if slices.Compare(own[:], known[:]) > 0 {
			bounds[r.problem] = own
		}
	}
	for _, trials := range lists.GroupBy(results, func(r *Planned) study.CaseKey { return study.CaseKey{Sweep: r.Sweep.String(), Case: r.Case} }) {
		summaries = append(summaries, summarisePlans(trials, bounds))
	}
	return summaries
}

func summarisePlans(trials []*Planned, bounds map[string][3]int) Summary {
	first := trials[0]
	s := Summary{First: first, Planner: first.Planner, Sweep: first.Sweep, Case: first.Case, Trials: len(trials), Steps: []int{}}
	coverages := make([]float64, len(trials))
	optimal := 0
	for i, r := range trials {
		coverages[i] = r.Coverage
		if r.Coverage == 1 {
			s.addComplete(r)
		}
		if r.Coverage == 1 && (r.Optimal || r.cost() == bounds[r.problem]) {
			optimal++
		}
	}
	s.Coverage = stats.MeanShare(coverages)
	s.Optimal = stats.Proportion(optimal, s.Trials)
	if s.Complete < s.Trials {
		s.MeanCost = [3]float64{}
	} else if first.Timing != nil {
		s.addTimes(trials, bounds)
	}
	planned := slices.DeleteFunc(trials, func(r *Planned) bool { return r.Status != study.OK })
	s.Failed = s.Trials - len(planned)
	for _, r := range planned {
		s.MeanNodes += 1 / float64(len(planned)) * float64(r.Nodes)
		s.MaxNodes = max(s.MaxNodes, r.Nodes)
	}
	if len(planned) > 0 {
		s.Worst = slices.MinFunc(planned, func(a, b *Planned) int { return cmp.Or(cmp.Compare(a.Coverage, b.Coverage), b.Steps-a.Steps) }).Number
	}
	return s
}

func (s *Summary) addComplete(r *Planned) {
	s.Complete++
	for len(s.Steps) <= r.Steps {
		s.Steps = append(s.Steps, 0)
	}
	s.Steps[r.Steps]++
	if r.TableCost == nil {
		return
	}
	for i, cost := range r.cost() {
		s.MeanCost[i] += 1 / float64(s.Trials) * float64(cost)
	}
}

// addTimes takes each gap to the best bound that any planner has found.
func (s *Summary) addTimes(trials []*Planned, bounds map[string][3]int) {
	times := make([]float64, len(trials))
	gap := 0.0
	for i, r := range trials {
		times[i] = float64(r.Time)
		own := r.Gap
		if best := bounds[r.problem][0]; best > r.bound()[0] {
			own = float64(r.cost()[0])/float64(best) - 1
		}
		gap += own / float64(len(trials))
	}
	s.Time = new(stats.Mean(times))
	s.Gap = &gap
}

// cost is what the plan's objective counts.
func (r *Planned) cost() [3]int {
	if r.Timing != nil {
		return [3]int{int(r.Time.Time())}
	}
	if r.TableCost == nil {
		return [3]int{r.Steps}
	}
	return [3]int{r.MaxLinkGroups, r.Depth, r.Links}
}

func (r *Planned) bound() [3]int {
	if r.Timing != nil {
		return [3]int{int(r.LeastTime.Time())}
	}
	if r.TableCost == nil {
		return [3]int{r.LowerBound}
	}
	return r.Bound
}
