// Package run times the cases of a scenario, with their iterations and failures.
package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/chain"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Run answers how long each case of a scenario takes, and why. An error in the scenario is an
// [*InputError]. With any other error, the answer holds the cases that were finished.
func Run(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Result], error) {
	return study.Ask(ctx, d, options, func(p *study.Point) (study.Question[Result], error) {
		l, err := workload.LineUp(p)
		r := &Runner{Lineup: l, compares: !options.OnlyMeasured}
		return study.Question[Result]{Cases: len(l.Cases), Answer: r.Answer}, err
	})
}

// Runner times the cases of one point.
type Runner struct {
	*workload.Lineup
	// undisturbed holds, by case, what the trials of an exhaustive study share.
	undisturbed sync.Map
	// compares is set if every job is timed, alone and among the others.
	compares bool
	// watched, if not nil, takes the recording of the run.
	watched *reel
}

func (r *Runner) Answer(ctx context.Context, site *sites.Site, index int) (Result, error) {
	return r.AnswerWithin(ctx, site, index, Bounds{Deadline: r.Point.Study.Deadline / units.Seconds(cmp.Or(r.Cases[index].Weight, 1))})
}

// Bounds spare a search the runs that cannot change its answer. They hold only for a lone call that nothing disturbs.
type Bounds struct {
	// Deadline, if not zero, is the time past which a case may be given up.
	Deadline units.Seconds
	// Known, if not nil, may give the result of the same schedule. Only its status and time are taken.
	Known func(*schedule.Schedule) *Result
}

// AnswerWithin is Answer for a search.
func (r *Runner) AnswerWithin(ctx context.Context, site *sites.Site, index int, bounds Bounds) (Result, error) {
	w := &r.Cases[index]
	result := Result{
		Operation: w.Algorithm.Operation.Name, Algorithm: w.Algorithm.Name, Planner: w.Planner, Ranks: w.Ranks, Size: w.Size, Weight: w.Weight,
		Routing: site.Routing.Name, Trial: site.Trial, Sweep: r.Point.Swept, Case: index, contest: r.ContestOf(w),
	}
	config, jobs, err := r.Configure(ctx, site, w)
	config.Receipts = w.Algorithm.Operation == algos.Bcast
	if config.Receipts {
		result.Delivery = new(Delivery)
	}
	switch {
	case r.Point.Killed(err):
		result.Status = study.Failed
		result.Reason = err.Error()
		result.Ranks = cmp.Or(w.Ranks, site.Room(w.Job))
		return result, nil
	case err != nil:
		return result, err
	}
	job := jobs[0]
	result.describe(job, config)
	result.Forgone = site.Forgone(w.Job, w.Ranks)
	switch {
	case r.Point.IsDisturbed():
		err = r.followFailures(ctx, site, jobs, config, &result)
	case job.Iterations > 1 || config.Job.Schedule.Graph != nil:
		err = r.runUndisturbed(ctx, site, job, config, &result)
	default:
		err = r.runWithin(ctx, site, job, config, bounds, &result)
	}
	if errors.Is(err, sim.ErrOverdue) {
		result.Status = study.Overdue
		r.noteEffort(&result, config.Job.RoughMessages)
		return result, nil
	}
	if err == nil && r.compares && len(jobs) > 1 && result.Status == study.OK {
		err = r.timeNeighbours(ctx, jobs, config, &result)
	}
	if errors.Is(err, network.ErrGaveUp) {
		result.Status = study.Failed
		result.Reason = err.Error()
		return result, nil
	}
	if err != nil {
		return result, fmt.Errorf("%s on %d ranks: %w", strings.Join(slices.Compact([]string{result.Operation, result.Algorithm}), " "), job.Call.Ranks, err)
	}
	return result, nil
}

func (r *Runner) runWithin(ctx context.Context, site *sites.Site, job workload.Staged, config sim.Config, bounds Bounds, result *Result) error {
	config.Deadline = (bounds.Deadline / reportedShare(job)).Time()
	if bounds.Known != nil {
		if twin := bounds.Known(&config.Job.Schedule); twin != nil {
			result.Status, result.Time = twin.Status, twin.Time
			return nil
		}
	}
	if config.CannotMeetDeadline() || config.Deadline > 0 && chain.Bound(&config) > config.Deadline {
		return sim.ErrOverdue
	}
	return r.runUndisturbed(ctx, site, job, config, result)
}

func (r *Runner) runUndisturbed(ctx context.Context, site *sites.Site, job workload.Staged, config sim.Config, result *Result) error {
	curve, err := r.findCurve(ctx, config)
	if err != nil {
		return err
	}
	r.noteDoubt(job, curve.Doubt)
	r.noteEffort(result, curve.Simulated)
	t, err := r.timeWhole(ctx, config, curve)
	if err != nil {
		return err
	}
	result.record(job, config, t)
	if config.Receipts {
		result.Delivery = deliveryOf(receiptsOf(curve), job.Call.Roots(), nil)
	}
	result.Packets = r.packetsOf(site, curve, curve.Time)
	return nil
}
