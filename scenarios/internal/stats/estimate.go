// Package stats estimates figures from random trials.
package stats

import (
	"encoding/json"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"

	"github.com/fabricsim/fabricsim/topology/units"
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

// Proportion estimates a probability, with Wilson's interval, which holds near 0 and 1 too.
func Proportion(hits, trials int) Estimate {
	z := distuv.UnitNormal.Quantile(upperTail)
	n := float64(max(trials, 1))
	p := float64(hits) / n
	centre := (p + z*z/(2*n)) / (1 + z*z/n)
	spread := z * math.Sqrt(p*(1-p)/n+z*z/(4*n*n)) / (1 + z*z/n)
	return Estimate{Value: p, Low: max(0, min(p, centre-spread)), High: min(1, max(p, centre+spread))}
}

// Mean estimates an expectation, with Student's interval.
func Mean(samples []float64) Estimate {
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

// MeanShare is Mean for samples from 0 to 1.
func MeanShare(samples []float64) Estimate {
	e := Mean(samples)
	e.Low = max(e.Low, 0)
	e.High = min(e.High, 1)
	return e
}

// Percentile estimates a quantile of sorted samples. The number of samples below it is binomial, which
// gives an interval between two of them; with too few, that ends at the extreme sample.
// It is nil if the quantile is infinite, and has no interval if the interval's upper end is.
func Percentile(sorted []float64, share float64) *Estimate {
	n := float64(len(sorted))
	spread := distuv.UnitNormal.Quantile(upperTail) * math.Sqrt(n*share*(1-share))
	ranked := func(rank float64) float64 { return sorted[int(max(1, min(rank, n)))-1] }
	e := &Estimate{
		Value: units.Quantile(share, sorted, nil),
		Low:   ranked(math.Floor(n*share - spread)),
		High:  ranked(math.Ceil(n*share+spread) + 1),
	}
	if math.IsInf(e.Value, 1) {
		return nil
	}
	e.lone = len(sorted) == 1 || math.IsInf(e.High, 1)
	return e
}
