package verbs

import (
	"crypto/subtle"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const cacheLine units.Bytes = 64

// layout divides a rank's registered memory.
type layout struct {
	buffers [256]device.Span
	// discard takes the untracked data that arrives, so that it never overwrites what is being sent.
	discard  device.Span
	staging  device.Span
	reserved units.Bytes
}

func (l *layout) reserve(size units.Bytes) device.Span {
	span := device.Span{Offset: l.reserved, Size: size}
	l.reserved = min(l.reserved+aligned(size), units.MaxBytes)
	return span
}

func aligned(size units.Bytes) units.Bytes { return (size + cacheLine - 1) &^ (cacheLine - 1) }

func layOut(v *survey) (l layout) {
	for buffer, extent := range v.extents {
		l.buffers[buffer] = l.reserve(extent)
	}
	l.discard = l.reserve(v.extents[schedule.Untracked])
	l.staging = l.reserve(v.staging)
	return l
}

// source is where a span is read.
func (l *layout) source(span schedule.Span) device.Span {
	if span.Buffer == schedule.Untracked || span.Size == 0 {
		span.Offset = 0
	}
	return l.buffers[span.Buffer].Part(span.Offset, span.Size)
}

// target is where a span is written.
func (l *layout) target(span schedule.Span) device.Span {
	if span.Buffer == schedule.Untracked {
		return l.discard.Part(0, span.Size)
	}
	return l.source(span)
}

// pack copies the pieces of an operation's data together.
func (r *rank) pack(op *schedule.Op, into []byte) {
	for piece := range op.Pieces() {
		into = into[copy(into, r.source(piece).Of(r.memory)):]
	}
}

// spread copies or reduces data, which may be short, into the pieces of an operation.
func (r *rank) spread(op *schedule.Op, data []byte) {
	if op.Kind == schedule.Reduce && mayOverlap(op) { // XORBytes refuses that, though a schedule of the user's may ask for it.
		data = slices.Clone(data)
	}
	for piece := range op.Pieces() {
		piece.Size = min(piece.Size, units.Bytes(len(data)))
		into := r.target(piece).Of(r.memory)
		if op.Kind == schedule.Reduce {
			subtle.XORBytes(into, into, data)
		} else {
			copy(into, data)
		}
		data = data[piece.Size:]
	}
}

// Perform implements [progress.Executor].
func (r *rank) Perform(_ schedule.Rank, op *schedule.Op) {
	r.spread(op, r.source(op.From()).Of(r.memory))
}

func mayOverlap(op *schedule.Op) bool {
	from := op.From()
	for piece := range op.Pieces() {
		if piece.Buffer == from.Buffer && piece.Offset < from.Offset+from.Size && from.Offset < piece.Offset+piece.Size {
			return true
		}
	}
	return false
}
