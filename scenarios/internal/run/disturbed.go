package run

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// disturbed is one case in a trial in which things fail during the run.
type disturbed struct {
	*Runner
	site *sites.Site
	jobs []workload.Staged
	// intact is the run with nothing failing.
	intact sim.Config
	// installed has the job's spanning trees, as the switches have them.
	installed [][]multicast.Grant
}

func (r *Runner) followFailures(ctx context.Context, site *sites.Site, jobs []workload.Staged, config sim.Config, result *Result) error {
	d := &disturbed{Runner: r, site: site, jobs: jobs, intact: config, installed: jobs[0].Call.Granted}
	undisturbed, err := d.undisturbedPace(ctx, result.Case)
	if err != nil {
		return err
	}
	r.noteEffort(result, undisturbed.Simulated)
	call := jobs[0].Call
	job := recovery.Job{
		Hosts: call.Hosts, Steady: r.steadyJob(config), Undisturbed: undisturbed,
		Health: site.Health, Faults: site.Drawn.FaultSources(site.Number), Policy: r.Point.Recovery, Simulate: d.simulate,
	}
	if graph := config.Job.Schedule.Graph; graph != nil {
		job.Computes = graph.Compute()
		job.FailsOver = config.Job.FailsOver || config.Job.Schedule.Paces == nil
		job.AlwaysPriced = jobs[0].Fold == spec.Always
	}
	for _, neighbour := range jobs[1:] {
		job.Neighbours = append(job.Neighbours, neighbour.Call.Hosts...)
	}
	if jobs[0].Uses(algos.UsesRoot) {
		job.Roots = call.Roots()
		job.RootsHoldData = call.Operation.FromRoot
	}
	if jobs[0].Uses(algos.UsesMulticast) {
		job.Retable = d.retable
	}
	if call.Operation == algos.Bcast {
		job.Broadcast = &recovery.Broadcast{Size: call.Size, Teams: call.AllTeams(), Adopts: d.adopts(), Heals: d.adopts() || d.multicastsVector()}
	}
	if job.Policy.Mode.Recovers() {
		job.Spares = site.Spares(job.Hosts, job.Neighbours)
	}
	outcome, err := recovery.Follow(ctx, job)
	if errors.Is(err, recovery.ErrTooManyFaults) {
		return &settings.KeyError{Key: "failures", Err: err}
	}
	if err != nil {
		return err
	}
	t, err := d.timeWhole(ctx, config, undisturbed.Curve)
	if err != nil {
		return err
	}
	d.record(result, undisturbed.Curve, t, &outcome)
	return nil
}

// undisturbedPace is the case with nothing failing, which all trials of an exhaustive study share.
func (d *disturbed) undisturbedPace(ctx context.Context, index int) (recovery.Pace, error) {
	find := func() (pace recovery.Pace, err error) {
		pace.Used = new(bitset.BitSet)
		pace.Curve, err = d.findCurve(ctx, d.marking(d.intact, pace.Used))
		return pace, err
	}
	if !d.Point.Exhaustive {
		return find()
	}
	once, _ := d.undisturbed.LoadOrStore(index, sync.OnceValues(find))
	return once.(func() (recovery.Pace, error))()
}

