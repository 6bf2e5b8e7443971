package workload

import (
	"context"
	"errors"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/memory"
)

// Configure sets up the run of a case. The first of the jobs is the case's own.
func (l *Lineup) Configure(ctx context.Context, site *sites.Site, w *Case) (sim.Config, []Staged, error) {
	jobs, err := l.stage(site, w)
	if err != nil {
		return sim.Config{}, nil, err
	}
	config, err := l.Assemble(ctx, site, jobs)
	return config, jobs, err
}

// Assemble builds the schedules of jobs that have been placed.
func (l *Lineup) Assemble(ctx context.Context, site *sites.Site, jobs []Staged) (config sim.Config, err error) {
	p := l.Point
	config = sim.Config{Fabric: site.Fabric, Hardware: p.Fabric.Spec, Health: site.Health, Traffic: p.Study.Traffic}
	if config.Engine, err = l.engine.Prepare(p.Scenario, site); err != nil {
		return config, err
	}
	if config.Router, err = site.Router(); err != nil {
		return config, err
	}
	seat(site, jobs)
	for _, job := range jobs {
		job.Call.GPUs = l.gpusOf(site, job.Case)
	}
	if err := l.shareSwitches(ctx, site, jobs); err != nil {
		return config, err
	}
	built := make([]sim.Job, len(jobs))
	for i, job := range jobs {
		if built[i], err = l.build(ctx, site, job); err != nil {
			return config, err
		}
		if built[i].Schedule, err = fastestOf(ctx, config, job, built[i]); err != nil {
			return config, err
		}
		if s := &built[i].Schedule; i > 0 && job.multicasts() && s.Ran != "" && !s.Preferred {
			p.Note("%s runs as %s: %s", job.Key, s.Ran, s.Why)
		}
	}
	config.Job = built[0]
	config.Background = built[1:]
	return config, nil
}

func (l *Lineup) build(ctx context.Context, site *sites.Site, job Staged) (_ sim.Job, err error) {
	job.Call.Keys = l.Point.Keys
	built, err := job.Algorithm.Schedule(job.Call)
	if job.MayUseSoftware && errors.Is(err, offload.ErrUnreachable) && site.Joins(job.Call.Hosts) {
		built, err = offload.InSoftware(job.Call, err.Error())
	}
	_, isTooLarge := errors.AsType[*memory.Error](err)
	switch {
	case ctx.Err() != nil:
		return sim.Job{}, ctx.Err()
	case isTooLarge:
		return sim.Job{}, err
	case err != nil && job.Optional:
		return sim.Job{}, l.LeaveOut(job.Label())
	// NCCL does without trees that it cannot have, so its refusals have other causes.
	case err != nil && job.multicasts() && !job.Uses(algos.UsesProtocol) && !site.Health.AllLinksUp():
		return sim.Job{}, settings.Errorf(job.Key+".algorithm", "%w: %w", sites.ErrNoRoom, err)
	case err != nil:
		return sim.Job{}, settings.Errorf(job.Key+".algorithm", "%s cannot do this job: %w", job.Algorithm.Name, err)
	}
	workingSet := job.Call.Vector()
	if built.Graph != nil {
		l.shorten(job.Case, built.Graph)
		workingSet = built.Graph.WorkingSet
	}
	return sim.Job{
		Schedule: built, Hosts: job.Call.Hosts, Seats: job.Call.Seats, WorkingSet: workingSet,
		Iterations: job.Iterations, Compute: job.Compute, OnGPU: job.Buffers == spec.OnGPU, Lane: uint8(job.Lane),
		Streamed: l.isStreamed(job.Case, &built, 1), FailsOver: l.Point.Given.Has("recovery.failover"),
	}, nil
}
