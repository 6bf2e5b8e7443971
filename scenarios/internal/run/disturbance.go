package run

import (
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Disturbance is what failures during a run did to it.
type Disturbance struct {
	// Undisturbed is the time with no failures, checkpoints or logging.
	Undisturbed units.Seconds `json:"undisturbed_s"`
	// TimeLost is the time beyond that or, if the job failed, all that it ran. A job that is quicker for
	// having lost ranks has still lost the time that went into no finished iteration.
	TimeLost units.Seconds `json:"time_lost_s"`
	// Slowdown is one plus TimeLost over Undisturbed, and Goodput the share of the time that went into work
	// that was kept. A job that failed has no slowdown, and kept nothing.
	Slowdown float64 `json:"slowdown,omitempty"`
	Goodput  float64 `json:"goodput"`
	Fates    Fates   `json:"fates"`
	// Priced is set if the failures were priced by rule, since simulating each would have cost too much.
	Priced bool `json:"priced,omitempty"`
	// Cause names the failures behind the last loss of ranks or data.
	Cause string `json:"cause,omitempty"`
	// Tried names the parts that this trial of an exhaustive study fails.
	Tried       []string `json:"tried,omitempty"`
	Faults      int      `json:"failure_count"`
	Recoveries  int      `json:"recoveries"`
	Checkpoints int      `json:"checkpoints"`
	// Resent is the bytes of a multicast or of a broadcast's vector that were sent more than once.
	Resent units.Bytes `json:"resent_bytes,omitempty"`
	// TableEntries counts those that changed in the switches.
	TableEntries int              `json:"table_entries_changed,omitempty"`
	Timeline     []recovery.Entry `json:"timeline"`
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
		return hostlist.Numbers(lists.Matching(len(fates), func(rank schedule.Rank) bool { return fates[rank] == fate }))
	}
	return Fates{with(sim.Finished), with(sim.Died), with(sim.MissedData), with(sim.Waiting), with(sim.Aborted)}
}

// record explains the time by the undisturbed run, and puts what is left down to failures.
func (d *disturbed) record(r *Result, undisturbed *steady.Curve, t timing, outcome *recovery.Outcome) {
	job := d.jobs[0]
	share := reportedShare(job)
	if outcome.Priced {
		d.Point.Note("the failures of %s are priced by rule, since each step is costly to simulate; that may be off by %.1g%% of its time", job.Label(), 100*max(outcome.Doubt, 0.001))
		outcome.Doubt = 0
	}
	d.noteDoubt(job, max(undisturbed.Doubt, outcome.Doubt))
	r.Disturbance = &Disturbance{
		Undisturbed: share * undisturbed.Time, Fates: listFates(outcome.Fates), Cause: strings.Join(outcome.Causes, "; "),
		Faults: outcome.Failures, Recoveries: outcome.Recoveries, Checkpoints: outcome.Checkpoints, Timeline: outcome.Timeline,
		Priced: outcome.Priced, Resent: outcome.Resent, TableEntries: outcome.Entries,
	}
	if outcome.Receipts != nil {
		r.Delivery = deliveryOf(outcome.Receipts, job.Call.Roots(), outcome.Fates)
	}
	r.Tried = d.site.Drawn.Tried(d.site.Number)
	if !outcome.Finished {
		r.Status, r.Reason = study.Failed, outcome.Reason
		r.Time = share * outcome.Time
		r.TimeLost = r.Time
		r.recordSent(&outcome.Sent)
		return
	}
	r.record(job, d.intact, t)
	r.recordSent(&outcome.Sent)
	r.stretch(share*outcome.Time, share*outcome.Lost, outcome.Useful)
	if outcome.Whole != nil {
		r.Packets = describePackets(d.site.Fabric, outcome.Whole, 1, outcome.Time, d.Point.Study.Links)
	} else {
		r.Packets = d.packetsOf(d.site, undisturbed, outcome.Time)
	}
}

// stretch turns an undisturbed result into that of a job that took the given time, lost some of it, and
// did a share of its work.
func (r *Result) stretch(time, lost units.Seconds, useful float64) {
	undisturbed := r.Time
	kept := time - lost
	r.Time, r.TimeLost = time, lost
	r.Slowdown = 1
	r.Goodput = useful
	if lost > 0 {
		r.Goodput *= shareOf(kept, time)
	}
	if undisturbed > 0 {
		r.Slowdown += float64(lost / undisturbed)
	}
	if kept < undisturbed*(1-1e-12) {
		scale := kept / undisturbed
		r.Parts = r.Parts.times(scale)
		r.LowerBound *= scale
		if r.Busiest != nil {
			r.Busiest.Bytes = units.Bytes(float64(r.Busiest.Bytes) * float64(scale))
		}
	}
	r.Parts.Failures = lost
	r.LowerBound = min(r.LowerBound, time)
	r.AlgorithmBandwidth *= useful / r.Slowdown
	r.BusBandwidth *= useful / r.Slowdown
	if r.Workload != nil {
		r.Tokens /= r.Slowdown
	}
	if r.Busiest != nil && lost > 0 {
		r.Busiest.Utilisation *= shareOf(kept, time)
	}
	if lost > kept {
		r.Bottleneck = "failures"
	}
}
