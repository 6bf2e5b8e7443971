package run

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/failure"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Watched is one result, simulated again and recorded.
type Watched struct {
	// Recording is nil if the job never started. Of a job whose iterations were not all simulated
	// together, it shows the last that a failure struck, or else the first.
	*sim.Recording
	Site *sites.Site
	// Hosts gives each rank's host.
	Hosts []topology.HostID
	// Length is the time that the recording covers, and Iterations the number of them.
	Length     units.Time
	Iterations int
	// Health is the site's, with all that was down at any time in the recording.
	Health *topology.Health
	// Events are the failures and the responses to them, in order.
	Events []sim.Event
	struck bool
}

// Watch records one of the results that [Run] gave for the document. Runs are repeatable, so a study
// need not record all its cases to show one.
func Watch(ctx context.Context, d *spec.Document, options study.Options, result *Result) (*Watched, error) {
	p, site, err := study.Revisit(d, options, result.Sweep, result.Number)
	if err != nil {
		return nil, err
	}
	l, err := workload.LineUp(p)
	if err != nil {
		return nil, err
	}
	if result.Case >= len(l.Cases) {
		return nil, fmt.Errorf("the scenario has no case %d", result.Case)
	}
	r := &Runner{Lineup: l, watched: &Watched{Site: site, Health: site.Health}}
	_, err = r.Answer(ctx, site, result.Case)
	return r.watched, err
}

// simulateOnce is [sim.Run], recorded if the run is watched and this part of it is worth seeing.
func (r *Runner) simulateOnce(ctx context.Context, config sim.Config) (sim.Result, error) {
	// One iteration that nothing disturbs needs no laps, and may have a million ranks.
	config.Laps = max(r.Point.Job.Iterations, config.Job.Iterations) > 1 || config.Job.Schedule.Graph != nil || r.Point.IsDisturbed()
	w := r.watched
	if w == nil {
		return sim.Run(ctx, config)
	}
	config.Record = true
	outcome, err := sim.Run(ctx, config)
	if err != nil {
		return outcome, err
	}
	faults := begunBy(config.Faults, outcome.Time)
	struck := slices.ContainsFunc(faults, func(f sim.Fault) bool { return f.At >= 0 || !config.Job.Resumed })
	// A steady state among faults shows no more than the change that led to it.
	struck = struck && (!config.Faults.Still || !w.struck)
	if struck || !w.struck && config.Job.Iterations > w.Iterations {
		w.struck = struck
		w.keep(config.Job, outcome, faults)
	}
	return outcome, nil
}

// begunBy lists the first of the faults that begin by a time.
func begunBy(faults *sim.Faults, end units.Time) (list []sim.Fault) {
	if faults == nil {
		return nil
	}
	for len(list) < sim.MaxEvents {
		fault, exists := faults.At(len(list))
		if !exists || fault.At > end {
			break
		}
		list = append(list, fault)
	}
	return list
}

func (w *Watched) keep(job sim.Job, outcome sim.Result, faults []sim.Fault) {
	w.Recording = outcome.Recording
	w.Hosts = slices.Clone(job.Hosts)
	w.Length = outcome.Time
	w.Iterations = max(job.Iterations, 1)
	w.Health = w.Site.Health.Clone()
	w.Events = nil
	for _, f := range faults {
		if f.At > w.Length || f.Until <= 0 {
			continue
		}
		f.Apply(w.Health)
		name, effect := failure.NameParts(w.Site.Cluster, &f), " fails"
		if !f.Outage() {
			effect = " slows down"
		}
		w.Events = append(w.Events, sim.Event{At: max(f.At, 0), What: name + effect})
		if f.Until < w.Length {
			w.Events = append(w.Events, sim.Event{At: f.Until, What: name + " is back to normal"})
		}
	}
	w.Events = append(w.Events, outcome.Events...)
	slices.SortStableFunc(w.Events, func(a, b sim.Event) int { return cmp.Compare(a.At, b.At) })
}
