package calibrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Limits on the work of a fit, in the units of workOf.
const (
	budget = 40_000_000
	// allowance is for simulating all points once. A search does that several hundred times.
	allowance = budget / 300
)

// Calibration is a fit. Its errors are on the points that it was fitted to, so they are no test of it.
type Calibration struct {
	Validation
	// Before is the errors of the scenario as it was given.
	Before Errors `json:"before"`
	// Costs are those that the measured jobs may depend on.
	Costs []Cost `json:"costs"`
	// Undetermined names those of them that the data could not determine.
	Undetermined []string `json:"undetermined"`
	// Fitted is the scenario with the costs, which works from any folder.
	Fitted *scenarios.Document `json:"-"`
}

// Cost is a key of the scenario, before and after a fit.
type Cost struct {
	Key   string `json:"key"`
	Prior string `json:"prior"`
	Value string `json:"value"`
	// Determined is false if the data say too little of the cost, which then stays at its prior.
	Determined bool `json:"determined"`
	// Uncertainty is one standard deviation, as a fraction of the value. A threshold has none.
	Uncertainty float64 `json:"uncertainty,omitempty"`
}

// Calibrate fits the costs of a scenario's fabric to measurements. The scenario's own are the priors.
// The answer does not depend on the number of workers.
func Calibrate(ctx context.Context, d *scenarios.Document, log measure.Log, options scenarios.Options) (Calibration, error) {
	bed, log, err := prepare(d, log, options)
	if err != nil {
		return Calibration{}, err
	}
	var p progress
	if len(log.Points) > 0 {
		if err := p.fitNetwork(ctx, bed, log.Points, options); err != nil {
			return Calibration{}, err
		}
	}
	if len(log.Steps) > 0 {
		if err := p.fitSteps(ctx, bed, log.Steps, options.Workers); err != nil {
			return Calibration{}, err
		}
	}
	c := Calibration{
		Validation: validationOf(p.after, slices.Concat(log.Notes, p.early, bed.Notes(), p.late)),
		Before:     validationOf(p.before, nil).Errors, Costs: p.costs, Undetermined: []string{},
	}
	for _, cost := range c.Costs {
		if !cost.Determined {
			c.Undetermined = append(c.Undetermined, cost.Key)
		}
	}
	c.Fitted, err = fittedDocument(d, p.changes)
	return c, err
}

// progress is what has been fitted so far.
type progress struct {
	before, after []Comparison
	changes       scenarios.Swept
	costs         []Cost
	// The notes go before and after those of the scenario.
	early, late []string
}

func (p *progress) fitNetwork(ctx context.Context, bed *testbed, points []measure.Point, options scenarios.Options) error {
	all, err := suiteOf(bed, points, options.Workers)
	if err != nil {
		return err
	}
	before, err := all.simulate(ctx, nil, bed)
	if err != nil {
		return err
	}
	sample, notes, err := all.sample(ctx, bed, before[0])
	if err != nil {
		return err
	}
	f, g := bestFit(fit{ctx: ctx, suite: sample, bed: bed, meter: &meter{progress: options.Progress}})
	added := f.base
	if f, g = f.tryBarrier(g); len(f.base) > len(added) {
		notes = append(notes, "the times fit evidently better if each rank's clock started as it left a barrier, so "+barrierKey+" is set")
	}
	f.meter.allowed = max(budget, f.meter.spent+budget/8)
	g, determined := f.determine(g)
	if f.wantsFasterLinks(g) {
		notes = append(notes, "some transfers were faster than "+linkRate+" allows, and a fit never raises it; check that, and fabric.rails")
	}
	if f.err != nil {
		return f.err
	}
	p.changes = f.settings(g.values)
	fitted, err := bed.With(p.changes)
	if err != nil {
		return err
	}
	after, err := all.simulate(ctx, nil, fitted)
	if err != nil {
		return err
	}
	if len(added) > 0 {
		notes = append(notes, "the scenario lacks costs that the data need, so these were added as priors: "+added.String())
	}
	p.before, p.after = all.compare(before[0]), all.compare(after[0])
	p.early, p.late = all.notes, notes
	for i, cost := range f.costs {
		deviation, known := determined[i]
		p.costs = append(p.costs, Cost{cost.key, cost.text(cost.value), cost.text(g.values[i]), known, math.Expm1(min(deviation, cost.spread))})
	}
	return nil
}

// fitSteps fits the compute, on the network as it has been fitted.
func (p *progress) fitSteps(ctx context.Context, bed *testbed, steps []measure.Step, workers int) error {
	f, err := fitCompute(ctx, bed, p.changes, steps, workers)
	p.before = append(p.before, comparisonsOf(f.before)...)
	p.after = append(p.after, comparisonsOf(f.after)...)
	p.changes = append(p.changes, f.changes...)
	p.costs = append(p.costs, f.costs...)
	return err
}

// sample picks the points to fit to.
func (s *suite) sample(ctx context.Context, bed *testbed, outcomes []outcome) (_ *suite, notes []string, err error) {
	usable := *s
	if usable.useStreams() {
		again, err := usable.simulate(ctx, nil, bed)
		if err != nil {
			return nil, nil, err
		}
		outcomes = again[0]
	}
	usable.subjects = slices.DeleteFunc(slices.Clone(s.subjects), func(s subject) bool { return s.Library == measure.Management })
	if len(usable.subjects) == 0 {
		return nil, nil, blame(s.subjects[0].Point, errors.New("ibping does not time the path that data takes; measure with ib_send_lat or osu_latency"))
	}
	points := usable.thinned(outcomes, allowance)
	if len(points) < len(usable.subjects) {
		notes = append(notes, fmt.Sprintf("to save time, the fit used %d of the %d points; the errors are over all", len(points), len(usable.subjects)))
	}
	sample, err := newSuite(bed, points, s.workers)
	if err == nil {
		sample.useStreams()
	}
	return sample, notes, err
}

// useStreams spares a search the slices of NCCL's pipelines, and reports whether any run has GPU buffers.
func (s *suite) useStreams() (onGPUs bool) {
	s.runs = slices.Clone(s.runs)
	for i := range s.runs {
		job := &s.runs[i].job
		job.Streams = cmp.Or(job.Streams, spec.Always)
		onGPUs = onGPUs || job.Buffers == spec.OnGPU
	}
	return onGPUs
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
			winner, won = &f, g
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
	if f.err = cmp.Or(f.err, err); f.err != nil {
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
	return i >= 0 && g.values[i] == f.costs[i].most && f.evaluate(with(g.values, i, g.values[i]*faster))[0].misfit < g.misfit-evident/2
}

func (f *fit) reaches(in scope) bool {
	return slices.ContainsFunc(f.suite.runs, func(r run) bool { return f.bed.scopeOf(&r.job)&in == in })
}

func fittedDocument(d *scenarios.Document, changes scenarios.Swept) (*scenarios.Document, error) {
	fitted, err := d.Standalone()
	if !d.NamesOperation() {
		changes = append(changes, spec.Setting{Key: "job.operation", Value: "pingpong"})
	}
	for i := 0; i < len(changes) && err == nil; i++ {
		err = fitted.Set(changes[i].Key, changes[i].Text())
	}
	return fitted, err
}
