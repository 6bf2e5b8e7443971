package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/mat"
)

const (
	// narrowing is the share of its spread within which the data must place a cost to determine it.
	narrowing = 0.5
	// evident is a change in the objective that chance does not explain.
	evident = 2
)

// determine puts the costs that the data leave open back at their priors, and fits the others again. It
// returns, by cost, the standard deviation of the logarithm of those that are determined: zero for a threshold.
func (f *fit) determine(full guess) (guess, map[int]float64) {
	const iterations = 6
	smooth := f.smooth(full)
	precision := f.precision(full, smooth)
	var kept []int // indices into smooth
	for k, i := range smooth {
		if deviations(precision, append(kept, k))[len(kept)] < narrowing*f.costs[i].spread {
			kept = append(kept, k)
		}
	}
	for {
		values := slices.Clone(full.values)
		free := []int{}
		farthest := -1
		for k, i := range smooth {
			if slices.Contains(kept, k) {
				free = append(free, i)
				continue
			}
			values[i] = f.costs[i].value
			isFarthest := farthest < 0 || f.moved(&full, i) > f.moved(&full, smooth[farthest])
			if values[i] != full.values[i] && isFarthest {
				farthest = k
			}
		}
		g := f.descend(f.evaluate(values)[0], free, iterations)
		if farthest >= 0 && g.objective > full.objective+evident && f.err == nil {
			kept = append(kept, farthest) // The data need it, though its slope does not show that.
			continue
		}
		determined := f.determinedThresholds(g)
		for n, deviation := range deviations(precision, kept) {
			determined[smooth[kept[n]]] = deviation
		}
		return g, determined
	}
}

func (f *fit) moved(g *guess, i int) float64 {
	if f.costs[i].value == 0 {
		return math.Inf(1)
	}
	return math.Abs(f.departure(g, i))
}

// precision is the inverse of the covariance of the free costs' logarithms.
func (f *fit) precision(g guess, free []int) *mat.SymDense {
	precision := new(mat.SymDense)
	if len(free) == 0 {
		return precision
	}
	precision.SymOuterK(trust/(g.scale*g.scale), f.slopes(g, free).T())
	for k, i := range free {
		precision.SetSym(k, k, precision.At(k, k)+math.Pow(f.costs[i].spread, -2))
	}
	return precision
}

// deviations are those of a subset of the costs, while the rest are held still.
func deviations(precision *mat.SymDense, subset []int) []float64 {
	result := slices.Repeat([]float64{math.MaxFloat32}, len(subset))
	if len(subset) == 0 {
		return result
	}
	var own, covariance mat.SymDense
	var factors mat.Cholesky
	own.SubsetSym(precision, subset)
	if factors.Factorize(&own) && factors.InverseTo(&covariance) == nil {
		for k := range result {
			result[k] = math.Sqrt(covariance.At(k, k))
		}
	}
	return result
}

// determinedThresholds are those that the data moved, or hold within a factor of four either way.
func (f *fit) determinedThresholds(g guess) map[int]float64 {
	const factor = 4
	determined := map[int]float64{}
	for i, c := range f.costs {
		if c.unit != threshold || c.value == 0 {
			continue
		}
		if g.values[i] == c.value {
			sides := f.evaluate(with(g.values, i, math.Ceil(c.value/factor)), with(g.values, i, c.value*factor))
			if min(sides[0].misfit, sides[1].misfit) < g.misfit+evident/2 {
				continue
			}
		}
		determined[i] = 0
	}
	return determined
}
