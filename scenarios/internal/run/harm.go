package run

import (
	"cmp"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// Slowdowns sums up all trials, of which those that failed take for ever and keep no work.
type Slowdowns struct {
	// A percentile is nil if too few trials finished to reach it.
	Median  *stats.Estimate `json:"p50,omitempty"`
	P90     *stats.Estimate `json:"p90,omitempty"`
	P99     *stats.Estimate `json:"p99,omitempty"`
	Goodput stats.Estimate  `json:"mean_goodput"`
}

func summariseSlowdowns(trials []*Result) *Slowdowns {
	if !slices.ContainsFunc(trials, func(r *Result) bool { return r.Disturbance != nil }) {
		return nil
	}
	slowdowns := make([]float64, len(trials))
	goodputs := make([]float64, len(trials))
	for i, r := range trials {
		slowdowns[i] = math.Inf(1)
		if r.Status == study.OK && r.Disturbance != nil {
			slowdowns[i], goodputs[i] = r.Slowdown, r.Goodput
		}
	}
	slices.Sort(slowdowns)
	return &Slowdowns{stats.Percentile(slowdowns, 0.5), stats.Percentile(slowdowns, 0.9), stats.Percentile(slowdowns, 0.99), stats.MeanShare(goodputs)}
}

// Harm is what the failure of one part does, over the trials of an exhaustive study that include it.
type Harm struct {
	Part string `json:"part"`
	// Fatal is the share of those trials in which the job failed. The slowdowns are over the others.
	Fatal         float64 `json:"fatal"`
	MeanSlowdown  float64 `json:"mean_slowdown,omitempty"`
	WorstSlowdown float64 `json:"worst_slowdown,omitempty"`

	trials, finished float64
}

// rankHarm lists the parts that were tried, the most harmful first.
func rankHarm(trials []*Result) (ranking []Harm) {
	positions := map[string]int{}
	for _, r := range trials {
		if r.Disturbance == nil {
			continue
		}
		for _, part := range r.Tried {
			if _, seen := positions[part]; !seen {
				positions[part] = len(ranking)
				ranking = append(ranking, Harm{Part: part})
			}
			ranking[positions[part]].add(r)
		}
	}
	slices.SortStableFunc(ranking, func(a, b Harm) int {
		return cmp.Or(cmp.Compare(b.Fatal, a.Fatal), cmp.Compare(b.MeanSlowdown, a.MeanSlowdown))
	})
	return ranking
}

func (h *Harm) add(r *Result) {
	h.trials++
	if r.Status == study.OK {
		h.finished++
		h.MeanSlowdown += (r.Slowdown - h.MeanSlowdown) / h.finished
		h.WorstSlowdown = max(h.WorstSlowdown, r.Slowdown)
	}
	h.Fatal = 1 - h.finished/h.trials
}
