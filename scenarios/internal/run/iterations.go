package run

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
)

// steadyJob says what may keep a run's iterations from being alike.
func (r *Runner) steadyJob(config sim.Config) steady.Job {
	p := r.Point
	graph := config.Job.Schedule.Graph
	return steady.Job{
		Alike: graph != nil && graph.ByKind, Noisy: graph != nil && graph.Noise.Jitter > 0,
		Iterations: max(config.Job.Iterations, 1), Compute: config.Job.Compute, Plain: p.Study.EveryIteration,
		Remembers: r.Remembers() || p.Rails > 1 && p.Fabric.RailPolicy == hardware.RoundRobin,
		// A study of failures at random times has many trials, and asks for their times.
		TimeOnly: slices.ContainsFunc(p.Failures, func(f spec.Failure) bool { return f.MTBF > 0 }),
	}
}

// findCurve times all the iterations of a run in which nothing fails.
func (r *Runner) findCurve(ctx context.Context, config sim.Config) (*steady.Curve, error) {
	job := r.steadyJob(config)
	job.Simulate = func(ctx context.Context, iterations int) (sim.Result, error) {
		config.Job.Iterations = iterations
		return r.simulateOnce(ctx, config)
	}
	return steady.Find(ctx, job)
}

// noteEffort counts the messages only for a search that reads them, since that may follow a rank through its schedule.
func (r *Runner) noteEffort(result *Result, messages func() int64) {
	if r.Point.Study.Deadline > 0 {
		result.Effort = messages()
	}
}

// noteDoubt adds a note if a time is less certain than the manual promises.
func (r *Runner) noteDoubt(job workload.Staged, doubt float64) {
	const promised = 0.001
	switch {
	case doubt <= promised:
	case job.Jitter > 0:
		r.Point.Note("the time of %s comes from a sample of its iterations, with a standard error of %.1g%%", job.Label(), 100*doubt)
	default:
		r.Point.Note("the iterations of %s found no steady state within the limit of effort, so its time may be off by %.2g%%", job.Label(), 100*doubt)
	}
}
