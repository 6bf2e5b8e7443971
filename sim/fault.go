package sim

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Faults is what goes wrong during a run, and how the fabric and the job respond.
//
// A fault strikes after all else that happens at its instant, so a delivery at that instant counts.
// One at or before time zero strikes before the job starts.
type Faults struct {
	// List is in order of At.
	List []Fault
	Response
	// Reroute makes the router for a new state of the fabric.
	Reroute func(*topology.Health) (routing.Router, error)
	// Persevere has the ranks go on as far as they can after a loss. Otherwise the run ends there.
	Persevere bool
	// Repair mends a job's broken multicast tree. Without it, the run ends once the trees are due to
	// be rebuilt. Job 0 is the measured one.
	Repair func(job int, broken *schedule.Group, health *topology.Health) (schedule.Detour, error)
}

// LongAgo is the time of a fault that the fabric has always known of.
const LongAgo = -100 * units.Day

// Fault takes parts down, or slows them, for a time.
type Fault struct {
	// At may be negative. Until is units.Forever for good.
	At, Until units.Time
	Hosts     []topology.HostID
	Nodes     []topology.NodeID
	Links     []topology.LinkID
	// Rate, if not zero, is the most that the Links carry, in place of going down.
	Rate units.Rate
	// Slowdown, if not zero, multiplies the processor time of the Hosts, in place of their dying.
	Slowdown float64
}

// Frozen is the Slowdown of a host that does nothing at all. Its NIC goes on.
var Frozen = math.Inf(1)

// Outage reports whether the parts stop working altogether.
func (f *Fault) Outage() bool { return f.Rate == 0 && f.Slowdown == 0 }

// latestEdge is when a fault that has begun last changed anything.
func (f *Fault) latestEdge(now units.Time) units.Time {
	if f.Until <= now {
		return f.Until
	}
	return f.At
}

// Apply marks an outage's parts as failed.
func (f *Fault) Apply(health *topology.Health) {
	if !f.Outage() {
		return
	}
	for _, host := range f.Hosts {
		health.FailHost(host)
	}
	for _, node := range f.Nodes {
		health.FailNode(node)
	}
	for _, link := range f.Links {
		health.FailLink(link)
	}
}

// Cables lists the links that the fault silences or slows.
func (f *Fault) Cables(fabric *topology.Fabric) []topology.LinkID {
	links, nodes := slices.Clone(f.Links), slices.Clone(f.Nodes)
	for _, host := range f.Hosts {
		for rail := 0; f.Outage() && rail < fabric.Rails(host); rail++ {
			nodes = append(nodes, fabric.NIC(host, rail))
		}
	}
	for _, node := range nodes {
		for _, c := range fabric.Ports(node) {
			links = append(links, c.Link())
		}
	}
	return links
}

// Response is how fast a fabric reacts. The zero value reacts at once, and never gives up while a path
// may return. The `key` tags name the fields in scenario files.
type Response struct {
	// Detection is the time until a change is noticed, by the subnet manager and by the job.
	Detection units.Time `key:"detection"`
	// Recompute and Install are what new tables then take.
	Recompute units.Time `key:"recompute"`
	Install   units.Time `key:"install"`
	// Failover is the time until hosts stop using a rail whose path is dead, or use it again.
	Failover units.Time `key:"failover"`
	// A stalled transfer tries again after each Timeout, and gives up when Retries of them have failed.
	Timeout units.Time `key:"timeout"`
	Retries int        `key:"retries"`
}

// Rerouting is the time from a change until the routes reflect it.
func (r *Response) Rerouting() units.Time { return r.Detection.Plus(r.Recompute).Plus(r.Install) }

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
	// Culprits are the faults at the root of it, as indices into Faults.List.
	Culprits []int
	// Symptom says what went wrong first.
	Symptom string
	// BrokenTree is set if the run ended only because multicast trees are to be rebuilt.
	BrokenTree bool
}

// Event is a response to a fault.
type Event struct {
	At   units.Time
	What string
}
