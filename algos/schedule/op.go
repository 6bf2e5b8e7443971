package schedule

import (
	"iter"
	"math"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Kind is what an operation does.
type Kind uint8

// The kinds of operation. Those up to Compute stay in flight until they complete.
const (
	Send Kind = iota
	Recv
	GroupSend
	GroupRecv
	Compute
	Copy
	Reduce
	Wait
)

// Tag tells apart messages between the same two ranks. Those with one tag match in order.
type Tag uint32

// Wildcards for a receive. See Schedule.Wildcards.
const (
	AnyRank Rank = -1
	AnyTag  Tag  = math.MaxUint32
)

// HasWildcard reports whether it is a receive from any rank, or of any tag.
func (o *Op) HasWildcard() bool { return o.Kind == Recv && (o.Peer == AnyRank || o.Tag == AnyTag) }

// Patience is the number of waits that pass an operation by before one waits for it.
type Patience uint8

// Limits of Patience.
const (
	MaxPatience Patience = 3
	// Pooled operations are awaited only by Step.WaitUntil, and at the end of the phase.
	Pooled Patience = MaxPatience + 1
)

// Op is one operation of one rank. Make one with the methods of Step. The fields are packed because
// a run writes millions of them a second.
type Op struct {
	Kind     Kind
	Patience Patience
	// CPU is the processor of the rank that pays for the operation. Processors other than 0 work in parallel with 0.
	CPU uint8
	// Rail, if not zero, is one more than the rail that a send must use, modulo the host's rails.
	Rail uint8
	Tag  Tag
	// Peer is the other rank of a send or receive.
	Peer Rank

	buffer, fromBuffer Buffer
	// Pace is zero for a message of MPI.
	Pace         PaceID
	offset, size units.Bytes
	operand      int64 // a source offset, a duration, a count or a mark, by Kind
	run, stride  units.Bytes
}

// Size is the number of bytes that the operation moves.
func (o *Op) Size() units.Bytes { return o.size }

// Data is what the operation sends, or where it writes. See also Pieces.
func (o *Op) Data() Span { return o.buffer.At(o.offset, o.size) }

// From is what a Copy or Reduce reads.
func (o *Op) From() Span { return o.fromBuffer.At(units.Bytes(o.operand), o.size) }

// Group is the group of a GroupSend or GroupRecv.
func (o *Op) Group() GroupID { return GroupID(o.Peer) }

// Duration is how long a Compute takes.
func (o *Op) Duration() units.Time { return units.Time(o.operand) }

// overhead is the tag of a Compute that is a cost of communicating. See [Step.Overhead].
const overhead Tag = 1

// IsOverhead reports whether a Compute is a cost of communicating.
func (o *Op) IsOverhead() bool { return o.Tag == overhead }

// InFlight is the number of pooled operations that a Wait leaves in flight.
func (o *Op) InFlight() int32 { return int32(o.operand) }

// Tagged sets the tag, which is otherwise 0.
func (o *Op) Tagged(tag Tag) *Op { o.Tag = tag; return o }

// Later keeps the operation in flight past the given number of waits, as a pipeline needs.
func (o *Op) Later(waits Patience) *Op { o.Patience = waits; return o }

// Pool leaves the operation to Step.WaitUntil.
func (o *Op) Pool() *Op { o.Patience = Pooled; return o }

// Nonblocking marks a send that MPI_Isend would start, for which a library may pick another protocol.
func (o *Op) Nonblocking() *Op { o.operand = 1; return o }

// IsNonblocking reports whether a send was marked by [Op.Nonblocking].
func (o *Op) IsNonblocking() bool { return o.operand != 0 }

// Paced has a send go over a connection of its own pace.
func (o *Op) Paced(pace PaceID) *Op { o.Pace = pace; return o }

// OnRail pins a send to a rail.
func (o *Op) OnRail(rail int) *Op { o.Rail = uint8(rail%255 + 1); return o }

// Strided lays Data out in runs of the given length whose starts lie stride apart, as an MPI vector
// type does. The stride may be negative.
func (o *Op) Strided(run, stride units.Bytes) *Op { o.run, o.stride = run, stride; return o }

// Move has the operation use other places for the spans that it reads and writes.
func (o *Op) Move(place func(Span) Span) {
	if o.Kind == Copy || o.Kind == Reduce {
		from := place(o.From())
		o.fromBuffer, o.operand = from.Buffer, int64(from.Offset)
	}
	data := place(o.Data())
	o.buffer, o.offset = data.Buffer, data.Offset
}

// IsLike reports whether two operations differ only in where their data lies within its buffers.
func (o *Op) IsLike(other *Op) bool {
	isLocal := o.Kind == Copy || o.Kind == Reduce
	return o.Kind == other.Kind && o.Patience == other.Patience && o.CPU == other.CPU && o.Rail == other.Rail &&
		o.Tag == other.Tag && o.Peer == other.Peer && o.Pace == other.Pace && o.buffer == other.buffer &&
		o.size == other.size && o.IsStrided() == other.IsStrided() && (isLocal || o.operand == other.operand)
}

// IsStrided reports whether Data lies in several pieces.
func (o *Op) IsStrided() bool { return o.run > 0 && o.run < o.size }

// Pieces yields the contiguous parts of Data, in the order in which a message carries them.
func (o *Op) Pieces() iter.Seq[Span] {
	return func(yield func(Span) bool) {
		run := o.run
		if run <= 0 {
			run = o.size
		}
		for offset, left := o.offset, o.size; left > 0; offset, left = offset+o.stride, left-run {
			if !yield(o.buffer.At(offset, min(run, left))) {
				return
			}
		}
	}
}
