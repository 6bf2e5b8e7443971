package scenarios

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Watched is one result, simulated again and recorded.
type Watched struct {
	// Recording is nil if the job never started. Of a job whose iterations were not all simulated
	// together, it shows the last that a failure struck, or else the first.
	*sim.Recording
	Site *Site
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

// revisit returns to a point and a trial of a document that has been answered.
func revisit(d *Document, options Options, swept Swept, trial int) (*study, *point, *Site, error) {
	options.Progress = nil
	s, err := newStudy(d, options)
	if err != nil {
		return nil, nil, nil, err
	}
	wanted := swept.String()
	index := slices.IndexFunc(s.points, func(p *point) bool { return p.swept.String() == wanted })
	if index < 0 {
		return nil, nil, nil, fmt.Errorf("the scenario has no point %q", wanted)
	}
	site, err := s.site(s.points[index], trial)
	return s, s.points[index], site, err
}

// SiteAt is the fabric that a result of the document met, at its point of the sweep and in its trial.
func SiteAt(d *Document, options Options, swept Swept, trial int) (*Site, error) {
	_, _, site, err := revisit(d, options, swept, trial)
	return site, err
}

// Watch records one of the results that [Run] gave for the document. Runs are repeatable, so a study
// need not record all its cases to show one.
func Watch(ctx context.Context, d *Document, options Options, result *Result) (*Watched, error) {
	s, p, site, err := revisit(d, options, result.Sweep, result.Number)
	if err != nil {
		return nil, err
	}
	r, err := s.runsAt(p)
	if err != nil {
		return nil, err
	}
	if result.Case >= len(r.cases) {
		return nil, fmt.Errorf("the scenario has no case %d", result.Case)
	}
	r.watched = &Watched{Site: site, Health: site.Health}
	_, err = r.answer(ctx, site, result.Case)
	return r.watched, err
}

// simulateOnce is [sim.Run], recorded if the run is watched and this part of it is worth seeing.
func (r *runs) simulateOnce(ctx context.Context, config sim.Config) (sim.Result, error) {
	// One iteration that nothing disturbs needs no laps, and may have a million ranks.
	config.Laps = r.point.Job.Iterations > 1 || r.point.isDisturbed()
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
	w.Recording, w.Hosts, w.Length, w.Iterations = outcome.Recording, slices.Clone(job.Hosts), outcome.Time, max(job.Iterations, 1)
	w.Health, w.Events = w.Site.Health.Clone(), nil
	for _, f := range faults {
		if f.At > w.Length || f.Until <= 0 {
			continue
		}
		f.Apply(w.Health)
		name, effect := w.Site.name(casualties{f.Hosts, f.Nodes, f.Links}), " fails"
		if !f.Outage() {
			effect = " slows down"
		}
		if w.Events = append(w.Events, sim.Event{At: max(f.At, 0), What: name + effect}); f.Until < w.Length {
			w.Events = append(w.Events, sim.Event{At: f.Until, What: name + " is back to normal"})
		}
	}
	w.Events = append(w.Events, outcome.Events...)
	slices.SortStableFunc(w.Events, func(a, b sim.Event) int { return cmp.Compare(a.At, b.At) })
}

// WatchedPlan is one multicast result, planned again with its steps.
type WatchedPlan struct {
	Planned
	Site *Site
	// Routes holds, for each step, the channels of each multicast. Table multicast has one step.
	Routes [][][]topology.Channel
}

// WatchPlan lays out one of the results that [PlanMulticasts] gave for the document.
func WatchPlan(ctx context.Context, d *Document, options Options, result *Planned) (*WatchedPlan, error) {
	options.Plans = true
	s, p, site, err := revisit(d, options, result.Sweep, result.Number)
	if err != nil {
		return nil, err
	}
	s.keepsRoutes = true
	q, err := s.posePlans(p)
	if err != nil {
		return nil, err
	}
	if result.Case >= q.cases {
		return nil, fmt.Errorf("the scenario has no case %d", result.Case)
	}
	planned, err := q.answer(ctx, site, result.Case)
	return &WatchedPlan{planned, site, planned.routes}, err
}

func treeRoutes(plan tables.Plan) [][][]topology.Channel {
	var step [][]topology.Channel
	for _, tree := range plan.Trees {
		step = append(step, tree.Channels)
	}
	return [][][]topology.Channel{step}
}
