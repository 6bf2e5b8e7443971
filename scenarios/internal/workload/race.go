package workload

import (
	"cmp"
	"context"

	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// closeEnough is how near a plan must come to the time of the message on one link for software not to be tried.
const closeEnough = 0.05

// race times schedules of one job, each alone on the flow engine, so that every engine gets the same winner.
type race struct {
	ctx    context.Context
	config sim.Config
	best   schedule.Schedule
	time   units.Time
}

// fastestOf settles by simulation what a planner can only estimate. A plan for time of several steps must not
// lose to the plan with the fewest and, if its planner plans for time itself, not to software.
func fastestOf(ctx context.Context, config sim.Config, job Staged, built sim.Job) (schedule.Schedule, error) {
	network := job.Call.Multicast
	if built.Schedule.Plan.Steps <= 1 || network == nil || network.Costs == nil {
		return built.Schedule, nil
	}
	config.Engine = nil
	config.Traffic = false
	config.Job = built
	config.Job.Iterations = 1
	r := &race{ctx: ctx, config: config, best: built.Schedule, time: units.Forever}
	onOneLink := (config.Fabric.FastestRate() * units.Rate(max(job.Call.Rails, 1))).TimeFor(job.Call.Size)
	isClose := func(time units.Time) bool { return time > 0 && float64(time) <= (1+closeEnough)*float64(onOneLink) }
	// A plan that close shares no link, so its estimate is right if hosts add nothing. It is also the costliest to simulate.
	estimate := built.Schedule.Plan.Estimate
	if isClose(estimate) && job.Call.Teams == nil && job.RanksPerHost <= 1 && !built.OnGPU {
		r.time = estimate
	} else {
		r.enter(built.Schedule, nil)
	}

	for _, other := range network.Alternatives() {
		call := *job.Call
		call.Multicast = other
		r.enter(job.Algorithm.Schedule(&call))
	}
	if built.Schedule.Plan.ForTime && !isClose(r.time) {
		for _, rival := range offload.SoftwareRivals(job.Call.Operation) {
			s, err := rival.Schedule(job.Call)
			s.Ran, s.Why = cmp.Or(s.Ran, rival.Name), "software is faster than any plan that was found"
			r.enter(s, err)
		}
	}
	return r.best, ctx.Err()
}

// enter times a schedule, and keeps it if it is the fastest so far. It skips one that could not be built or run.
func (r *race) enter(s schedule.Schedule, err error) {
	if err != nil || r.time == 0 {
		return
	}
	r.config.Job.Schedule = s
	r.config.Deadline = r.time
	if result, err := sim.Run(r.ctx, r.config); err == nil && result.Time < r.time {
		r.best, r.time = s, result.Time
	}
}
