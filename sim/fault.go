package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Faults is what goes wrong during a run, and how the fabric and the job respond.
//
// A fault strikes after all else that happens at its instant, so a delivery at that instant counts.
// One at or before time zero strikes before the job starts.
type Faults struct {
	// List is in order of At. Later, if not nil, gives those that follow it, counting from zero, as the
	// clock nears them. It gives false past the last.
	List  []Fault
	Later func(index int) (Fault, bool)
	// Still keeps the fabric, and all that is known of it, as at time zero.
	Still bool
	Response
	// Reroute makes the router for a new state of the fabric.
	Reroute func(*topology.Health) (routing.Router, error)
	// Persevere has the ranks go on as far as they can after a loss. Otherwise the run ends there.
	Persevere bool
	// Repair mends a job's broken multicast tree. Without it, the run ends once the trees are due to
	// be rebuilt. Job 0 is the measured one.
	Repair func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error)
}

// At gives all the faults by one index: those of List, and then the Later ones.
func (f *Faults) At(index int) (Fault, bool) {
	switch {
	case index < len(f.List):
		return f.List[index], true
	case f.Later == nil:
		return Fault{}, false
	}
	return f.Later(index - len(f.List))
}

// Fault takes parts down, or slows them, for a time.
type Fault = faults.Fault

// LongAgo is the time of a fault that the fabric has always known of.
const LongAgo = faults.LongAgo

// Frozen is the Slowdown of a host that does nothing at all. Its NIC goes on.
var Frozen = faults.Frozen

// Response is how fast a fabric reacts. The zero value reacts at once, and never gives up while a path
// may return. The `key` tags name the fields in scenario files.
type Response struct {
	// Detection is the time until a change is noticed, by the subnet manager and by the job.
	Detection units.Time `key:"detection" range:"0..day"`
	// Recompute and Install are what new tables then take.
	Recompute units.Time `key:"recompute" range:"0..day"`
	Install   units.Time `key:"install" range:"0..day"`
	// Failover is the time until hosts stop using a rail whose path is dead, or use it again.
	Failover units.Time `key:"failover" range:"0..day"`
	// A stalled transfer tries again after each Timeout, and gives up when Retries of them have failed.
	Timeout units.Time `key:"timeout"`
	Retries int        `key:"retries" range:"0..1000"`
}

// Rerouting is the time from a change until the routes reflect it.
func (r *Response) Rerouting() units.Time { return r.Detection.Plus(r.Recompute).Plus(r.Install) }

// TableTime is what it takes to change the entries of some of a tree's switches.
func (r *Response) TableTime(changed, switches int) units.Time {
	return units.Picoseconds(float64(changed) / float64(max(changed, switches, 1)) * float64(r.Recompute+r.Install))
}

// Fate is what became of a rank.
type Fate uint8

// The fates.
const (
	Finished Fate = iota
	Died
	// MissedData is a rank that waits for data that will never come.
	MissedData
	// Waiting is a rank that lacks nothing yet, but waits to send to one that is stuck.
	Waiting
	// Aborted is a rank that was still running when the job was ended.
	Aborted
)

// Loss is why not all ranks finished.
type Loss struct {
	Fates []Fate
	// Culprits are the faults at the root of it, as indices into Faults.List and on into Faults.Later.
	Culprits []int
	// Symptom says what went wrong first.
	Symptom string
	// BrokenTree is set if the run ended only because multicast trees are to be rebuilt.
	BrokenTree bool
}

// MaxEvents is the limit on Result.Events.
const MaxEvents = 1000

// Event is a response to a fault.
type Event struct {
	At   units.Time
	What string
}

// SparesSurvivors reports whether some ranks lived, and all of those finished. It is true of a nil Loss.
func (l *Loss) SparesSurvivors() bool {
	return l == nil || slices.Min(l.Fates) == Finished && slices.Max(l.Fates) <= Died
}

// Loners are ranks that never communicate, and so end all their iterations ahead of the others.
type Loners struct {
	// Marks is by rank, and may be nil.
	Marks []bool
	// End is when they do. No later fault can kill them.
	End units.Time
}
