// Package schedule says who sends what to whom, and knows nothing of time.
//
// A schedule is lazy: each phase is a pure function from a rank and a step to that step's
// operations, so nothing ever holds all of a collective's messages.
package schedule

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxRanks is the limit on the size of a job.
const MaxRanks = 1 << 24

// Rank numbers the processes of a job from zero.
type Rank int32

// Schedule is the program that every rank follows.
type Schedule struct {
	Ranks  int
	Phases []Phase
	// Groups are the multicast and reduction trees that operations refer to by GroupID.
	Groups []Group
	// Wildcards must be set if any receive uses AnyRank or AnyTag. Messages then match in order of
	// arrival, which costs an event each.
	Wildcards bool
	// Paces is nil unless the schedule is NCCL's. Protocol and Channels are then those that it uses.
	Paces    []Pace
	Protocol Protocol
	Channels int
	// Streams, if there are any, describe the same work as the phases, but as pipelines.
	Streams []Stream
	// Graph is nil unless the schedule was made by [Graph.Schedule].
	Graph *Graph
	// Launches is set if its phases pay for starting each call on a GPU.
	Launches bool
	// Plan is zero unless multicasts were planned.
	Plan Plan
	// Ran names the algorithm that this is, if another was asked for, and Why gives the reason.
	Ran, Why string
	// Preferred is set if Ran is NCCL's first choice, and so no fall-back.
	Preferred bool
}

// Plan describes the multicasts of a broadcast.
type Plan struct {
	// Steps is how many follow each other, and Segment the size of the pieces in which they pass the data on.
	Steps   int
	Segment units.Bytes
	// Estimate is the time that they should take, or zero if the objective is steps. ForTime is set if the planner heeded it.
	Estimate units.Time
	ForTime  bool
}

// Phase is a run of steps. A rank leaves it once all that it started there has completed; it does
// not wait for other ranks.
type Phase struct {
	Name string
	// Steps is the number of steps that a rank takes.
	Steps func(rank Rank) int
	// Emit adds the operations of one step to s. It may be called again, and must add the same.
	Emit func(s *Step, rank Rank, step int)
	// Lanes, in place of Steps and Emit, are sequences of phases that a rank runs side by side.
	Lanes [][]Phase
	// Graph, if not nil, has the rank run a lane for each of its tasks, and no others. See [Work.LaneOf].
	Graph *Graph
}

// New makes a schedule of the given phases.
func New(ranks int, phases ...Phase) Schedule { return Schedule{Ranks: ranks, Phases: phases} }

// Rounds is a phase in which every rank takes the same number of steps.
func Rounds(name string, count int, emit func(s *Step, rank Rank, step int)) Phase {
	return Phase{Name: name, Steps: func(Rank) int { return count }, Emit: emit}
}

// Once is a phase of one step.
func Once(name string, emit func(s *Step, rank Rank)) Phase {
	return Rounds(name, 1, func(s *Step, rank Rank, _ int) { emit(s, rank) })
}

// Together is a phase whose lanes advance independently. Lanes that send between the same two
// ranks need different tags.
func Together(name string, lanes ...[]Phase) Phase { return Phase{Name: name, Lanes: lanes} }

// GroupID is an index into Schedule.Groups.
type GroupID int32

// Group is a tree in the network. One transfer over it reduces the data of all sources and hands
// the result to all sinks: one source makes a multicast, and the same ranks on both sides an
// in-switch allreduce. It starts once every source and sink has posted its part.
type Group struct {
	Sources, Sinks []Rank
	// Channels holds every link direction that the transfer crosses, once each, and each after
	// those that feed it.
	Channels []topology.Channel
	// Longest is the longest path through Channels from a source to a sink. It sets the latency.
	Longest []topology.Channel
	// Exclusive transfers take turns with each other on any channel that they share, each acquiring
	// all its channels at once.
	Exclusive bool
	// Lay, if not nil, gives Channels and Longest when they are needed, which saves holding them for a
	// great many groups. See Laid.
	Lay func() (channels, longest []topology.Channel)
	// Address is zero for a multicast to a range. Otherwise it numbers, from 1, the entry that the group
	// has in the switches' tables. Groups on one spanning tree share it.
	Address int32
	// Pace is not zero for a group of NCCL's, whose transfers go one after another. Such a group with no
	// Channels lies in an NVSwitch.
	Pace PaceID
	// Stream, if not nil, is carried in place of a transfer. The sources are its ranks.
	Stream *Stream
}

// Laid is the group with its channels filled in.
func (g *Group) Laid() *Group {
	if g.Lay == nil {
		return g
	}
	laid := *g
	laid.Channels, laid.Longest = g.Lay()
	laid.Lay = nil
	return &laid
}

// SendsDatagrams reports whether a failure stops a transfer only for the sinks beyond it. Any other
// transfer waits for all its members.
func (g *Group) SendsDatagrams() bool { return g.Address != 0 && len(g.Sources) == 1 }

// Detour stands in for a group whose tree is broken. Its stages follow each other, and the groups of
// one stage go at once.
type Detour struct {
	Stages [][]Group
	// Changed lists those of the tree's Switches that need new tables.
	Changed  []topology.NodeID
	Switches int
}
