package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// fold brings any number of ranks down to a power of two. The first ranks pair up with a neighbour,
// and one of each pair sits out. Those that play on are numbered from zero by their place.
type fold struct {
	doublings int
	pairs     rank
	player    rank // which of a pair plays on: 0 or 1
}

const (
	evenPlays rank = iota
	oddPlays
)

func newFold(ranks int, player rank) fold {
	doublings := bits.Len(uint(ranks)) - 1
	return fold{doublings: doublings, pairs: rank(ranks - 1<<doublings), player: player}
}

func (f fold) places() rank           { return 1 << f.doublings }
func (f fold) paired(r rank) bool     { return r < 2*f.pairs }
func (f fold) sitsOut(r rank) bool    { return f.paired(r) && r&1 != f.player }
func (f fold) place(r rank) rank      { return max(r>>1, r-f.pairs) }
func (f fold) rankAt(place rank) rank { return min(2*place+f.player, place+f.pairs) }

// partner is the player whose place differs from r's in one bit.
func (f fold) partner(r rank, bit int) rank { return f.rankAt(f.place(r) ^ 1<<bit) }

// firstRank is the first of the one or two ranks that a place stands for.
func (f fold) firstRank(place rank) rank { return min(2*place, place+f.pairs) }

// mirror reverses the bits of a place.
func (f fold) mirror(place rank) rank {
	return rank(bits.Reverse32(uint32(place)) >> (32 - f.doublings))
}

// inPairs is a phase of one step, which only the paired ranks take.
func (f fold) inPairs(name string, emit func(s *step, r rank)) schedule.Phase {
	return only(f.paired, schedule.Once(name, emit))
}

// rounds is a phase in which the players take a step for each bit of their place.
func (f fold) rounds(name string, emit func(s *step, r rank, k int)) schedule.Phase {
	return only(func(r rank) bool { return !f.sitsOut(r) }, schedule.Rounds(name, f.doublings, emit))
}

// in adds the vector of each rank that sits out to its neighbour's.
func (f fold) in(sum func(rank) span, inbox schedule.Buffer) schedule.Phase {
	return f.inPairs("fold in", func(s *step, r rank) {
		if f.sitsOut(r) {
			s.Send(r^1, sum(r))
		} else {
			reduceFrom(s, r^1, sum(r).In(inbox), sum(r))
		}
	})
}

// out hands each rank that sat out its result, which the neighbour holds in the span given for it.
func (f fold) out(into span, held func(player rank) span) schedule.Phase {
	return f.inPairs("fold out", func(s *step, r rank) {
		if f.sitsOut(r) {
			s.Recv(r^1, into)
		} else {
			s.Send(r^1, held(r))
		}
	})
}

// only limits a phase to some ranks.
func only(takesPart func(rank) bool, phase schedule.Phase) schedule.Phase {
	steps := phase.Steps
	phase.Steps = func(r rank) int {
		if !takesPart(r) {
			return 0
		}
		return steps(r)
	}
	return phase
}

// everywhere gives every rank the same span.
func everywhere(data span) func(rank) span { return func(rank) span { return data } }
