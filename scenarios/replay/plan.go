package replay

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/run"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/verbs"
)

// Plan is the cases of a scenario, ready to replay.
type Plan struct {
	cases []replayCase
	// ranks and rails are the most that any case needs.
	ranks, rails int
	notes        []string
	options      study.Options
}

// Prepare builds the schedules of a scenario, and refuses what cannot be replayed.
func Prepare(ctx context.Context, d *spec.Document, options study.Options) (*Plan, error) {
	quiet := options
	quiet.Progress = nil
	planned, err := study.Ask(ctx, d, quiet, poseReplay)
	if err != nil {
		return nil, err
	}
	plan := &Plan{cases: planned.Results, ranks: 1, rails: 1, notes: planned.Notes, options: options}
	for _, c := range plan.cases {
		if c.job.Call != nil {
			plan.ranks = max(plan.ranks, c.job.Call.Ranks)
			plan.rails = max(plan.rails, c.job.Call.Rails)
		}
	}
	return plan, nil
}

// Rails is the most that any case needs.
func (p *Plan) Rails() int { return p.rails }

// KeepToFirstRail is for a plan whose messages all take that one, so that it needs no port for any other.
func (p *Plan) KeepToFirstRail() {
	p.rails = 1
	for _, c := range p.cases {
		if c.job.Call != nil {
			c.job.Call.Rails = 1
		}
	}
}

// replayCase is a case that is ready to replay. Its job is empty if failures left no room for it.
type replayCase struct {
	job      workload.Staged
	config   sim.Config
	simulate func(context.Context) (run.Result, error)
}

func poseReplay(p *study.Point) (study.Question[replayCase], error) {
	if err := checkReplayable(p); err != nil {
		return study.Question[replayCase]{}, err
	}
	l, err := workload.LineUp(p)
	if err != nil {
		return study.Question[replayCase]{}, err
	}
	noteDifferences(p)
	answer := func(ctx context.Context, site *sites.Site, index int) (replayCase, error) {
		return planReplay(ctx, &run.Runner{Lineup: l}, site, index)
	}
	return study.Question[replayCase]{Cases: len(l.Cases), Answer: answer}, nil
}

// checkReplayable refuses by name what a program cannot make real hardware do.
func checkReplayable(p *study.Point) error {
	for i, f := range p.Failures {
		key := fmt.Sprintf("failures[%d]", i)
		switch {
		case !f.IsOutage():
			return settings.Errorf(key, "replay cannot slow or freeze real hardware")
		case f.IsTimed():
			return settings.Errorf(key, "replay cannot stage a timed failure; it only leaves out hosts that are down from the start")
		case f.Kind() != spec.Hosts:
			return settings.Errorf(key, "replay cannot stage a failed switch, link or NIC; it only leaves out hosts that are down from the start")
		}
	}
	switch {
	case len(p.Background) > 0:
		return settings.Errorf("background", "replay does not run background jobs; start a second replay beside this one")
	case p.Job.Buffers == spec.OnGPU:
		return settings.Errorf("job.buffers", "replay cannot use GPU buffers")
	case p.Fabric.Host.Transport == hardware.IPoIB:
		return settings.Errorf("fabric.host.transport", "replay runs over verbs, not ipoib")
	case p.Recovery.Mode.Recovers():
		return settings.Errorf("recovery.mode", "replay does not recover: it ends when a rank does")
	case p.Fabric.Rails > 1 && !verbs.SupportsPolicy(p.Fabric.RailPolicy):
		return settings.Errorf("fabric.rail_policy", "replay cannot reserve a rail at both ends, as %s does", p.Fabric.RailPolicy)
	}
	return nil
}

func noteDifferences(p *study.Point) {
	for _, key := range []string{"job.lane", "fabric.host.connections", "packet.loss"} {
		if p.Given.Has(key) {
			p.Note("%s affects only the simulated time", key)
		}
	}
	if p.Job.RanksPerHost > 1 {
		p.Note("replayed ranks of one host talk through its NIC, and simulated ones through shared memory")
	}
	if p.Fabric.Host.EagerLimit > verbs.MaxEagerLimit {
		p.Note("replay lowers fabric.host.eager_limit to %v", verbs.MaxEagerLimit)
	}
}

func planReplay(ctx context.Context, r *run.Runner, site *sites.Site, index int) (replayCase, error) {
	w := &r.Cases[index]
	c := replayCase{simulate: func(ctx context.Context) (run.Result, error) {
		result, err := r.Answer(ctx, site, index)
		return result, r.Point.Locate(err)
	}}
	config, jobs, err := r.Configure(ctx, site, w)
	if r.Point.Killed(err) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	c.job = jobs[0]
	c.config = sim.Config{Job: config.Job, Hardware: config.Hardware}
	switch err := verbs.Supports(config.Job.Schedule); {
	case err != nil && w.Optional:
		return c, r.LeaveOut(w.Label() + ", since " + err.Error())
	case err != nil:
		return c, settings.Errorf(w.Key+".algorithm", "%s: %w", w.Label(), err)
	}
	if slices.ContainsFunc(config.Job.Schedule.Groups, func(g schedule.Group) bool { return len(g.Sources) > 1 }) {
		r.Point.Note("%s is replayed with its arrivals as unicasts, since no switch combines them", w.Label())
	}
	if w.Algorithm.Operation.Opaque {
		r.Point.Note("a job of steps or a trace, or a GOAL file that names no collective, has no result to check, so only its ending and the lengths of its messages are verified")
	}
	return c, nil
}
