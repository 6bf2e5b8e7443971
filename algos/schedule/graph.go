package schedule

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

// The processors of a rank that do the compute of tasks. Its calls go on beside them.
const (
	Computer     = 1
	HostComputer = 2
)

// Graph is a whole workload: programs of tasks, and the calls that those make.
type Graph struct {
	Ranks int
	// Programs each run on a block of so many consecutive ranks. Any ranks beyond those do nothing.
	Programs []*Program
	Block    int
	Calls    []Call
	Noise    Noise
	// ByKind is set if its calls have the causes of a training job.
	ByKind bool
	// WorkingSet is the largest vector of its calls.
	WorkingSet units.Bytes
}

// Call is a schedule for all ranks, which each joins when one of its tasks says so.
type Call struct {
	Schedule Schedule
	// Teams are the ranks that wait for each other in it. A send and a receive have none.
	Teams []Communicator
	// Sends is set if it is the send of a task's message.
	Sends bool
	// Launch is what a rank pays to start it.
	Launch units.Time
	// Foldable is set if its ranks reach it in step, so that it takes the same time on every use.
	// Inside is set if it crosses no NIC.
	Foldable, Inside bool
	Cause            Cause
	// Streamed and Folded are the shortcuts that a simulation is to take. See [Graph.Shortened].
	Streamed, Folded bool
}

// ProgramOf is the program that a rank runs, or nil if it does nothing.
func (g *Graph) ProgramOf(rank Rank) *Program {
	if index := int(rank) / g.Block; index < len(g.Programs) {
		return g.Programs[index]
	}
	return nil
}

// PeerOf is the other end of a rank's send or receive.
func (g *Graph) PeerOf(rank Rank, work *Work) Rank {
	return Rank(int(work.Peer)*g.Block) + rank%Rank(g.Block)
}

// LaneOf says which lane of its phase a task runs: 0 for compute alone, 2c-1 for call c alone, and 2c for
// call c beside compute.
func (w *Work) LaneOf() int {
	if w.Call != 0 && w.Compute > 0 {
		return 2 * int(w.Call)
	}
	return max(0, 2*int(w.Call)-1)
}

// Schedule makes one schedule of it all, with every message.
func (g *Graph) Schedule() Schedule {
	whole := Schedule{Ranks: g.Ranks, Graph: g, Launches: true}
	all := everyone(g.Ranks)
	c := new(combination)
	compute := []Phase{Once("compute", g.emitCompute)}
	tasks := Phase{Name: "tasks", Graph: g, Lanes: [][]Phase{compute}}
	for i := range g.Calls {
		call := &g.Calls[i]
		c.parts = append(c.parts, Part{Communicator: all, Schedule: call.Schedule})
		c.adopt(&whole, &c.parts[i])
		phases := c.apart(call.phases(), int32(i))
		tasks.Lanes = append(tasks.Lanes, phases, []Phase{Together("overlap", compute, phases)})
	}
	whole.Phases = []Phase{tasks}
	whole.Streams, whole.Protocol, whole.Channels = nil, "", 0
	return whole
}

func (g *Graph) emitCompute(s *Step, rank Rank) {
	op := s.Compute(g.Noise.Stretch(s.Task.Compute, rank, s.Iteration, s.Task.Pass))
	switch {
	case s.Task.Compute == 0: // It needs no turn at a processor.
	case s.Task.OnHost:
		op.CPU = HostComputer
	default:
		op.CPU = Computer
	}
}

func (c *Call) phases() []Phase {
	if c.Teams == nil || c.Schedule.Phases == nil {
		return c.Schedule.Phases
	}
	launch := Once("launch", func(s *Step, _ Rank) { s.Overhead(c.Launch) })
	// The last copies and sums take no event, so the tasks that follow would not wait for them.
	settle := Once("settle", func(s *Step, _ Rank) { s.Overhead(0) })
	return slices.Concat([]Phase{launch}, c.Schedule.Phases, []Phase{settle})
}

// apart gives a call's phases groups, paces and tags of their own.
func (c *combination) apart(phases []Phase, call int32) (own []Phase) {
	for _, phase := range phases {
		moved := Phase{Name: phase.Name, Steps: phase.Steps}
		for _, lane := range phase.Lanes {
			moved.Lanes = append(moved.Lanes, c.apart(lane, call))
		}
		moved.Emit = func(s *Step, rank Rank, step int) {
			first := len(s.Ops)
			phase.Emit(s, rank, step)
			for i := first; i < len(s.Ops); i++ {
				op := &s.Ops[i]
				c.translate(op, call)
				if op.Kind <= GroupRecv {
					op.Tag += s.Task.Tag
				}
			}
		}
		own = append(own, moved)
	}
	return own
}

// Uses counts, by call and then by program, the tasks that make the call.
func (g *Graph) Uses() [][]int {
	uses := make([][]int, len(g.Calls))
	for call := range uses {
		uses[call] = make([]int, len(g.Programs))
	}
	for index, program := range g.Programs {
		for _, task := range program.Tasks {
			if task.Call != 0 {
				uses[task.Call-1][index]++
			}
		}
	}
	return uses
}

// Compute is the most that one processor has to do, with no noise.
func (g *Graph) Compute() (most units.Seconds) {
	for _, program := range g.Programs {
		var onHost, rest units.Seconds
		for _, task := range program.Tasks {
			if task.OnHost {
				onHost += units.SecondsOf(task.Compute)
			} else {
				rest += units.SecondsOf(task.Compute)
			}
		}
		most = max(most, onHost, rest)
	}
	return most
}

// Transfer is the schedule of the send, or else the receive, that a task describes. Shape, if not nil, finishes a send.
func (g *Graph) Transfer(sends bool, shape func(op *Op, from Rank)) Schedule {
	if !sends {
		return New(g.Ranks, Once("receive", func(s *Step, rank Rank) {
			s.Recv(g.PeerOf(rank, s.Task.Work), Untracked.First(s.Task.Size))
		}))
	}
	return New(g.Ranks, Once("send", func(s *Step, rank Rank) {
		op := s.Send(g.PeerOf(rank, s.Task.Work), Untracked.First(s.Task.Size))
		if shape != nil {
			shape(op, rank)
		}
	}))
}

// Only is the graph in which the ranks of one program make one call, once.
func (g *Graph) Only(id CallID, program int) *Graph {
	only := &Graph{Ranks: g.Ranks, Block: g.Block, Calls: []Call{g.Calls[id-1]}}
	only.Calls[0].Folded = false
	for range program + 1 {
		only.Programs = append(only.Programs, new(Program))
	}
	only.Programs[program].Add(&Work{Call: 1}, 0)
	return only
}
