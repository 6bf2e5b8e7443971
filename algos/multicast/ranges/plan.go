// Package ranges plans broadcasts on fat trees whose switches copy a packet only to consecutive
// hosts, as QsNet's do. Informed hosts pass the data on in steps, and the multicasts of one step
// share no link direction. A planner looks for the fewest steps, or for the least time.
package ranges

import (
	"context"

	"github.com/fabricsim/fabricsim/topology"
)

// Run is a range of consecutive hosts, both ends included.
type Run struct{ First, Last topology.HostID }

// Size is the number of hosts in r.
func (r Run) Size() int { return int(r.Last-r.First) + 1 }

// Holds reports whether a host lies in r.
func (r Run) Holds(host topology.HostID) bool { return r.First <= host && host <= r.Last }

// Multicast climbs from an informed host to a root switch, and descends to every host of a run.
type Multicast struct {
	Source topology.HostID
	Run
	Root topology.NodeID
}

// Plan is a planner's answer.
type Plan struct {
	Steps [][]Multicast
	// LowerBound is a number of steps that no plan can beat.
	LowerBound int
	// Timing is nil unless the plan is for time.
	Timing *Timing
	// Optimal is set if the plan is proved to have the fewest steps or, if it is for time, the least time.
	Optimal bool
	// Nodes is the search effort: the nodes of an exact search, or the multicasts that a heuristic tried.
	Nodes int64
	// Unreachable lists, in order, the members that nothing reaches.
	Unreachable []topology.HostID
}

// Planner finds plans. It must be safe for concurrent use, and give the same plan for the same problem.
type Planner interface {
	// Name is in lower case, with _ between words.
	Name() string
	// Plan serves each of the problem's runs once. If the problem has Costs, it may serve them in pieces, and
	// [Problem.NewTimedPlan] says that it planned for time. It fails with the context's error if that ends first.
	Plan(ctx context.Context, p *Problem) (Plan, error)
}

// Planners lists the planners of this package.
func Planners() []Planner { return []Planner{LargestFirst{}, Greedy{}, Backtracking{}} }

// NewPlan wraps steps in a Plan, with the problem's lower bound and unreachable members.
func (p *Problem) NewPlan(steps [][]Multicast, nodes int64) Plan {
	return Plan{Steps: steps, LowerBound: p.lowerBound, Optimal: len(steps) == p.lowerBound, Nodes: nodes, Unreachable: p.unreachable}
}
