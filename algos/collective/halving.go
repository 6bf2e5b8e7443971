package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// halving is Rabenseifner's reduce-scatter. In round k, the two players whose places differ in bit k
// each keep one half of their part of the vector and give away the other.
type halving struct {
	fold
	// sum is where a rank adds up the vector.
	sum func(r rank) span
	// middle is the offset at which a round cuts a part. The bits of place below the round's say which part.
	middle func(part span, place rank, round int) units.Bytes
}

// halveElements cuts each part in the middle, as Open MPI does. An odd element goes to the upper half.
func (j *job) halveElements(sum func(rank) span) *halving {
	count := units.Bytes(j.Count())
	return &halving{newFold(j.Ranks, evenPlays), sum, func(part span, place rank, round int) units.Bytes {
		// Each upper half taken so far was rounded up, which adds its bit to the count.
		return part.Offset + (count+units.Bytes(place&(1<<round-1)))>>(round+1)*j.Element
	}}
}

// halveBlocks gives the vector a block for each place, and cuts each part at its middle block.
func halveBlocks(f fold, sum func(rank) span, start func(block rank) units.Bytes) *halving {
	return &halving{f, sum, func(_ span, place rank, round int) units.Bytes {
		return start(f.mirror(place&(1<<round-1) | 1<<round))
	}}
}

// halveEvenBlocks is halveBlocks with blocks of nearly equal size, as MPICH has them.
func (j *job) halveEvenBlocks(player rank, sum func(rank) span) *halving {
	f := newFold(j.Ranks, player)
	blocks := splitEvenly(output.First(j.Size), j.Element, int(f.places()))
	return halveBlocks(f, sum, blocks.start)
}

// halves is what rank r, at a place, keeps and gives in a round.
func (h *halving) halves(r, place rank, round int) (keep, give span) {
	keep = h.sum(r)
	for k := range round + 1 {
		middle := h.middle(keep, place, k)
		keep, give = keep.Buffer.At(keep.Offset, middle-keep.Offset), keep.Buffer.At(middle, keep.End()-middle)
		if place>>k&1 == 1 {
			keep, give = give, keep
		}
	}
	return keep, give
}

func (h *halving) foldIn() schedule.Phase { return h.in(h.sum, scratch+1) }

// foldInByHalves shares the work of a fold: each of a pair sums one half, and the player gets both.
func (h *halving) foldInByHalves() schedule.Phase {
	return h.inPairs("fold in", func(s *step, r rank) {
		keep, give := h.halves(r, r&1, 0)
		exchangeAndReduce(s, r^1, give, keep)
		if h.sitsOut(r) {
			s.Send(r^1, keep)
		} else {
			s.Recv(r^1, give)
		}
	})
}

func (h *halving) reduceScatter() schedule.Phase {
	return h.rounds("reduce-scatter", func(s *step, r rank, k int) {
		keep, give := h.halves(r, h.place(r), k)
		exchangeAndReduce(s, h.partner(r, k), give, keep)
	})
}

// allgather retraces the reduce-scatter, so that the parts double until each player has the whole.
func (h *halving) allgather() schedule.Phase {
	return h.rounds("allgather", func(s *step, r rank, k int) {
		round := h.doublings - 1 - k
		have, lack := h.halves(r, h.place(r), round)
		exchange(s, h.partner(r, round), have, lack)
	})
}

// gather is an allgather in which parts move only towards the root. A root that sat out first takes
// over place 0.
func (h *halving) gather(root rank) []schedule.Phase {
	target := h.place(root)
	replaced := root
	if h.sitsOut(root) {
		target = 0
		replaced = h.rankAt(0)
	}
	takeOver := schedule.Once("take over", func(s *step, r rank) {
		part, _ := h.halves(r, 0, h.doublings-1)
		if r == root {
			s.Recv(replaced, part)
		} else {
			s.Send(root, part)
		}
	})
	placeOf := func(r rank) rank {
		if r == root {
			return target
		}
		return h.place(r)
	}
	steps := func(r rank) int { return h.doublings - max(bits.Len(uint(placeOf(r)^target))-1, 0) }
	gather := schedule.Phase{Name: "gather", Steps: steps, Emit: func(s *step, r rank, k int) {
		round := h.doublings - 1 - k
		place := placeOf(r)
		have, lack := h.halves(r, place, round)
		switch peer := place ^ 1<<round; {
		case place>>round == target>>round:
			s.Recv(h.rankAt(peer), lack)
		case peer == target:
			s.Send(root, have)
		default:
			s.Send(h.rankAt(peer), have)
		}
	}}
	return []schedule.Phase{
		only(func(r rank) bool { return root != replaced && (r == root || r == replaced) }, takeOver),
		only(func(r rank) bool { return r == root || r != replaced && !h.sitsOut(r) }, gather),
	}
}
