package run

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Take is one simulation of a watched job.
type Take struct {
	// Start is when it begins in the recording.
	Start units.Time
	// Members gives the number that each of its ranks began the job with, and Job has their hosts and schedule.
	Members []schedule.Rank
	Job     sim.Job
	Router  routing.Router
	// Rescued is what is left of the vector, if it only serves the orphans of a broadcast.
	Rescued units.Bytes
	// Detours stood in for its broken trees.
	Detours []schedule.Detour
	Outcome sim.Result

	// origin is nil if it has no place on the job's clock.
	origin *units.Seconds
	faults []sim.Fault
	// struck is set if a fault began in it.
	struck bool
	// still is set if its faults never change.
	still bool
	// afresh and recoveries are as in its round.
	afresh     bool
	recoveries int
}

func newTake(config sim.Config, round recovery.Round, outcome sim.Result, detours []schedule.Detour) Take {
	t := Take{
		Members: slices.Clone(round.Members), Job: config.Job, Router: config.Router, Detours: detours, Outcome: outcome,
		afresh: round.Afresh || round.Rescue != nil, recoveries: round.Recoveries,
		origin: round.Origin, faults: begunBy(config.Faults, outcome.Time), still: config.Faults != nil && config.Faults.Still,
	}
	t.Job.Hosts = slices.Clone(t.Job.Hosts)
	if t.Members == nil {
		t.Members = lists.Matching(len(t.Job.Hosts), func(schedule.Rank) bool { return true })
	}
	if round.Rescue != nil {
		t.Rescued = round.Rescue.Size
	}
	t.struck = slices.ContainsFunc(t.faults, func(f sim.Fault) bool { return f.At >= 0 || !config.Job.Resumed })
	return t
}

// follows reports whether it starts again, or mends what an earlier take left undone, with no work between them.
func (t *Take) follows(earlier *Take) bool {
	return earlier.Outcome.Loss != nil && !earlier.still && t.afresh && t.recoveries <= earlier.recoveries+1
}

// reel keeps the simulations of a job that are worth seeing.
type reel struct {
	// hosts is where the job began.
	hosts []topology.HostID
	// calm is the longest take that no fault struck.
	calm *Take
	// episode is the last take that a fault struck, with those that followed from it.
	episode []Take
}

// Limits on an episode.
const (
	maxTakes   = 8
	maxEpisode = units.Seconds(30 * 86400)
)

func (r *reel) add(t Take) {
	if r.calm == nil {
		r.hosts = t.Job.Hosts
	}
	if !t.struck && (r.calm == nil || t.Job.Iterations > r.calm.Job.Iterations && len(t.Members) == len(r.hosts)) {
		r.calm = &t
	}
	if t.origin == nil {
		return
	}
	// A stretch may be simulated several times, and the last counts.
	before := slices.DeleteFunc(slices.Clone(r.episode), func(old Take) bool { return *old.origin >= *t.origin })
	switch {
	case len(before) > 0 && t.follows(&before[len(before)-1]) && *t.origin-*before[0].origin < maxEpisode:
		r.episode = slices.Concat(before[max(0, len(before)+1-maxTakes):], []Take{t})
	// A steady state among faults shows no more than the change that led to it.
	case t.struck && (!t.still || len(before) == 0):
		r.episode = []Take{t}
	}
}
