package offload

import (
	"slices"
	"sort"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Unless it was planned for time, a pipeline has up to defaultSegments pieces, of at least smallestSegment. Filling it then
// adds under 2% a step to a large message, and small ones pay for no extra messages.
const (
	defaultSegments             = 64
	smallestSegment units.Bytes = 16 << 10
)

// relay carries out transfers step by step. Piece k of a transfer in step s moves in round s+k, so
// all ranks meet their transfers in one order, and none can wait for another in a circle.
type relay struct {
	transfers []transfer // in order of step
	// first is the group of the first transfer, and the others follow it.
	first schedule.GroupID
	// receives and sends list, in order, the transfers that each rank is a sink and a source of, counted from the first.
	receives, sends lists[schedule.GroupID]
}

func (w *way) newRelay(transfers []transfer) *relay {
	slices.SortStableFunc(transfers, func(a, b transfer) int { return a.step - b.step })
	by := func(side func(t *transfer) []rank) lists[schedule.GroupID] {
		return newLists(w.Ranks, func(add func(rank, schedule.GroupID)) {
			for id := range transfers {
				for _, r := range side(&transfers[id]) {
					add(r, schedule.GroupID(id))
				}
			}
		})
	}
	first := schedule.GroupID(len(w.call.groups))
	for _, t := range transfers {
		w.add(t.Group)
	}
	return &relay{transfers, first, by(func(t *transfer) []rank { return t.Sinks }), by(func(t *transfer) []rank { return t.Sources })}
}

func (r *relay) steps() int {
	if len(r.transfers) == 0 {
		return 0
	}
	return r.transfers[len(r.transfers)-1].step + 1
}

func (r *relay) includes(self rank) bool { return len(r.receives.of(self))+len(r.sends.of(self)) > 0 }

func piecesOf(size, segment units.Bytes) int { return int(max(size-1, 0)/segment) + 1 }

// pieceOf is the k-th segment of a span. Even an empty span has a first.
func pieceOf(whole schedule.Span, k int, segment units.Bytes) (_ schedule.Span, exists bool) {
	offset := units.Bytes(k) * segment
	return whole.Buffer.At(whole.Offset+offset, min(segment, whole.Size-offset)), offset == 0 || offset < whole.Size
}

// segment is the size of the pieces in which to send so many bytes. It is at least one element.
func (r *relay) segment(j *job, size units.Bytes) units.Bytes {
	segment := j.Segment
	switch {
	case segment > 0:
	case r.steps() > 1:
		segment = max(smallestSegment, size/defaultSegments+j.Element)
	default:
		segment = size
	}
	return max(segment/j.Element, 1) * j.Element
}

// phase moves each origin's data, of at most the given size, in pieces of a segment.
func (r *relay) phase(name string, size, segment units.Bytes, data func(origin rank) schedule.Span) []schedule.Phase {
	pieces := piecesOf(size, segment)
	// active is the part of a rank's list that has a piece in a round.
	active := func(ids []schedule.GroupID, round int) []schedule.GroupID {
		after := func(step int) int {
			return sort.Search(len(ids), func(i int) bool { return r.transfers[ids[i]].step > step })
		}
		return ids[after(round-pieces):after(round)]
	}
	piece := func(id schedule.GroupID, round int) (_ schedule.Span, exists bool) {
		t := &r.transfers[id]
		return pieceOf(data(t.origin), round-t.step, segment)
	}
	rounds := func(self rank) int {
		if !r.includes(self) {
			return 0
		}
		return r.steps() + pieces - 1
	}
	return []schedule.Phase{{Name: name, Steps: rounds, Emit: func(s *step, self rank, round int) {
		for _, id := range active(r.receives.of(self), round) {
			if span, exists := piece(id, round); exists {
				s.GroupRecv(r.first+id, span)
			}
		}
		for _, id := range active(r.sends.of(self), round) {
			if span, exists := piece(id, round); exists {
				s.GroupSend(r.first+id, span)
			}
		}
	}}}
}

// stream moves one origin's data with two pieces under way on each multicast, so that each can follow on
// the heels of the last. A rank waits only for the one that feeds it and those that it feeds.
func (r *relay) stream(name string, data schedule.Span, segment units.Bytes) []schedule.Phase {
	pieces := piecesOf(data.Size, segment)
	rounds := func(self rank) int {
		if !r.includes(self) {
			return 0
		}
		return pieces + 1
	}
	return []schedule.Phase{{Name: name, Steps: rounds, Emit: func(s *step, self rank, round int) {
		if last := round - 1; last >= 0 {
			span, _ := pieceOf(data, last, segment)
			for _, id := range r.sends.of(self) {
				s.GroupSend(r.first+id, span).Tagged(schedule.Tag(last & 1)).Later(1)
			}
		}
		for _, id := range r.receives.of(self) {
			if round == 0 {
				span, _ := pieceOf(data, 0, segment)
				s.GroupRecv(r.first+id, span)
			}
			if span, exists := pieceOf(data, round+1, segment); exists {
				s.GroupRecv(r.first+id, span).Tagged(schedule.Tag((round + 1) & 1)).Later(1)
			}
		}
		s.Wait()
	}}}
}
