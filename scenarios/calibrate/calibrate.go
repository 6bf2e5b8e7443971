package calibrate

import (
	"context"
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
		Validation: validationOf(p.after, slices.Concat(log.Notes, p.fileNotes, bed.Notes(), p.fitNotes)),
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
	// In the answer, the scenario's own notes stand between these.
	fileNotes, fitNotes []string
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
	small, err := all.smallestBed(ctx, bed, scenarios.Options{Catalog: options.Catalog, Trial: options.Trial})
	if err != nil {
		return err
	}
	sample, notes, err := all.sample(ctx, small, before[0])
	if err != nil {
		return err
	}
	f, g := bestFit(fit{ctx: ctx, suite: sample, bed: small, meter: &meter{progress: options.Progress}})
	added := f.base
	f, g = f.tryBarrier(g)
	if len(f.base) > len(added) {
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
	p.before = all.compare(before[0])
	p.after = all.compare(after[0])
	p.fileNotes = all.notes
	p.fitNotes = notes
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

func fittedDocument(d *scenarios.Document, changes scenarios.Swept) (*scenarios.Document, error) {
	fitted, err := d.Standalone()
	if err != nil {
		return nil, err
	}
	if !d.NamesOperation() {
		changes = append(changes, spec.Setting{Key: "job.operation", Value: "pingpong"})
	}
	for _, change := range changes {
		if err := fitted.Set(change.Key, change.Text()); err != nil {
			return nil, err
		}
	}
	return fitted, nil
}
