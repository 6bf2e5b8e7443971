package scenarios

import (
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/recovery"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Disturbance is what failures during a run did to it.
type Disturbance struct {
	// Undisturbed is the time with no failures, checkpoints or logging.
	Undisturbed Seconds `json:"undisturbed_s"`
	// TimeLost is the time beyond that or, if the job failed, all that it ran.
	TimeLost Seconds `json:"time_lost_s"`
	// Slowdown is the time over Undisturbed, and Goodput the share of the time that went into work
	// that was kept. Both are zero if the job failed.
	Slowdown float64 `json:"slowdown"`
	Goodput  float64 `json:"goodput"`
	Fates    Fates   `json:"fates"`
	// Cause names the failures behind the last loss of ranks or data.
	Cause string `json:"cause,omitempty"`
	// Tried names the parts that this trial of an exhaustive study fails.
	Tried       []string         `json:"tried,omitempty"`
	Faults      int              `json:"failure_count"`
	Recoveries  int              `json:"recoveries"`
	Checkpoints int              `json:"checkpoints"`
	Timeline    []recovery.Entry `json:"timeline"`
}

// Fates lists ranks, as "0,2-4", by what became of them. See [sim.Fate].
type Fates struct {
	Finished   string `json:"finished,omitempty"`
	Died       string `json:"died,omitempty"`
	MissedData string `json:"missed_data,omitempty"`
	Waiting    string `json:"waiting,omitempty"`
	Aborted    string `json:"aborted,omitempty"`
}

func listFates(fates []sim.Fate) Fates {
	with := func(fate sim.Fate) string {
		return hostlist.Numbers(matching(len(fates), func(rank schedule.Rank) bool { return fates[rank] == fate }))
	}
	return Fates{with(sim.Finished), with(sim.Died), with(sim.MissedData), with(sim.Waiting), with(sim.Aborted)}
}

// record explains the time by the undisturbed run, and puts what is left down to failures.
func (d *disturbed) record(r *Result, outcome recovery.Outcome, rounds int) {
	job, w, own := d.jobs[0], *d.jobs[0].workload, *d.jobs[0].Job
	if w.Job, job.workload = &own, &w; !d.joined {
		own.Iterations = 1
	}
	shown := outcome.First
	if rounds == 1 {
		last := outcome.Last
		shown.Messages, shown.Traffic, shown.Packets = last.Messages, last.Traffic, last.Packets
	}
	r.record(job, d.intact, shown)
	r.Packets = describePackets(d.site.Fabric, shown, d.Links)
	time, undisturbed := outcome.Time, outcome.Undisturbed
	if job.call.Operation.RoundTrip {
		time, undisturbed = time/2, undisturbed/2
	}
	r.repeat(rounds, undisturbed)
	r.Disturbance = &Disturbance{
		Undisturbed: undisturbed, TimeLost: time, Fates: listFates(outcome.Fates), Cause: strings.Join(outcome.Causes, "; "),
		Faults: outcome.Failures, Recoveries: outcome.Recoveries, Checkpoints: outcome.Checkpoints, Timeline: outcome.Timeline,
	}
	if each := d.site.enumerated(); each != nil {
		for _, parts := range each.chosen(d.site.Number) {
			r.Tried = append(r.Tried, d.site.name(parts))
		}
	}
	if outcome.Finished {
		r.stretch(time, outcome.Useful)
	} else {
		*r = Result{
			Operation: r.Operation, Algorithm: r.Algorithm, Planner: r.Planner, Ranks: r.Ranks, Size: r.Size, Weight: r.Weight, Status: Failed, Reason: outcome.Reason,
			Time: time, Messages: r.Messages, Ran: r.Ran, Why: r.Why, Disturbance: r.Disturbance, Iterations: r.Iterations,
			Sweep: r.Sweep, Case: r.Case, Trial: r.Trial, Traffic: r.Traffic, contest: r.contest,
		}
	}
}

// repeat turns the result of one iteration into that of so many, which take the given time in all.
func (r *Result) repeat(rounds int, total Seconds) {
	if rounds == 1 {
		return
	}
	n, p := Seconds(rounds), &r.Parts
	compute := max(0, total-n*r.Time)
	p.Latency, p.Transfer, p.Contention, p.Host = n*p.Latency, n*p.Transfer, n*p.Contention, n*p.Host+compute
	r.Iterations, r.CommunicationShare = rounds, new(1.0)
	if total > 0 {
		*r.CommunicationShare -= float64(compute / total)
	}
	if r.Busiest != nil {
		r.Busiest.Utilisation *= *r.CommunicationShare
		r.Busiest.Bytes = units.Bytes(min(float64(r.Busiest.Bytes)*float64(rounds), 1<<62))
	}
	if p.Host > max(p.Latency, p.Transfer+p.Contention) {
		r.Bottleneck = "host"
	}
	r.Time, r.LowerBound, r.Messages = total, n*r.LowerBound+compute, r.Messages*int64(rounds)
	for i := range r.Traffic {
		r.Traffic[i][2], r.Traffic[i][3] = r.Traffic[i][2]*int64(rounds), r.Traffic[i][3]*int64(rounds)
	}
}

// stretch turns an undisturbed result into that of a job that took the given time for a share of its work.
func (r *Result) stretch(time Seconds, useful float64) {
	r.TimeLost, r.Slowdown, r.Goodput = time-r.Time, 1, useful
	if time > 0 && r.Time > 0 {
		r.Slowdown, r.Goodput = float64(time/r.Time), min(1, useful*float64(r.Time/time))
		r.AlgorithmBandwidth, r.BusBandwidth = r.AlgorithmBandwidth/r.Slowdown, r.BusBandwidth/r.Slowdown
	}
	if r.TimeLost > r.Time {
		r.Bottleneck = "failures"
	}
	r.Time, r.LowerBound, r.Parts.Failures = time, min(r.LowerBound, time), r.TimeLost
}
