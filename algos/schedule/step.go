package schedule

import (
	"math"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Step collects what one rank does in one step, in program order. Sends and receives do not block,
// like MPI_Isend and MPI_Irecv. A step that has started any since its last Wait ends with a Wait.
//
// The *Op that a method returns is for chaining, and is valid until the next operation is added.
type Step struct {
	Ops []Op
	// Needs, if there are any, replace program order: each operation starts when its needs are met,
	// and the step ends when all have completed.
	Needs []Need
	// WithoutLocalWork drops copies and reductions, for a consumer to which they mean nothing.
	WithoutLocalWork bool
	// Task is the graph's task that the step belongs to. Iteration is the rank's iteration, from zero.
	Task      *Task
	Iteration int32
	dropped   Op
}

// Need makes one operation wait for another. Both are indices into Step.Ops.
type Need struct {
	Op, After int32
	// Started is set if the other operation need only have started.
	Started bool
}

// Reset empties s for reuse.
func (s *Step) Reset() { s.Ops, s.Needs = s.Ops[:0], s.Needs[:0] }

func (s *Step) add(kind Kind, peer Rank, data Span) *Op {
	s.Ops = append(s.Ops, Op{})
	op := &s.Ops[len(s.Ops)-1]
	op.Kind, op.Peer, op.buffer, op.offset, op.size = kind, peer, data.Buffer, data.Offset, data.Size
	return op
}

// Send starts a message to a rank.
func (s *Step) Send(to Rank, data Span) *Op { return s.add(Send, to, data) }

// Recv posts a receive for a message of at most the span's size.
func (s *Step) Recv(from Rank, into Span) *Op { return s.add(Recv, from, into) }

// GroupSend is a source's part in a multicast or an in-switch reduction. Transfers that are in
// flight together on one group need different tags.
func (s *Step) GroupSend(group GroupID, data Span) *Op { return s.add(GroupSend, Rank(group), data) }

// GroupRecv is a sink's part in a multicast or an in-switch reduction.
func (s *Step) GroupRecv(group GroupID, into Span) *Op { return s.add(GroupRecv, Rank(group), into) }

// Compute keeps the rank's processor busy.
func (s *Step) Compute(duration units.Time) *Op {
	op := s.add(Compute, 0, Span{})
	op.operand = int64(duration)
	return op
}

// Overhead is a Compute that is a cost of communicating.
func (s *Step) Overhead(duration units.Time) { s.Compute(duration).Tag = overhead }

// Copy overwrites into with as many bytes, read from the start of from.
func (s *Step) Copy(into, from Span) *Op { return s.local(Copy, into, from) }

// Reduce combines as many bytes, read from the start of from, with those in into.
func (s *Step) Reduce(into, from Span) *Op { return s.local(Reduce, into, from) }

func (s *Step) local(kind Kind, into, from Span) *Op {
	if s.WithoutLocalWork {
		return &s.dropped
	}
	op := s.add(kind, 0, into)
	op.fromBuffer, op.operand = from.Buffer, int64(from.Offset)
	return op
}

// Wait blocks until the operations in flight have completed, but for those marked Later or Pool.
// The step is emitted again after a Wait that blocks, so a long loop belongs in steps of its own.
func (s *Step) Wait() { s.WaitUntil(math.MaxInt32) }

// WaitUntil is a Wait that also blocks until at most inFlight pooled operations remain, whichever
// they are, like MPI_Waitany.
func (s *Step) WaitUntil(inFlight int) {
	s.add(Wait, 0, Span{}).operand = int64(max(0, min(inFlight, math.MaxInt32)))
}
