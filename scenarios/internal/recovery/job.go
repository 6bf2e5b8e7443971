package recovery

import (
	"context"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Job is a placed job, and what befalls it.
type Job struct {
	// Hosts gives each rank's host, and Spares the free ones in order of preference.
	Hosts, Spares []topology.HostID
	// Neighbours are the hosts of background jobs.
	Neighbours []topology.HostID
	// Roots are the ranks that the operation cannot do without, unless a mode can name others.
	// RootsHoldData is set if none can, as they have the only copy.
	Roots         []schedule.Rank
	RootsHoldData bool
	// Steady has the iterations and their compute. Its Simulate is not used.
	Steady steady.Job
	// Computes is the compute within an iteration, of a job that is a graph.
	Computes units.Seconds
	// FailsOver is set if its transfers can leave a NIC that fails.
	FailsOver bool
	// AlwaysPriced prices the faults of any job that allows it, however cheap their windows.
	AlwaysPriced bool
	// Undisturbed is the job with no faults, checkpoints or logging.
	Undisturbed Pace
	// Health is the fabric before any fault.
	Health *topology.Health
	Faults []Source
	Policy Policy
	// Simulate runs a round, with its laps.
	Simulate func(ctx context.Context, round Round) (Attempt, error)
	// Retable puts the trees of a round in the switches' tables. It is nil for a job that does not multicast.
	Retable func(ctx context.Context, round Round) Tables
	// Broadcast is nil for any other operation.
	Broadcast *Broadcast
}

// Tables says how many of the entries of a job's trees had to change.
type Tables struct{ Changed, Entries int }

// Broadcast is what healing needs to know of one.
type Broadcast struct {
	Size  units.Bytes
	Teams []algos.Team
	// Adopts has holders serve the orphans as soon as a loss is noticed. Heals has them do so when all else has failed.
	Adopts, Heals bool
}

// Pace is a job's steady state.
type Pace struct {
	*steady.Curve
	// Used has the links that the jobs may cross, if there are no faults to go around.
	Used *bitset.BitSet
}

// loners marks the ranks that do nothing but compute. It is nil if there are none.
func (p Pace) loners(compute units.Time) (marks []bool) {
	for rank, laps := range p.Longer.Laps.Ranks {
		if laps.Talks || laps.Count == 0 || laps.Latest[0]-laps.Latest[1] > compute || laps.Count == 1 && laps.Latest[0] > 0 {
			continue
		}
		if marks == nil {
			marks = make([]bool, len(p.Longer.Laps.Ranks))
		}
		marks[rank] = true
	}
	return marks
}

// Round is one simulation, of some iterations.
type Round struct {
	// Members are the original ranks that still take part, and Hosts their hosts.
	Members    []schedule.Rank
	Hosts      []topology.HostID
	Iterations int
	Compute    units.Time
	Loners     sim.Loners
	// Resumed is set if iterations came before these, and GoesOn if more follow.
	Resumed, GoesOn bool
	// Connected is when the ranks last started together, on the round's own clock.
	Connected units.Time
	// Logged is set if senders keep a copy of their messages.
	Logged bool
	// Origin is when its clock starts, on the job's. It is nil if it has no place in the job's course.
	Origin *units.Seconds
	// Afresh is set if no iteration has been done since the ranks last started together. Recoveries counts those so far.
	Afresh     bool
	Recoveries int
	// IsProbe is set if it only checks on a round that came before, and so is not worth watching.
	IsProbe bool
	// Rescue, if not nil, replaces the job's own call.
	Rescue *Rescue
	// Faults has only its List, Later and Still filled in. It is nil if there are none.
	Faults *sim.Faults
	// Used is as in Pace. Simulate adds to it if there are no faults, and otherwise keeps the routes for as
	// long as none of those links is cut.
	Used *bitset.BitSet
}

// Attempt is how a Round went.
type Attempt struct {
	sim.Result
	// Replan is set if it ended at a death so that multicast trees can be rebuilt over the survivors.
	Replan bool
	// Unfit is set if it never began, since the algorithm cannot work with these ranks.
	Unfit bool
}

// Outcome is how a job went.
type Outcome struct {
	Finished bool
	// Time is when the job finished or stopped.
	Time units.Seconds
	// Lost is the part of Time that failures, checkpoints and logging cost a job that finished.
	Lost units.Seconds
	// Useful is the share of the job's work that was done and kept.
	Useful float64
	// Fates is by original rank. Causes names the faults behind the last loss, and Reason why it was fatal.
	Fates  []sim.Fate
	Causes []string
	Reason string
	// Failures counts the faults that began during the run.
	Failures, Recoveries, Checkpoints int
	// Timeline is in order of time. Past MaxTimeline entries it keeps the earliest, and the last.
	Timeline []Entry
	// Sent is all that the job sent, repeats included.
	Sent Tally
	// Receipts has, for a broadcast, when each original rank had the data of the latest iteration, or Never.
	Receipts []units.Seconds
	// Resent is the bytes of a multicast or a broadcast's vector that were sent again, and Entries counts the table entries that changed.
	Resent  units.Bytes
	Entries int
	// Whole is the one simulation that the job was, or nil if it was not one.
	Whole *sim.Result
	// Priced is set if faults were priced by rule, and not simulated.
	Priced bool
	// Doubt is the greatest of any steady state that it followed. See [steady.Curve].
	Doubt float64
}

// MaxTimeline is the limit on Outcome.Timeline.
const MaxTimeline = 1000

// Entry is something that happened.
type Entry struct {
	At    units.Seconds `json:"time_s"`
	Event string        `json:"event"`
}
