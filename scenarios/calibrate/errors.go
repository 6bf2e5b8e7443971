package calibrate

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/topology/units"
)

func validationOf(results []Comparison, notes []string) Validation {
	v := Validation{Format: scenarios.Format, Notes: notes, Results: results}
	var all []float64
	byOperation := map[string][]float64{}
	bySize := map[units.Bytes][]float64{}
	for _, c := range results {
		all = append(all, c.Error)
		byOperation[c.Operation] = append(byOperation[c.Operation], c.Error)
		if c.Algorithm != "" { // A step of training has no algorithm, and no size.
			_, to := sizeClass(c.Size)
			bySize[to] = append(bySize[to], c.Error)
		}
	}
	v.Errors = summarise(all)
	for _, operation := range slices.Sorted(maps.Keys(byOperation)) {
		v.ByOperation = append(v.ByOperation, OperationErrors{operation, summarise(byOperation[operation])})
	}
	for _, to := range slices.Sorted(maps.Keys(bySize)) {
		from, _ := sizeClass(to - 1)
		v.BySize = append(v.BySize, SizeErrors{from, to, summarise(bySize[to])})
	}
	return v
}

// sizeClass cuts sizes at 256 B, 4 KiB, 64 KiB and so on.
func sizeClass(size units.Bytes) (from, to units.Bytes) {
	for to = 256; to <= size; to *= 16 {
		from = to
	}
	return from, to
}

func summarise(signed []float64) Errors {
	sizes := make([]float64, len(signed))
	for i, e := range signed {
		sizes[i] = math.Abs(e)
	}
	return Errors{Points: len(signed), Median: quantile(0.5, sizes), P90: quantile(0.9, sizes), Bias: quantile(0.5, signed)}
}

// quantile interpolates between the two nearest values, as spreadsheets do.
func quantile(share float64, values []float64) float64 {
	sorted := slices.Sorted(slices.Values(values))
	below, beyond := math.Modf(share * float64(len(sorted)-1))
	return sorted[int(below)]*(1-beyond) + sorted[min(int(below)+1, len(sorted)-1)]*beyond
}

// Worst lists at most count comparisons, the largest error first.
func (v *Validation) Worst(count int) []Comparison {
	worst := slices.Clone(v.Results)
	slices.SortStableFunc(worst, func(a, b Comparison) int { return cmp.Compare(math.Abs(b.Error), math.Abs(a.Error)) })
	return worst[:min(count, len(worst))]
}
