package calibrate

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
)

// search finds a good guess near the priors, and then tries to leap from there to a better valley.
func (f *fit) search() guess {
	const leaps = 2
	g := f.settle(f.approach())
	for i := 0; i < leaps && !g.withinNoise(); i++ {
		leapt := f.leap(g)
		if leapt.objective > g.objective-evident/4. {
			return leapt
		}
		g = f.settle(leapt)
	}
	return g
}

// approach comes near the data. A machine far from its preset makes all residuals large, and so seem
// like noise beside the priors. So these are slackened at first, or for good if the machine is of another kind.
func (f *fit) approach() guess {
	const near, foreign, slack, iterations = 0.25, 2, 4, 5
	g := f.evaluate(f.priors())[0]
	if g.scale > foreign && f.isRichest {
		for i := range f.costs {
			f.costs[i].spread *= g.scale
		}
	}
	if g.scale > near {
		loose := *f
		loose.costs = slices.Clone(f.costs)
		for i := range loose.costs {
			loose.costs[i].spread *= slack
		}
		far := loose.descend(g, f.smooth(g), iterations)
		f.err = loose.err
		f.score(&far)
		g = best(g, far)
	}
	return f.descend(g, f.smooth(g), iterations)
}

// settle takes turns at the smooth costs and the others, until neither gains.
func (f *fit) settle(g guess) guess {
	const rounds, iterations = 5, 8
	for round := range rounds {
		scanned := g
		for i := range f.costs {
			scanned = best(scanned, f.trials(scanned, i)...)
		}
		if round > 0 && scanned.objective > g.objective-settled {
			break
		}
		g = f.descend(scanned, f.smooth(scanned), iterations)
	}
	return g
}

// trials are the guesses that differ from one in a cost's value.
func (f *fit) trials(g guess, i int) []guess {
	c := &f.costs[i]
	if c.trials == nil || c.unit == threshold && c.value == 0 || !f.mayGoOn() {
		return nil
	}
	var candidates [][]float64
	for _, value := range slices.Compact(slices.Sorted(slices.Values(append([]float64{c.value}, c.trials...)))) {
		if value != g.values[i] {
			candidates = append(candidates, with(g.values, i, value))
		}
	}
	return f.evaluate(candidates...)
}

// leap moves one threshold and lets the smooth costs follow, since they have adapted to its old value.
func (f *fit) leap(from guess) guess {
	const tried, iterations = 3, 2
	if !f.mayGoOn() || len(f.smooth(from)) == 0 {
		return from
	}
	g := from
	free := f.smooth(from)
	free = f.felt(from, free, f.slopes(from, free))
	for i, c := range f.costs {
		if c.unit != threshold {
			continue
		}
		rivals := f.trials(from, i)
		slices.SortStableFunc(rivals, func(a, b guess) int { return cmp.Compare(a.objective, b.objective) })
		// Values with no measured size between them are one trial.
		seen := []float64{from.misfit}
		for _, rival := range rivals {
			if len(seen) <= tried && !slices.Contains(seen, rival.misfit) {
				seen = append(seen, rival.misfit)
				g = best(g, f.descend(rival, free, iterations))
			}
		}
	}
	return g
}

// bestFit searches from the scenario's own costs and, if it lacks some, from ever richer models. A
// richer one must fit evidently better.
func bestFit(blank fit) (winner *fit, won guess) {
	bases := blank.bases()
	for i, base := range bases {
		f := blank
		f.meter.allowed = budget * 3 / 4
		f.isRichest = i+1 == len(bases)
		if !f.isRichest {
			f.meter.allowed = f.meter.spent + budget/8
		}
		f.start(base)
		g := f.search()
		if f.err != nil {
			return &f, g
		}
		if winner == nil || g.objective < won.objective-evident {
			winner = &f
			won = g
		}
		if won.withinNoise() {
			break
		}
	}
	return winner, won
}

// start lays settings over the scenario, and takes as priors the costs that some run may depend on.
func (f *fit) start(base scenarios.Swept) {
	bed, err := f.bed.With(base)
	f.err = cmp.Or(f.err, err)
	if f.err != nil {
		return
	}
	f.base = base
	spec := bed.Fabric.Spec
	spec.Link.Rate = bed.Site.FastestRate()
	f.costs = slices.DeleteFunc(costsOf(&spec), func(c cost) bool { return !f.reaches(c.scope) })
	// The links of `ideal` have a rate only because they need one.
	stated := f.bed.Given.Has(linkRate) || f.bed.Given.Has("fabric.preset") && f.bed.Fabric.Preset != "ideal"
	if i := f.find(linkRate); i >= 0 && stated {
		f.costs[i].most = f.costs[i].value
	}
}

func (f *fit) find(key string) int {
	return slices.IndexFunc(f.costs, func(c cost) bool { return c.key == key })
}

// wantsFasterLinks reports whether the line rate holds a guess back.
func (f *fit) wantsFasterLinks(g guess) bool {
	const faster = 1.15
	i := f.find(linkRate)
	if i < 0 || g.values[i] != f.costs[i].most {
		return false
	}
	unbound := f.evaluate(with(g.values, i, g.values[i]*faster))[0]
	return unbound.misfit < g.misfit-evident/2
}

func (f *fit) reaches(in scope) bool {
	return slices.ContainsFunc(f.suite.runs, func(r run) bool { return f.bed.scopeOf(&r.job)&in == in })
}
