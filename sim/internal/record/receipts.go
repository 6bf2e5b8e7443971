package record

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Receipts says what the ranks got in one iteration: the first that some living rank did not end, or else the last.
type Receipts struct {
	// Iteration counts from zero.
	Iteration int
	// At is when each rank last received, and Ended whether it ended the iteration.
	At          []units.Time
	Ended, Died []bool
	// Held lists, in order, the parts of its output that a rank has received, if it has not ended. It is nil
	// if nothing could fail.
	Held [][]schedule.Span
}

// ReceiptBook makes the Receipts of a job.
type ReceiptBook struct {
	// latest is of a rank's present iteration, and before of the last that it ended.
	latest, before []units.Time
	laps           []int32
	held           [][]schedule.Span
}

// NewReceiptBook is for a job of so many ranks.
func NewReceiptBook(ranks int, mayFail bool) *ReceiptBook {
	b := &ReceiptBook{latest: make([]units.Time, ranks), before: make([]units.Time, ranks), laps: make([]int32, ranks)}
	if mayFail {
		b.held = make([][]schedule.Span, ranks)
	}
	return b
}

// TracksSpans reports whether it needs to be told what is received, and not only when.
func (b *ReceiptBook) TracksSpans() bool { return b.held != nil }

// Received is told that a rank has got a span, or part of one.
func (b *ReceiptBook) Received(rank schedule.Rank, data schedule.Span, at units.Time) {
	b.latest[rank] = max(b.latest[rank], at)
	if b.held != nil && data.Buffer == schedule.Output && data.Size > 0 {
		b.held[rank] = withSpan(b.held[rank], data)
	}
}

// withSpan adds to sorted spans that do not touch, and joins those that then do.
func withSpan(spans []schedule.Span, added schedule.Span) []schedule.Span {
	from := 0
	for from < len(spans) && spans[from].End() < added.Offset {
		from++
	}
	to := from
	for ; to < len(spans) && spans[to].Offset <= added.End(); to++ {
		first := min(added.Offset, spans[to].Offset)
		added = added.Buffer.At(first, max(added.End(), spans[to].End())-first)
	}
	return slices.Replace(spans, from, to, added)
}

// Lap is told when a rank ends an iteration.
func (b *ReceiptBook) Lap(rank schedule.Rank) {
	b.before[rank] = b.latest[rank]
	b.laps[rank]++
	if b.held != nil {
		b.held[rank] = b.held[rank][:0]
	}
}

// Finish is for a job that was to do so many iterations.
func (b *ReceiptBook) Finish(iterations int, isDead func(schedule.Rank) bool) *Receipts {
	r := &Receipts{Iteration: iterations - 1, At: b.latest, Ended: make([]bool, len(b.laps)), Died: make([]bool, len(b.laps)), Held: b.held}
	for rank, laps := range b.laps {
		r.Died[rank] = isDead(schedule.Rank(rank))
		if !r.Died[rank] {
			r.Iteration = min(r.Iteration, int(laps))
		}
	}
	for rank, laps := range b.laps {
		if int(laps) > r.Iteration {
			r.At[rank] = b.before[rank]
			r.Ended[rank] = true
		}
	}
	return r
}