func (d *disturbed) simulate(ctx context.Context, round recovery.Round) (attempt recovery.Attempt, err error) {
	config, jobs := d.intact, d.jobs
	site := d.asRouted(round)
	if site != d.site || round.Rescue != nil || !slices.Equal(round.Hosts, d.intact.Job.Hosts) {
		if config, jobs, err = d.restage(ctx, site, round); err != nil {
			return unbuildable(round, err), ctx.Err()
		}
	}
	job := &config.Job
	job.Iterations = round.Iterations
	job.Compute = round.Compute
	job.Resumed = round.Resumed
	job.GoesOn = round.GoesOn
	job.Loners = round.Loners
	job.Connected = round.Connected
	policy := &d.Point.Recovery
	if round.Logged {
		job.LogRate = policy.LogRate
	}
	job.Adopts = d.adopts()
	if round.Faults == nil {
		config = d.marking(config, round.Used)
	} else {
		config.Faults = d.faults(round, jobs)
		config.Faults.Persevere = policy.Mode == recovery.None
	}
	config.Receipts = d.intact.Receipts
	if round.IsProbe {
		config.Laps = true
		attempt.Result, err = sim.Run(ctx, config)
		return attempt, err
	}
	if config.Faults == nil || !config.Faults.Persevere || !d.stopsAtDeaths(&job.Schedule) {
		attempt.Result, err = d.simulateRound(ctx, config, round)
		return attempt, err
	}
	// A broadcast in software need not stop if the deaths leave no orphans, so it first tries going on.
	if len(job.Schedule.Groups) == 0 {
		attempt.Result, err = d.simulateRound(ctx, config, round)
		if err != nil || attempt.Loss.SparesSurvivors() {
			return attempt, err
		}
	}
	config.Faults.Persevere = false
	attempt.Result, err = d.simulateRound(ctx, config, round)
	attempt.Replan = attempt.Loss != nil && slices.Contains(attempt.Loss.Fates, sim.Died)
	return attempt, err
}

// faults adds the fabric's response to a round's faults.
func (d *disturbed) faults(round recovery.Round, jobs []workload.Staged) *sim.Faults {
	faults := *round.Faults
	faults.Response = d.Point.Recovery.Response
	faults.Reroute = func(health *topology.Health) (routing.Router, error) {
		return d.around(health, round.Used).Router()
	}
	if d.Point.Recovery.Multicast == recovery.Repair {
		faults.Repair = func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
			return offload.Repair(jobs[job].Call, broken, health)
		}
	}
	return &faults
}

// around is the site in another state of health. Routes and trees stay as they are until a link that
// is in use is cut.
func (d *disturbed) around(health *topology.Health, used *bitset.BitSet) *sites.Site {
	for link := range health.LinksDown {
		if d.site.Health.LinkUp(link) && (used == nil || used.Test(uint(link))) {
			return d.site.In(health)
		}
	}
	return d.site
}

// asRouted is the site on which multicast trees are planned: the one that the routes know of.
func (d *disturbed) asRouted(round recovery.Round) *sites.Site {
	if round.Faults == nil || !d.Multicasts() {
		return d.site
	}
	health := d.site.Health.Clone()
	known := -d.Point.Recovery.Rerouting()
	if d.adopts() && d.Point.Rule != multicast.Table {
		known = -d.Point.Recovery.Detection
	}
	for _, fault := range round.Faults.List {
		if fault.CutsLinks() && fault.At <= known && fault.Until > known {
			fault.Apply(health)
		}
	}
	return d.around(health, round.Used)
}

// restage builds the schedules again, for the round's ranks.
func (d *disturbed) restage(ctx context.Context, site *sites.Site, round recovery.Round) (config sim.Config, jobs []workload.Staged, err error) {
	jobs = slices.Clone(d.jobs)
	for i := range jobs {
		jobs[i].Call = new(*jobs[i].Call)
	}
	jobs[0].Case = new(*jobs[0].Case)
	jobs[0].Optional = false
	jobs[0].MayUseSoftware = d.multicastsVector()
	if round.Rescue != nil {
		jobs[0].Call = rescueCall(jobs[0].Call, round)
	} else if jobs[0].Call, err = jobs[0].Call.Among(round.Members, round.Hosts); err != nil {
		return config, nil, err
	}
	if d.Point.Recovery.Mode == recovery.Shrink {
		jobs[0].Call.Load = float64(d.jobs[0].Call.Ranks) / float64(jobs[0].Call.Ranks)
	}
	if config, err = d.Assemble(ctx, site, jobs); err != nil {
		return config, nil, err
	}
	config.Health = d.site.Health
	config.Router, err = d.site.Router()
	return config, jobs, err
}

// unbuildable is the round of a job whose algorithm cannot work with what failures have left.
func unbuildable(round recovery.Round, err error) (attempt recovery.Attempt) {
	attempt.Unfit = !errors.Is(err, sites.ErrNoRoom)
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
