package scenarios

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/recovery"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxJoinedIterations is the most iterations that run as one simulation under timed failures.
const maxJoinedIterations = 1000

// isLong reports whether a job needs the long clock even if nothing fails.
func (j *Job) isLong() bool {
	return j.Iterations > 100_000 || j.Compute.Times(max(j.Iterations-1, 0)) > 50*units.Day
}

// disturbed is one case in a trial in which things fail during the run.
type disturbed struct {
	*runs
	site *Site
	jobs []staged
	// intact is the run with nothing failing.
	intact sim.Config
	index  int
	// joined is set if one round holds all iterations, which may then overlap as they do without failures.
	joined bool
}

func (r *runs) followFailures(ctx context.Context, site *Site, jobs []staged, config sim.Config, result *Result) error {
	w, policy := jobs[0], r.point.Recovery
	d := &disturbed{runs: r, site: site, jobs: jobs, intact: config, index: result.Case}
	d.joined = !policy.Mode.Recovers() && w.Iterations <= maxJoinedIterations && !w.isLong() && w.planner == "" &&
		!slices.ContainsFunc(site.timed, func(t timedFailure) bool { return t.MTBF > 0 })
	job := recovery.Job{
		Hosts: w.call.Hosts, Root: -1, Rounds: max(w.Iterations, 1), Compute: w.Compute,
		Health: site.Health, Faults: site.faultSources(), Policy: policy, Simulate: d.simulate,
	}
	if d.joined {
		job.Rounds = 1
	}
	if w.uses(algos.UsesRoot) {
		job.Root = w.Root
	}
	if policy.Mode.Recovers() {
		job.Spares = site.spares(jobs)
	}
	outcome, err := recovery.Follow(ctx, job)
	if errors.Is(err, recovery.ErrTooManyFaults) {
		return &settings.KeyError{Key: "failures", Err: err}
	}
	if err == nil {
		d.record(result, outcome, job.Rounds)
	}
	return err
}

// spares lists the usable hosts that no job has.
func (s *Site) spares(jobs []staged) []topology.HostID {
	free := slices.Clone(s.usable)
	for _, job := range jobs {
		for _, host := range job.call.Hosts {
			free[host] = false
		}
	}
	return matching(s.Hosts(), func(host topology.HostID) bool { return free[host] })
}

func (d *disturbed) simulate(ctx context.Context, round recovery.Round) (recovery.Attempt, error) {
	original := slices.Equal(round.Hosts, d.intact.Job.Hosts)
	if d.point.exhaustive && original && !round.Resumed && !round.Logged {
		shared, err := d.sharedRound(ctx, round)
		if err != nil || shared.untouchedBy(round.Faults) {
			return shared.Attempt, err
		}
	}
	config, jobs := d.intact, d.jobs
	if site := d.asRouted(round.Faults); !original || site != d.site {
		var err error
		if config, jobs, err = d.restage(ctx, site, round); err != nil {
			return unbuildable(ctx, round, err)
		}
	}
	return d.attempt(ctx, config, jobs, round)
}

// asRouted is the site on which multicast trees are planned: the one that the routes know of.
func (d *disturbed) asRouted(faults []sim.Fault) *Site {
	known, health := -d.point.Recovery.Rerouting(), d.site.Health
	for _, fault := range faults {
		fault.Hosts = nil
		if fault.At <= known && fault.Until > known && fault.Outage() && len(fault.Nodes)+len(fault.Links) > 0 {
			health = health.Clone()
			fault.Apply(health)
		}
	}
	if health == d.site.Health || !slices.ContainsFunc(d.jobs, func(job staged) bool { return job.planner != "" }) {
		return d.site
	}
	return d.site.in(health)
}

// restage builds the schedules again, for the round's ranks.
func (d *disturbed) restage(ctx context.Context, site *Site, round recovery.Round) (config sim.Config, jobs []staged, err error) {
	jobs = slices.Clone(d.jobs)
	for i := range jobs {
		jobs[i].call = new(*jobs[i].call)
	}
	w, job := *jobs[0].workload, *jobs[0].Job
	job.Root, w.Job, w.optional = round.Root, &job, false
	if jobs[0].call, err = w.call(site, slices.Clone(round.Hosts)); err != nil {
		return config, nil, err
	}
	jobs[0].workload = &w
	if config, err = d.assemble(ctx, site, jobs); err == nil {
		config.Health = d.site.Health
		config.Router, err = d.site.Router()
	}
	return config, jobs, err
}

