package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// reduceRound is step k, of P, of a reduce-scatter round the ring: add what the left neighbour sent
// to a block, and pass that to the right. Two inboxes take turns, so that the next block can arrive
// while this one is reduced.
func (j *job) reduceRound(s *step, r rank, k int, block span, largest units.Bytes) {
	inbox := scratch + 1 + schedule.Buffer(k&1)
	last := k == j.Ranks-1
	if !last {
		s.Recv(j.Around(r, -1), inbox.First(largest)).Later(2)
	}
	s.Wait()
	if k > 0 {
		s.Reduce(block, (scratch + 2 - schedule.Buffer(k&1)).First(block.Size))
	}
	if !last {
		s.Send(j.Around(r, 1), block)
	}
}

// ringAllgather passes blocks to the right until every rank has all. Rank r starts with block r+shift.
func (j *job) ringAllgather(shift int, block func(index rank) span) schedule.Phase {
	return schedule.Rounds("allgather", j.Ranks-1, func(s *step, r rank, k int) {
		newest := j.Around(r, shift-k)
		s.Recv(j.Around(r, -1), block(j.Around(newest, -1)))
		s.Send(j.Around(r, 1), block(newest))
	})
}
