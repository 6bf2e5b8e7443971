package multicast

import (
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Planned is one planner's answer in one trial.
type Planned struct {
	Planner string         `json:"planner"`
	Rule    multicast.Rule `json:"rule"`
	Status  study.Status   `json:"status"`
	Reason  string         `json:"reason,omitempty"`
	// Source is a host, and Members counts the job's hosts with it.
	Source  topology.HostID `json:"source"`
	Members int             `json:"members"`
	// Coverage is the share of the members that the plan reaches. Running hosts that are cut off, and that
	// the job would have had, count as members here. A plan that leaves some out is never Optimal.
	Coverage float64 `json:"coverage"`
	// Size is that of the message, if the objective is time. Timing is then given for a range multicast.
	Size units.Bytes `json:"size_bytes,omitempty"`
	*Timing
	// Runs is the number of ranges that a range multicast must serve.
	Runs       int `json:"runs,omitempty"`
	Steps      int `json:"steps"`
	LowerBound int `json:"lower_bound"`
	// Optimal is set if the plan is proved to be the best.
	Optimal bool `json:"optimal"`
	// Nodes is the effort of the search.
	Nodes int64 `json:"nodes"`
	// Unserved lists the members that no multicast can reach.
	Unserved string `json:"unserved,omitempty"`
	*TableCost
	Sweep spec.Swept `json:"sweep,omitempty"`
	Case  int        `json:"case"`
	sites.Trial
	// Plan holds the steps of a range multicast, and Trees the trees of table multicast.
	Plan  [][]RangeMulticast `json:"plan,omitzero"`
	Trees []SpanningTree     `json:"trees,omitzero"`

	// problem is the same for results that differ only in planner.
	problem string
	// routes holds the channels of each multicast of each step, if the plan is watched.
	routes [][][]topology.Channel
}

// Timing is a planner's own estimate. See [ranges.Timing].
type Timing struct {
	Time    units.Seconds `json:"time_s"`
	Segment units.Bytes   `json:"segment_bytes"`
	// LeastTime is one that no plan beats, and Gap the share by which Time exceeds it.
	LeastTime units.Seconds `json:"lower_bound_s"`
	Gap       float64       `json:"gap"`
}

func timingOf(t *ranges.Timing) *Timing {
	if t == nil {
		return nil
	}
	gap := float64(t.Time-t.LowerBound) / float64(max(t.LowerBound, 1))
	return &Timing{units.SecondsOf(t.Time), t.Segment, units.SecondsOf(t.LowerBound), gap}
}

// RangeMulticast takes the data from an informed host to a run of hosts.
type RangeMulticast struct {
	Source topology.HostID `json:"source"`
	First  topology.HostID `json:"first"`
	Last   topology.HostID `json:"last"`
	// Root names the switch at which it turns. Column numbers the candidates at that Level.
	Root   string `json:"root"`
	Level  int    `json:"level"`
	Column int    `json:"column"`
}

// cover works out the coverage, given how many hosts the job had to go without.
func (r *Planned) cover(forgone int) {
	r.Coverage = 1
	if missed := hostlist.Count(r.Unserved) + forgone; missed > 0 {
		r.Coverage -= float64(missed) / float64(r.Members+forgone)
		r.Optimal = false
	}
}

// SameProblem reports whether two results differ only in their planner.
func (r *Planned) SameProblem(other *Planned) bool { return r.problem == other.problem }

// Apart lets a ledger keep the result.
func (r *Planned) Apart() (*spec.Swept, *string) { return &r.Sweep, &r.problem }

// Upgrade completes a result that was stored before results had a coverage.
func (r *Planned) Upgrade() {
	if r.Status == study.OK && r.Coverage == 0 {
		optimal := r.Optimal
		r.cover(hostlist.Count(r.Unreachable))
		r.Optimal = optimal
	}
}

// TableCost measures the trees of table multicast.
type TableCost struct {
	Groups int `json:"groups"`
	// MaxLinkGroups is the most groups on one link between switches.
	MaxLinkGroups int `json:"max_link_groups"`
	Depth         int `json:"depth"`
	Links         int `json:"links"`
	// Bound is the load, depth and links that no plan beats, compared in that order.
	Bound [3]int `json:"cost_bound"`
	// Refused gives the reason for each join that found no room.
	Refused []string `json:"refused,omitempty"`
}

// SpanningTree is one group's tree.
type SpanningTree struct {
	Members string   `json:"members"`
	Root    string   `json:"root"`
	Links   []string `json:"links"`
}
