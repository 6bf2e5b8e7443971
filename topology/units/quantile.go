package units

import "gonum.org/v1/gonum/stat"

// Quantile is the least of the sorted samples that a share of them do not exceed. Weights may be nil.
func Quantile(share float64, sorted, weights []float64) float64 {
	const rounding = 1e-14 // 7% of 100 samples is 7, and not a little over.
	return stat.Quantile(max(0, share-rounding), stat.Empirical, sorted, weights)
}
