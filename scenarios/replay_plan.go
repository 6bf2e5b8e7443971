package scenarios

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/verbs"
)

// replayCase is a case that is ready to replay. Its job is empty if failures left no room for it.
type replayCase struct {
	job      staged
	config   sim.Config
	simulate func(context.Context) (Result, error)
}

func (s *study) poseReplay(p *point) (question[replayCase], error) {
	if err := p.checkReplayable(); err != nil {
		return question[replayCase]{}, err
	}
	r, err := s.runsAt(p)
	if err != nil {
		return question[replayCase]{}, err
	}
	s.notes.aboutReplay(p)
	return question[replayCase]{cases: len(r.cases), answer: r.planReplay}, nil
}

// checkReplayable refuses by name what a program cannot make real hardware do.
func (p *point) checkReplayable() error {
	for i, f := range p.Failures {
		key := fmt.Sprintf("failures[%d]", i)
		switch {
		case !f.isOutage():
			return settings.Errorf(key, "replay cannot slow or freeze real hardware")
		case f.isTimed():
			return settings.Errorf(key, "replay cannot stage a timed failure; it only leaves out hosts that are down from the start")
		case f.kind() != Hosts:
			return settings.Errorf(key, "replay cannot stage a failed switch, link or NIC; it only leaves out hosts that are down from the start")
		}
	}
	switch {
	case len(p.Background) > 0:
		return settings.Errorf("background", "replay does not run background jobs; start a second replay beside this one")
	case p.Job.Buffers == OnGPU:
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

func (n *notes) aboutReplay(p *point) {
	for _, key := range []string{"job.lane", "fabric.host.connections", "packet.loss"} {
		if p.tree.Has(key) {
			n.add(key + " affects only the simulated time")
		}
	}
	if p.Job.RanksPerHost > 1 {
		n.add("replayed ranks of one host talk through its NIC, and simulated ones through shared memory")
	}
	if p.Fabric.Host.EagerLimit > verbs.MaxEagerLimit {
		n.add(fmt.Sprintf("replay lowers fabric.host.eager_limit to %v", verbs.MaxEagerLimit))
	}
}

func (r *runs) planReplay(ctx context.Context, site *Site, index int) (replayCase, error) {
	w := &r.cases[index]
	c := replayCase{simulate: func(ctx context.Context) (Result, error) {
		result, err := r.answer(ctx, site, index)
		return result, r.point.locate(err)
	}}
	config, jobs, err := r.configure(ctx, site, w)
	if r.point.killed(err) {
		return c, nil
	}
	if err != nil {
		return c, err
	}
	c.job, c.config = jobs[0], sim.Config{Job: config.Job, Hardware: config.Hardware}
	switch err := verbs.Supports(config.Job.Schedule); {
	case err != nil && w.optional:
		r.notes.add(leftOutNote + w.label() + ", since " + err.Error())
		return c, errLeftOut
	case err != nil:
		return c, settings.Errorf(w.key+".algorithm", "%s: %w", w.label(), err)
	}
	if slices.ContainsFunc(config.Job.Schedule.Groups, func(g schedule.Group) bool { return len(g.Sources) > 1 }) {
		r.notes.add(w.label() + " is replayed with its arrivals as unicasts, since no switch combines them")
	}
	if w.algorithm.Operation.Name == goalAlgorithm {
		r.notes.add("the GOAL file does not say which collective it implements, so only its ending and the lengths of its messages are verified")
	}
	return c, nil
}
