package calibrate

import (
	"context"
	"math"
	"slices"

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
	if f.err != nil {
		return guesses
	}
	for i := range guesses {
		f.meter.spend(outcomes[i])
		guesses[i].residuals = f.suite.residuals(outcomes[i])
		f.score(&guesses[i])
	}
	return guesses
}

func (f *fit) score(g *guess) {
	n := float64(len(g.residuals))
	sum := 0.0
	for _, r := range g.residuals {
		sum += math.Hypot(r, noise)
	}
	g.scale = sum / n
	g.misfit = trust * n * math.Log(sum/n)
	g.objective = g.misfit
	for i, c := range f.costs {
		if c.value == 0 && g.values[i] != 0 {
			g.objective += turningOn
		} else {
			z := f.departure(g, i)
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
