package run

import (
	"context"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Watched is one result, simulated again and recorded.
type Watched struct {
	// Recording is nil if the job never started. Of a job whose iterations were not all simulated
	// together, it shows the last that a failure struck, with what followed from that, or else the first.
	// Ranks keep the numbers that they began the job with.
	*sim.Recording
	Site *sites.Site
	// Hosts gives each rank's host.
	Hosts []topology.HostID
	// Start is when the recording begins on the job's clock, and all other times count from there. Length is
	// the time that it covers, and Iterations the number of them.
	Start      units.Seconds
	Length     units.Time
	Iterations int
	// Health is the site's, with all that was down at any time in the recording.
	Health *topology.Health
	// Faults are those that act in the recording. One that began before it has a negative At.
	Faults []sim.Fault
	// Events are the failures and the responses to them, in order.
	Events []sim.Event
	// Absences are the stretches for which ranks were dead.
	Absences []Absence
	// Takes are the simulations that the recording is joined from: more than one if the operation started again.
	Takes []Take
}

// Absence lasts from a rank's death until it is replaced, or to the end.
type Absence struct {
	Rank        schedule.Rank
	From, Until units.Time
}

// Watch records one of the results that [Run] gave for the document. Runs are repeatable, so a study
// need not record all its cases to show one.
func Watch(ctx context.Context, d *spec.Document, options study.Options, result *Result) (*Watched, error) {
	p, site, err := study.Revisit(d, options, result.Sweep, result.Number)
	if err != nil {
		return nil, err
	}
	l, err := workload.LineUp(p)
	if err != nil {
		return nil, err
	}
	if result.Case >= len(l.Cases) {
		return nil, fmt.Errorf("the scenario has no case %d", result.Case)
	}
	r := &Runner{Lineup: l, watched: new(reel)}
	_, err = r.Answer(ctx, site, result.Case)
	return r.watched.join(site), err
}

// simulateOnce is [sim.Run], recorded if the run is watched.
func (r *Runner) simulateOnce(ctx context.Context, config sim.Config) (sim.Result, error) {
	return r.simulateRound(ctx, config, recovery.Round{})
}

// simulateRound is simulateOnce for one round of a job that has failures.
func (r *Runner) simulateRound(ctx context.Context, config sim.Config, round recovery.Round) (sim.Result, error) {
	// One iteration that nothing disturbs needs no laps, and may have a million ranks.
	config.Laps = max(r.Point.Job.Iterations, config.Job.Iterations) > 1 || config.Job.Schedule.Graph != nil || r.Point.IsDisturbed()
	config.Record = r.watched != nil
	var detours []schedule.Detour
	if config.Record && config.Faults != nil && config.Faults.Repair != nil {
		config.Faults = noting(*config.Faults, &detours)
	}
	outcome, err := sim.Run(ctx, config)
	if err != nil {
		return outcome, err
	}
	round.Renumber(&outcome)
	if config.Record {
		r.watched.add(newTake(config, round, outcome, detours))
	}
	return outcome, nil
}

// noting returns faults whose Repair also keeps the detours that the measured job's trees get.
func noting(faults sim.Faults, detours *[]schedule.Detour) *sim.Faults {
	repair := faults.Repair
	faults.Repair = func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
		detour, err := repair(job, broken, health)
		if job == 0 && err == nil {
			*detours = append(*detours, detour)
		}
		return detour, err
	}
	return &faults
}

// begunBy lists the first of the faults that begin by a time.
func begunBy(faults *sim.Faults, end units.Time) (list []sim.Fault) {
	if faults == nil {
		return nil
	}
	for len(list) < sim.MaxEvents {
		fault, exists := faults.At(len(list))
		if !exists || fault.At > end {
			break
		}
		list = append(list, fault)
	}
	return list
}
