package recovery

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ledger follows who holds what of a broadcast's latest iteration, through all the attempts at it.
// When each had all of it is in Outcome.Receipts.
type ledger struct {
	iteration int
	// held is, by original rank, how much of the vector it has. sent is the most that any rank has been sent.
	held []units.Bytes
	sent units.Bytes
}

func (c *course) openLedger(iteration int) {
	if c.Broadcast == nil {
		return
	}
	c.ledger = ledger{iteration: iteration, held: make([]units.Bytes, len(c.Fates))}
	c.Receipts = slices.Repeat([]units.Seconds{Never}, len(c.Fates))
	for _, root := range c.Roots {
		c.Receipts[root] = 0
	}
}

func (c *course) holdsAll(rank schedule.Rank) bool { return c.Receipts[rank] < Never }

func (c *course) enterWindow(w *window, attempt *Attempt) {
	r := attempt.Receipts
	switch {
	case c.Broadcast == nil:
		return
	case r == nil && c.iteration != c.done:
		c.openLedger(c.done)
	case r == nil:
	case w.Rescue != nil:
		c.enter(r, c.iteration, w.origin, w.Members, c.Broadcast.Size-w.Rescue.Size)
	default:
		c.enter(r, c.done+r.Iteration, w.origin, w.Members, 0)
	}
	if attempt.Loss == nil || !c.Policy.Mode.Recovers() {
		return
	}
	for member, fate := range attempt.Loss.Fates {
		if rank := w.Members[member]; fate == sim.Died && !slices.Contains(c.Roots, rank) { // It starts afresh, if at all.
			c.Receipts[rank], c.held[rank] = Never, 0
		}
	}
}

// enter takes in the receipts of a simulation that sent the vector from an offset on.
func (c *course) enter(r *sim.Receipts, iteration int, origin units.Seconds, members []schedule.Rank, from units.Bytes) {
	size := c.Broadcast.Size - from
	if iteration != c.iteration {
		if c.iteration >= c.done {
			c.Resent += c.sent
		}
		c.openLedger(iteration)
	}
	var lacking []schedule.Rank
	var furthest units.Bytes
	common := []schedule.Span{schedule.Output.First(size)}
	for member, rank := range members {
		got := size
		if !r.Ended[member] {
			got = sizeOf(r.Held[member])
		}
		switch {
		case c.Receipts[rank] == 0 && slices.Contains(c.Roots, rank):
			continue
		case got >= size:
			c.Receipts[rank] = min(c.Receipts[rank], origin+units.SecondsOf(r.At[member]))
		case !c.holdsAll(rank) && !r.Died[member]:
			lacking = append(lacking, rank)
			common = overlap(common, r.Held[member])
		}
		if r.At[member] > 0 {
			furthest = max(furthest, got)
		}
	}
	// Orphans go on together, so each counts only what all of them have.
	for _, rank := range lacking {
		c.held[rank] = max(c.held[rank], from+sizeOf(common))
	}
	c.Resent += max(0, min(from+furthest, c.sent)-from)
	c.sent = max(c.sent, from+furthest)
}

func sizeOf(spans []schedule.Span) (size units.Bytes) {
	for _, span := range spans {
		size += span.Size
	}
	return size
}

// overlap is what two sorted lists of spans have in common.
func overlap(a, b []schedule.Span) (common []schedule.Span) {
	for len(a) > 0 && len(b) > 0 {
		if first, end := max(a[0].Offset, b[0].Offset), min(a[0].End(), b[0].End()); first < end {
			common = append(common, schedule.Output.At(first, end-first))
		}
		if a[0].End() < b[0].End() {
			a = a[1:]
		} else {
			b = b[1:]
		}
	}
	return common
}
