package scenarios

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
)

// Run answers how long each case of a scenario takes, and why. An error in the scenario is an
// [*InputError]. With any other error, the answer holds the cases that were finished.
func Run(ctx context.Context, d *Document, options Options) (Answer[Result], error) {
	return ask(ctx, d, options, (*study).poseRun)
}

// runs is the cases of one point.
type runs struct {
	*study
	point      *point
	cases      []workload
	background []*workload
	engine     Engine
	// keepsCalls has each result remember what was run.
	keepsCalls bool
	// undisturbed holds, by case, what the trials of an exhaustive study share.
	undisturbed sync.Map
	// watched, if not nil, takes the recording of the run.
	watched *Watched
}

func (s *study) poseRun(p *point) (question[Result], error) {
	r, err := s.runsAt(p)
	if err != nil {
		return question[Result]{}, err
	}
	return question[Result]{cases: len(r.cases), answer: r.answer}, nil
}

func (s *study) runsAt(p *point) (r *runs, err error) {
	r = &runs{study: s, point: p}
	if r.engine, err = find("engine", p.Engine, s.Catalog.Engines, func(e Engine) string { return e.Name }); err != nil {
		return nil, &settings.KeyError{Key: "engine", Err: err}
	}
	for key, job := range p.jobs {
		list, err := s.workloads(p, key, job)
		switch {
		case err != nil:
			return nil, err
		case r.cases == nil:
			r.cases = list
		case len(list) > 1:
			return nil, settings.Errorf(key, "a background job takes one operation, algorithm, size and rank count; sweep tries several")
		default:
			r.background = append(r.background, &list[0])
		}
		s.notes.aboutJob(p, list)
	}
	s.notes.aboutRun(r)
	if err := cmp.Or(r.checkEngine(), r.checkRecovery()); err != nil {
		return nil, err
	}
	return r, r.rehearse()
}

// rehearse finds faults of placement before any time is spent on running.
func (r *runs) rehearse() error {
	site, err := r.site(r.point, r.trial(0))
	// A lone case finds its own faults as soon.
	for i := 0; err == nil && i < len(r.cases) && len(r.cases)*len(r.points) > 1; i++ {
		if w, before := &r.cases[i], &r.cases[max(i-1, 0)]; i == 0 || w.ranks != before.ranks || w.algorithm.Operation != before.algorithm.Operation {
			if _, err = stage(site, append([]*workload{w}, r.background...)); r.point.killed(err) {
				err = nil
			}
		}
	}
	return err
}

// killed tells a job that a trial's random failures left no room for from one that never had any.
func (p *point) killed(err error) bool { return p.random && errors.Is(err, errNoRoom) }

// contestOf is the same for the cases of one call that differ only in algorithm or planner.
func (p *point) contestOf(w *workload) string {
	return fmt.Sprint(p.contest, w.ingredient, w.algorithm.Operation.Name, w.ranks, " ", w.size)
}

func (r *runs) answer(ctx context.Context, site *Site, index int) (Result, error) {
	w := &r.cases[index]
	result := Result{
		Operation: w.algorithm.Operation.Name, Algorithm: w.algorithm.Name, Planner: w.planner, Ranks: w.ranks, Size: w.size, Weight: w.weight,
		Trial: site.Trial, Sweep: r.point.swept, Case: index, contest: r.point.contestOf(w),
	}
	config, jobs, err := r.configure(ctx, site, w)
	switch {
	case r.point.killed(err):
		result.Status, result.Reason = Failed, err.Error()
		result.Ranks = cmp.Or(w.ranks, site.room(w))
		return result, nil
	case err != nil:
		return result, err
	}
	job := jobs[0]
	result.describe(job, config)
	result.Forgone = site.forgone(w.Job, w.ranks)
	if r.keepsCalls {
		call := *job.call
		call.Hosts, result.algorithm, result.call = nil, w.algorithm, &call
	}
	if r.point.isDisturbed() {
		err = r.followFailures(ctx, site, jobs, config, &result)
	} else {
		err = r.runUndisturbed(ctx, site, job, config, &result)
	}
	if gaveUp(err) {
		result.Status, result.Reason = Failed, err.Error()
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("%s %s on %d ranks: %w", result.Operation, result.Algorithm, job.call.Ranks, err)
	}
	return result, nil
}

func (r *runs) runUndisturbed(ctx context.Context, site *Site, job staged, config sim.Config, result *Result) error {
	curve, err := r.findCurve(ctx, config)
	if err != nil {
		return err
	}
	r.noteDoubt(job, curve.Doubt)
	result.record(job, config, timingOfAll(curve, job.Compute))
	result.Packets = r.packetsOf(site, curve, curve.Time)
	return nil
}

func (r *runs) configure(ctx context.Context, site *Site, w *workload) (config sim.Config, jobs []staged, err error) {
	if jobs, err = stage(site, append([]*workload{w}, r.background...)); err == nil {
		config, err = r.assemble(ctx, site, jobs)
	}
	return config, jobs, err
}

func (r *runs) assemble(ctx context.Context, site *Site, jobs []staged) (config sim.Config, err error) {
	config = sim.Config{Fabric: site.Fabric, Hardware: r.point.Fabric.Spec, Health: site.Health, Traffic: r.Traffic}
	if config.Engine, err = r.engine.Prepare(r.point.Scenario, site); err != nil {
		return config, err
	}
	seat(site, jobs)
	for i, job := range jobs {
		built, err := r.build(ctx, r.point, site, job)
		if err != nil {
			return config, err
		}
		if r.settleTurns(&built.Schedule); i == 0 {
			config.Job = built
		} else {
			config.Background = append(config.Background, built)
		}
	}
	config.Router, err = site.Router()
	return config, err
}
