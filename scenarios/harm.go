package scenarios

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"
)

// Slowdowns sums up all trials, of which those that failed take for ever and keep no work.
type Slowdowns struct {
	// A percentile is nil if too few trials finished to reach it.
	Median  *Estimate `json:"p50,omitempty"`
	P90     *Estimate `json:"p90,omitempty"`
	P99     *Estimate `json:"p99,omitempty"`
	Goodput Estimate  `json:"mean_goodput"`
}

func summariseSlowdowns(trials []*Result) *Slowdowns {
	if !slices.ContainsFunc(trials, func(r *Result) bool { return r.Disturbance != nil }) {
		return nil
	}
	slowdowns, goodputs := make([]float64, len(trials)), make([]float64, len(trials))
	for i, r := range trials {
		slowdowns[i] = math.Inf(1)
		if r.Status == OK && r.Disturbance != nil {
			slowdowns[i], goodputs[i] = r.Slowdown, r.Goodput
		}
	}
	slices.Sort(slowdowns)
	goodput := mean(goodputs)
	goodput.Low, goodput.High = max(goodput.Low, 0), min(goodput.High, 1)
	return &Slowdowns{percentile(slowdowns, 0.5), percentile(slowdowns, 0.9), percentile(slowdowns, 0.99), goodput}
}

// percentile estimates a quantile of sorted samples. The number of samples below it is binomial, which
// gives an interval between two of them; with too few, that ends at the extreme sample.
// It is nil if the quantile is infinite, and has no interval if that is.
func percentile(sorted []float64, share float64) *Estimate {
	n := float64(len(sorted))
	spread := distuv.UnitNormal.Quantile(upperTail) * math.Sqrt(n*share*(1-share))
	at := func(rank float64) float64 { return sorted[int(max(1, min(rank, n)))-1] }
	e := &Estimate{Value: at(math.Ceil(n * share)), Low: at(math.Floor(n*share - spread)), High: at(math.Ceil(n*share+spread) + 1)}
	if math.IsInf(e.Value, 1) {
		return nil
	}
	e.lone = len(sorted) == 1 || math.IsInf(e.High, 1)
	return e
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
		for i := 0; r.Disturbance != nil && i < len(r.Tried); i++ {
			position, seen := positions[r.Tried[i]]
			if !seen {
				position, positions[r.Tried[i]], ranking = len(ranking), len(ranking), append(ranking, Harm{Part: r.Tried[i]})
			}
			h := &ranking[position]
			if h.trials++; r.Status == OK {
				h.finished++
				h.MeanSlowdown, h.WorstSlowdown = h.MeanSlowdown+(r.Slowdown-h.MeanSlowdown)/h.finished, max(h.WorstSlowdown, r.Slowdown)
			}
			h.Fatal = 1 - h.finished/h.trials
		}
	}
	slices.SortStableFunc(ranking, func(a, b Harm) int {
		return cmp.Or(cmp.Compare(b.Fatal, a.Fatal), cmp.Compare(b.MeanSlowdown, a.MeanSlowdown))
	})
	return ranking
}