// unbuildable is the round of a job whose algorithm cannot work with what failures have left.
func unbuildable(ctx context.Context, round recovery.Round, err error) (attempt recovery.Attempt, _ error) {
	attempt.Loss = &sim.Loss{Fates: slices.Repeat([]sim.Fate{sim.Aborted}, len(round.Hosts)), Symptom: err.Error(), BrokenTree: errors.Is(err, errNoRoom)}
	for i := range round.Faults {
		attempt.Loss.Culprits = append(attempt.Loss.Culprits, i)
	}
	return attempt, ctx.Err()
}

func (d *disturbed) attempt(ctx context.Context, config sim.Config, jobs []staged, round recovery.Round) (attempt recovery.Attempt, err error) {
	policy := &d.point.Recovery
	if config.Job.Compute, config.Job.Resumed = round.Compute, round.Resumed; !d.joined {
		config.Job.Iterations = 1
	}
	if round.Logged {
		config.Job.LogRate = policy.LogRate
	}
	// Only a broadcast can do without its dead, so only its trees are worth rebuilding for the survivors.
	replans := policy.Mode == recovery.None && policy.Multicast != recovery.Repair && len(config.Job.Schedule.Groups) > 0 && jobs[0].call.Operation == algos.Bcast
	if len(round.Faults) > 0 {
		config.Faults = &sim.Faults{
			List: round.Faults, Response: policy.Response, Persevere: policy.Mode == recovery.None && !replans,
			Reroute: func(health *topology.Health) (routing.Router, error) { return d.site.in(health).Router() },
		}
		if policy.Multicast == recovery.Repair {
			config.Faults.Repair = func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
				return offload.Repair(jobs[job].call, broken, health)
			}
		}
	}
	attempt.Result, err = d.simulateOnce(ctx, config, round.Resumed)
	attempt.Replan = replans && attempt.Loss != nil && slices.Contains(attempt.Loss.Fates, sim.Died)
	return attempt, err
}

// sharedRound is the first round with nothing failing, which all trials of an exhaustive study share.
type sharedRound struct {
	recovery.Attempt
	// routed has the links of every route that it asked for. It is nil if others may matter too.
	routed *bitset.BitSet
	fabric *topology.Fabric
}

func (d *disturbed) sharedRound(ctx context.Context, round recovery.Round) (sharedRound, error) {
	once, _ := d.undisturbed.LoadOrStore(d.index, sync.OnceValues(func() (shared sharedRound, err error) {
		config := d.intact
		if d.site.routing.Stable && !slices.ContainsFunc(d.jobs, func(job staged) bool { return job.planner != "" }) {
			shared.routed, shared.fabric = new(bitset.BitSet), d.site.Fabric
			config.Router = watchedRouter{config.Router, shared.routed}
		}
		round.Faults = nil
		shared.Attempt, err = d.attempt(ctx, config, d.jobs, round)
		return shared, err
	}))
	return once.(func() (sharedRound, error))()
}

// untouchedBy reports whether the faults lie off all of the round's routes, and so change nothing.
func (s *sharedRound) untouchedBy(faults []sim.Fault) bool {
	routed := func(link topology.LinkID) bool { return s.routed.Test(uint(link)) }
	return !slices.ContainsFunc(faults, func(f sim.Fault) bool {
		return s.routed == nil || f.Hosts != nil || slices.ContainsFunc(f.Cables(s.fabric), routed)
	})
}

type watchedRouter struct {
	routing.Router
	routed *bitset.BitSet
}

func (w watchedRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	path = w.Router.Route(path, from, to)
	for _, c := range path {
		w.routed.Set(uint(c.Link()))
	}
	return path
}

// checkRecovery refuses a policy that lacks a setting, and notes the settings that it does not read.
func (r *runs) checkRecovery() error {
	p, n, mode := r.point, &r.notes, r.point.Recovery.Mode
	if mode == recovery.Checkpoint && p.Recovery.Interval == 0 {
		return settings.Errorf("recovery.interval", "give the time between checkpoints, such as 1h")
	}
	timed := slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.isTimed() })
	n.require(p, timed || mode.Checkpoints(), "a failure that has a time, an mtbf or each", "recovery")
	n.require(p, mode.Checkpoints(), "the mode checkpoint or logging", "recovery.interval", "recovery.restart")
	n.require(p, mode.Checkpoints() && p.Recovery.Interval > 0, "checkpoints at an interval", "recovery.checkpoint")
	n.require(p, mode == recovery.Logging, "the mode logging", "recovery.log_rate")
	n.require(p, mode == recovery.Respawn, "the mode respawn", "recovery.respawn")
	n.require(p, mode.Recovers() && !mode.Checkpoints(), "the mode blank, shrink or respawn", "recovery.notify")
	n.require(p, p.Recovery.Timeout > 0, "a timeout", "recovery.retries")
	n.require(p, r.multicasts(), "an algorithm that multicasts", "recovery.multicast")
	return nil
}
