package calibrate

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

// slopes has a row for each residual and a column for each free cost.
func (f *fit) slopes(g guess, free []int) *mat.Dense {
	nudged := make([][]float64, len(free))
	for k, i := range free {
		nudged[k] = with(g.values, i, g.values[i]*math.Exp(nudge))
	}
	slopes := mat.NewDense(len(g.residuals), len(free), nil)
	for k, moved := range f.evaluate(nudged...) {
		floats.Sub(moved.residuals, g.residuals)
		floats.Scale(1/nudge, moved.residuals)
		slopes.SetCol(k, moved.residuals)
	}
	return slopes
}

// descend improves the free costs by Levenberg and Marquardt's method.
func (f *fit) descend(g guess, free []int, iterations int) guess {
	for ; iterations > 0 && len(free) > 0 && f.mayGoOn(); iterations-- {
		slopes := f.slopes(g, free)
		before := g.objective
		for _, damping := range []float64{0, 3, 30, 300} {
			g = best(g, f.evaluate(f.step(g, free, slopes, damping))...)
			if g.objective < before {
				break
			}
		}
		if before-g.objective < settled {
			break
		}
		free = f.felt(g, free, slopes)
	}
	return g
}

// felt drops the costs that nothing depends on, and that their prior does not pull.
func (f *fit) felt(g guess, free []int, slopes *mat.Dense) (felt []int) {
	for k, i := range free {
		if mat.Norm(slopes.ColView(k), 1) > 0 || f.departure(&g, i) != 0 {
			felt = append(felt, i)
		}
	}
	return felt
}

// step minimises the objective for residuals that are linear in the free costs, by reweighted least squares.
func (f *fit) step(g guess, free []int, slopes *mat.Dense, damping float64) []float64 {
	const reweightings, farthest, immovable = 12, 1.5, 1e12
	move := mat.NewVecDense(len(free), nil)
	r := mat.NewVecDense(len(g.residuals), nil)
	held := make([]bool, len(free))
	for range reweightings {
		r.MulVec(slopes, move)
		curvature := mat.NewSymDense(len(free), nil)
		downhill := mat.NewVecDense(len(free), nil)
		for row, residual := range g.residuals {
			weight := trust / g.scale / math.Hypot(residual+r.AtVec(row), noise)
			curvature.SymRankOne(curvature, weight, slopes.RowView(row))
			downhill.AddScaledVec(downhill, -weight*residual, slopes.RowView(row))
		}
		for k, i := range free {
			spread := f.costs[i].spread
			z := f.departure(&g, i)
			weight := 4 / (3 + math.Pow(z+move.AtVec(k)/spread, 2))
			curvature.SetSym(k, k, curvature.At(k, k)+weight/(spread*spread)+damping)
			downhill.SetVec(k, downhill.AtVec(k)-weight*z/spread)
			// The others must not count on a cost that cannot rise.
			held[k] = held[k] || g.values[i] == f.costs[i].most && move.AtVec(k) > 0
			if held[k] {
				curvature.SetSym(k, k, immovable)
			}
		}
		var factors mat.Cholesky
		if !factors.Factorize(curvature) || factors.SolveVecTo(move, downhill) != nil {
			return g.values
		}
	}
	values := slices.Clone(g.values)
	shrink := min(1, farthest/mat.Norm(move, math.Inf(1)))
	for k, i := range free {
		if change := shrink * move.AtVec(k); change != 0 && !held[k] {
			values[i] = f.costs[i].bounded(values[i] * math.Exp(change))
		}
	}
	return values
}
