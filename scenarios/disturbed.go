package scenarios

import (
	"cmp"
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
)

// disturbed is one case in a trial in which things fail during the run.
type disturbed struct {
	*runs
	site *Site
	jobs []staged
	// intact is the run with nothing failing.
	intact sim.Config
}

func (r *runs) followFailures(ctx context.Context, site *Site, jobs []staged, config sim.Config, result *Result) error {
	d := &disturbed{runs: r, site: site, jobs: jobs, intact: config}
	undisturbed, err := d.undisturbedPace(ctx, result.Case)
	if err != nil {
		return err
	}
	call := jobs[0].call
	job := recovery.Job{
		Hosts: call.Hosts, Steady: r.steadyJob(config), Undisturbed: undisturbed,
		Health: site.Health, Faults: site.faultSources(), Policy: r.point.Recovery, Simulate: d.simulate,
	}
	for _, neighbour := range jobs[1:] {
		job.Neighbours = append(job.Neighbours, neighbour.call.Hosts...)
	}
	if jobs[0].uses(algos.UsesRoot) {
		job.Roots, job.RootsHoldData = call.Roots(), call.Operation.FromRoot
	}
	if job.Policy.Mode.Recovers() {
		job.Spares = site.spares(jobs)
	}
	outcome, err := recovery.Follow(ctx, job)
	if errors.Is(err, recovery.ErrTooManyFaults) {
		return &settings.KeyError{Key: "failures", Err: err}
	}
	if err == nil {
		d.record(result, undisturbed.Curve, &outcome)
	}
	return err
}

// undisturbedPace is the case with nothing failing, which all trials of an exhaustive study share.
func (d *disturbed) undisturbedPace(ctx context.Context, index int) (recovery.Pace, error) {
	find := func() (pace recovery.Pace, err error) {
		pace.Used = new(bitset.BitSet)
		pace.Curve, err = d.findCurve(ctx, d.marking(d.intact, pace.Used))
		return pace, err
	}
	if !d.point.exhaustive {
		return find()
	}
	once, _ := d.undisturbed.LoadOrStore(index, sync.OnceValues(find))
	return once.(func() (recovery.Pace, error))()
}

// marking has a run mark the links that it may cross.
func (d *disturbed) marking(config sim.Config, used *bitset.BitSet) sim.Config {
	for _, job := range append([]sim.Job{config.Job}, config.Background...) {
		for _, group := range job.Schedule.Groups {
			mark(used, group.Channels)
		}
	}
	if d.point.isAdaptive() {
		for link := range topology.LinkID(d.site.Links()) {
			used.SetTo(uint(link), used.Test(uint(link)) || d.site.IsSwitch(d.site.Link(link).Lower))
		}
	}
	config.Router = markingRouter{config.Router, used}
	return config
}

func mark(used *bitset.BitSet, channels []topology.Channel) {
	for _, c := range channels {
		used.Set(uint(c.Link()))
	}
}

type markingRouter struct {
	routing.Router
	used *bitset.BitSet
}

func (m markingRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	path = m.Router.Route(path, from, to)
	mark(m.used, path)
	return path
}

// spares lists the usable hosts that no job has and that could stand in for the first job's, the fittest first.
func (s *Site) spares(jobs []staged) []topology.HostID {
	free := slices.Clone(s.usable)
	for _, job := range jobs {
		for _, host := range job.call.Hosts {
			free[host] = false
		}
	}
	worst := degradedHost
	for _, host := range jobs[0].call.Hosts {
		worst = max(worst, s.standingOf(host))
	}
	spares := matching(s.Hosts(), func(host topology.HostID) bool { return free[host] && s.standingOf(host) <= worst })
	slices.SortStableFunc(spares, func(a, b topology.HostID) int { return cmp.Compare(s.standingOf(a), s.standingOf(b)) })
	return spares
}

