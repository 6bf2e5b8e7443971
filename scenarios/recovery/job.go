package recovery

import (
	"context"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Job is a placed job, and what befalls it.
type Job struct {
	// Hosts gives each rank's host, and Spares the free ones in order of preference.
	Hosts, Spares []topology.HostID
	// Root is the rank that the operation cannot do without, or negative.
	Root schedule.Rank
	// Rounds is the number of times that Simulate must succeed. Compute precedes each but the first.
	Rounds  int
	Compute units.Time
	// Health is the fabric before any fault.
	Health   *topology.Health
	Faults   []Source
	Policy   Policy
	Simulate func(ctx context.Context, round Round) (Attempt, error)
}

// Round is one simulation, of an iteration or of all at once.
type Round struct {
	// Hosts and Root describe the ranks that still take part.
	Hosts   []topology.HostID
	Root    schedule.Rank
	Compute units.Time
	// Resumed is set for all rounds but the first.
	Resumed bool
	// Logged is set if senders keep a copy of their messages.
	Logged bool
	Faults []sim.Fault
}

// Attempt is how a Round went.
type Attempt struct {
	sim.Result
	// Replan is set if it ended at a death so that multicast trees can be rebuilt over the survivors.
	Replan bool
}

// Outcome is how a job went.
type Outcome struct {
	Finished bool
	// Time is when the job finished or stopped, and Undisturbed how long it takes with no faults,
	// checkpoints or logging.
	Time, Undisturbed units.Seconds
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
	// First is the first round without faults, and Last the latest that was simulated with them.
	First, Last sim.Result
}

// MaxTimeline is the limit on Outcome.Timeline.
const MaxTimeline = 1000

// Entry is something that happened.
type Entry struct {
	At    units.Seconds `json:"time_s"`
	Event string        `json:"event"`
}
