package calibrate

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// A fit minimises, over the logarithms of the costs,
//
//	trust n log(mean sqrt(r² + noise²)) + Σ 2 log(1 + z²/3)
//
// where r is the logarithm of a simulated over a measured time, and z that of a cost over its prior, in
// spreads. The first term is the likelihood of Laplace errors of unknown scale, which a few wild points
// do not sway. The second is Student's t, which lets clear data move a cost far.
const (
	// trust is below one because the errors of neighbouring sizes are not independent.
	trust = 0.5
	// noise is how well a benchmark repeats.
	noise = 0.01
	// turningOn is the penalty for a ceiling that the prior does not have.
	turningOn = 2
	// nudge is the step of a finite difference. It is wide, since times have kinks.
	nudge = 0.03
	// settled is a gain too small to go on for.
	settled = 0.02
)

// fit searches for costs. Its first error ends the search: from then on, nothing is better.
type fit struct {
	ctx   context.Context
	suite *suite
	bed   *testbed
	// base is laid over the bed's document, to give the priors.
	base scenarios.Swept
	// isRichest is set if no base has more costs.
	isRichest bool
	costs     []cost
	meter     *meter
	err       error
}

// guess is a value for each cost, and how good they are.
type guess struct {
	values    []float64
	residuals []float64
	// scale is the mean size of the residuals.
	scale, misfit, objective float64
}

// withinNoise reports whether the residuals leave nothing to explain.
func (g *guess) withinNoise() bool { return g.scale < 1.2*noise }

// meter rations the work of a calibration.
type meter struct {
	spent, allowed int64
	progress       func(more, total int)
}

func (m *meter) spend(outcomes []outcome) {
	const steps = 100
	done := func() int { return int(min(steps*m.spent/budget, steps)) }
	before := done()
	for _, o := range outcomes {
		m.spent += o.work
	}
	if m.progress != nil {
		m.progress(done()-before, steps)
	}
}

func (f *fit) mayGoOn() bool { return f.err == nil && f.meter.spent < f.meter.allowed }

// settings are those that turn the bed's document into a guess.
func (f *fit) settings(values []float64) scenarios.Swept {
	changes := slices.Clone(f.base)
	for i, c := range f.costs {
		if values[i] != c.value {
			changes = append(changes, spec.Setting{Key: c.key, Value: c.text(values[i])})
		}
	}
	return changes
}

func (f *fit) priors() []float64 {
	values := make([]float64, len(f.costs))
	for i, c := range f.costs {
		values[i] = c.value
	}
	return values
}

func (f *fit) evaluate(candidates ...[]float64) []guess {
	guesses := make([]guess, len(candidates))
	beds := make([]*testbed, len(candidates))
	for i, values := range candidates {
		guesses[i] = guess{values: values, residuals: make([]float64, len(f.suite.subjects)), scale: 1, objective: math.Inf(1)}
		if f.err == nil {
			beds[i], f.err = f.bed.With(f.settings(values))
		}
	}
	var outcomes [][]outcome
	if f.err == nil {
		outcomes, f.err = f.suite.simulate(f.ctx, nil, beds...)
	}
	for i := 0; i < len(guesses) && f.err == nil; i++ {
		f.meter.spend(outcomes[i])
		guesses[i].residuals = f.suite.residuals(outcomes[i])
		f.score(&guesses[i])
	}
	return guesses
}

func (f *fit) score(g *guess) {
	n, sum := float64(len(g.residuals)), 0.0
	for _, r := range g.residuals {
		sum += math.Hypot(r, noise)
	}
	g.scale = sum / n
	g.misfit = trust * n * math.Log(sum/n)
	g.objective = g.misfit
	for i, c := range f.costs {
		if z := f.departure(g, i); c.value == 0 && g.values[i] != 0 {
			g.objective += turningOn
		} else {
			g.objective += 2 * math.Log1p(z*z/3)
		}
	}
}

// departure is how many spreads a cost lies from its prior, if it has one.
func (f *fit) departure(g *guess, i int) float64 {
	if f.costs[i].value == 0 {
		return 0
	}
	return math.Log(g.values[i]/f.costs[i].value) / f.costs[i].spread
}

func with(values []float64, i int, value float64) []float64 {
	values = slices.Clone(values)
	values[i] = value
	return values
}

func best(g guess, rivals ...guess) guess {
	for _, rival := range rivals {
		if rival.objective < g.objective {
			g = rival
		}
	}
	return g
}

// smooth lists the costs that are on, and have a slope.
func (f *fit) smooth(g guess) (free []int) {
	for i, c := range f.costs {
		if c.unit != threshold && g.values[i] != 0 {
			free = append(free, i)
		}
	}
	return free
}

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
		slopes, before := f.slopes(g, free), g.objective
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
			spread, z := f.costs[i].spread, f.departure(&g, i)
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