func (d *disturbed) simulate(ctx context.Context, round recovery.Round) (attempt recovery.Attempt, err error) {
	config, jobs := d.intact, d.jobs
	site := d.asRouted(round)
	if site != d.site || !slices.Equal(round.Hosts, d.intact.Job.Hosts) {
		if config, jobs, err = d.restage(ctx, site, round); err != nil {
			return unbuildable(round, err), ctx.Err()
		}
	}
	job := &config.Job
	job.Iterations, job.Compute, job.Resumed, job.GoesOn = round.Iterations, round.Compute, round.Resumed, round.GoesOn
	job.Loners = round.Loners
	policy := &d.point.Recovery
	if round.Logged {
		job.LogRate = policy.LogRate
	}
	// Only a broadcast can do without its dead, so only its trees are worth rebuilding for the survivors.
	replans := policy.Mode == recovery.None && policy.Multicast != recovery.Repair && len(job.Schedule.Groups) > 0 && jobs[0].call.Operation == algos.Bcast
	if round.Faults == nil {
		config = d.marking(config, round.Used)
	} else {
		config.Faults = d.faults(round, jobs)
		config.Faults.Persevere = policy.Mode == recovery.None && !replans
	}
	if round.IsProbe {
		config.Laps = true
		attempt.Result, err = sim.Run(ctx, config)
		return attempt, err
	}
	attempt.Result, err = d.simulateOnce(ctx, config)
	attempt.Replan = replans && attempt.Loss != nil && slices.Contains(attempt.Loss.Fates, sim.Died)
	return attempt, err
}

// faults adds the fabric's response to a round's faults.
func (d *disturbed) faults(round recovery.Round, jobs []staged) *sim.Faults {
	faults := *round.Faults
	faults.Response = d.point.Recovery.Response
	faults.Reroute = func(health *topology.Health) (routing.Router, error) {
		return d.around(health, round.Used).Router()
	}
	if d.point.Recovery.Multicast == recovery.Repair {
		faults.Repair = func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
			return offload.Repair(jobs[job].call, broken, health)
		}
	}
	return &faults
}

// around is the site in another state of health. Routes and trees stay as they are until a link that
// is in use is cut.
func (d *disturbed) around(health *topology.Health, used *bitset.BitSet) *Site {
	for link := range health.LinksDown {
		if d.site.Health.LinkUp(link) && (used == nil || used.Test(uint(link))) {
			return d.site.in(health)
		}
	}
	return d.site
}

// asRouted is the site on which multicast trees are planned: the one that the routes know of.
func (d *disturbed) asRouted(round recovery.Round) *Site {
	if round.Faults == nil || !d.multicasts() {
		return d.site
	}
	known, health := -d.point.Recovery.Rerouting(), d.site.Health.Clone()
	for _, fault := range round.Faults.List {
		if fault.CutsLinks() && fault.At <= known && fault.Until > known {
			fault.Apply(health)
		}
	}
	return d.around(health, round.Used)
}

// restage builds the schedules again, for the round's ranks.
func (d *disturbed) restage(ctx context.Context, site *Site, round recovery.Round) (config sim.Config, jobs []staged, err error) {
	jobs = slices.Clone(d.jobs)
	for i := range jobs {
		jobs[i].call = new(*jobs[i].call)
	}
	jobs[0].workload = new(*jobs[0].workload)
	jobs[0].optional = false
	if jobs[0].call, err = jobs[0].call.Among(round.Members, round.Hosts); err != nil {
		return config, nil, err
	}
	if config, err = d.assemble(ctx, site, jobs); err != nil {
		return config, nil, err
	}
	config.Health = d.site.Health
	config.Router, err = d.site.Router()
	return config, jobs, err
}

// unbuildable is the round of a job whose algorithm cannot work with what failures have left.
func unbuildable(round recovery.Round, err error) (attempt recovery.Attempt) {
	attempt.Unfit = !errors.Is(err, errNoRoom)
	attempt.Laps = new(sim.Laps)
	attempt.Loss = &sim.Loss{Fates: slices.Repeat([]sim.Fate{sim.Aborted}, len(round.Hosts)), Symptom: err.Error(), BrokenTree: !attempt.Unfit}
	if round.Faults == nil {
		return attempt
	}
	for i := range round.Faults.List {
		attempt.Loss.Culprits = append(attempt.Loss.Culprits, i)
	}
	return attempt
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
