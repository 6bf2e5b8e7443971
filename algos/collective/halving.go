package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// halving is Rabenseifner's reduce-scatter. In round k, the two players whose places differ in bit k
// each keep one half of their part of the vector and give away the other.
type halving struct {
	fold
	// sum is where a rank adds up its part.
	sum func(r rank) schedule.Buffer
	// boundary is the offset at which a part is cut. The part is one of 2^round, and the lowest
	// round bits of place say which.
	boundary func(part span, place rank, round int) units.Bytes
	size     units.Bytes
}

// ompiHalving cuts each part in the middle, with an odd element going to the upper half.
func ompiHalving(j *job, sum func(rank) schedule.Buffer) *halving {
	count := units.Bytes(j.Count())
	return &halving{newFold(j.Ranks, evenPlays), sum, func(part span, place rank, round int) units.Bytes {
		// Each upper half taken so far rounded up, which adds its bit to the count.
		return part.Offset + (count+units.Bytes(place&(1<<round-1)))>>(round+1)*j.Element
	}, j.Size}
}

// halves is what the player at a place keeps and gives in a round.
func (h *halving) halves(b schedule.Buffer, place rank, round int) (keep, give span) {
	keep = b.First(h.size)
	for k := range round + 1 {
		middle := h.boundary(keep, place, k)
		keep, give = b.At(keep.Offset, middle-keep.Offset), b.At(middle, keep.End()-middle)
		if place>>k&1 == 1 {
			keep, give = give, keep
		}
	}
	return keep, give
}

func (h *halving) copyInput() schedule.Phase {
	return schedule.Once("copy", func(s *step, r rank) { s.Copy(h.sum(r).First(h.size), input.First(h.size)) })
}

// foldInByHalves shares the work of a fold: each of a pair sums one half, and the player gets both.
func (h *halving) foldInByHalves() schedule.Phase {
	return h.inPairs("fold in", func(s *step, r rank) {
		keep, give := h.halves(h.sum(r), r&1, 0)
		exchangeAndReduce(s, r^1, give, keep, scratch+1)
		if h.sitsOut(r) {
			s.Send(r^1, keep)
		} else {
			s.Recv(r^1, give)
		}
	})
}

func (h *halving) reduceScatter() schedule.Phase {
	return h.rounds("reduce-scatter", func(s *step, r rank, k int) {
		keep, give := h.halves(h.sum(r), h.place(r), k)
		exchangeAndReduce(s, h.partner(r, k), give, keep, scratch+1)
	})
}

// allgather retraces the reduce-scatter, so that the parts double until each player has the whole.
func (h *halving) allgather() schedule.Phase {
	return h.rounds("allgather", func(s *step, r rank, k int) {
		round := h.doublings - 1 - k
		have, lack := h.halves(h.sum(r), h.place(r), round)
		exchange(s, h.partner(r, round), have, lack)
	})
}
