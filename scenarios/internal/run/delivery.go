package run

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/stats"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Delivery says who got the data of a broadcast, and when. Of several iterations, it describes the last that was begun.
type Delivery struct {
	// Coverage is the share of the live ranks that hold the data, roots included.
	Coverage float64 `json:"coverage"`
	// Delivered is when the last of those got it.
	Delivered units.Seconds `json:"delivered_s"`
	// The percentiles are over the live ranks other than roots. One is nil if too few got the data to reach it.
	P50 *units.Seconds `json:"delivery_p50_s,omitempty"`
	P90 *units.Seconds `json:"delivery_p90_s,omitempty"`
	P99 *units.Seconds `json:"delivery_p99_s,omitempty"`
}

// deliveryOf takes each rank's time, which is Never for one that got nothing. Fates is nil if all live.
func deliveryOf(receipts []units.Seconds, roots []schedule.Rank, fates []sim.Fate) *Delivery {
	isRoot := make([]bool, len(receipts))
	for _, root := range roots {
		isRoot[root] = true
	}
	d := new(Delivery)
	var live, reached int
	times := make([]float64, 0, len(receipts))
	for rank, at := range receipts {
		if fates != nil && fates[rank] == sim.Died {
			continue
		}
		live++
		if isRoot[rank] {
			reached++
			continue
		}
		times = append(times, float64(at))
		if at < recovery.Never {
			reached++
			d.Delivered = max(d.Delivered, at)
		}
	}
	d.Coverage = float64(reached) / float64(max(live, 1))
	slices.Sort(times)
	percentile := func(share float64) *units.Seconds {
		if len(times) == 0 || math.IsInf(units.Quantile(share, times, nil), 1) {
			return nil
		}
		return new(units.Seconds(units.Quantile(share, times, nil)))
	}
	d.P50, d.P90, d.P99 = percentile(0.5), percentile(0.9), percentile(0.99)
	return d
}

// receiptsOf shifts the receipts of a curve's longest run, so that they fall in the job's last iteration.
func receiptsOf(curve *steady.Curve) []units.Seconds {
	later := curve.Time - units.SecondsOf(curve.Longer.Time)
	receipts := make([]units.Seconds, len(curve.Longer.Receipts.At))
	for rank, at := range curve.Longer.Receipts.At {
		receipts[rank] = units.SecondsOf(at) + later
	}
	return receipts
}

func meanCoverage(trials []*Result) *stats.Estimate {
	coverages := make([]float64, len(trials))
	for i, r := range trials {
		if r.Delivery == nil {
			return nil
		}
		coverages[i] = r.Coverage
	}
	return new(stats.MeanShare(coverages))
}
