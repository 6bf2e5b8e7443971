package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var alltoalls = family{algos.Alltoall, []recipe{
	{1, "linear", alltoallLinear, 0, "Post every receive and every send at once"},
	{2, "pairwise", alltoallPairwise, 0, "In step k, send k ranks to the right and receive from k to the left"},
	{0, "mpich_pairwise", alltoallMPICHPairwise, 0, "In step k, swap with rank XOR k; as pairwise off a power of two"},
}}

func alltoallLinear(j *job) schedule.Schedule {
	return j.schedule(j.keepOwnBlock(), schedule.Once("exchange", func(s *step, r rank) {
		for k := 1; k < j.Ranks; k++ {
			j.recvBlock(s, j.Around(r, k))
		}
		for k := 1; k < j.Ranks; k++ {
			j.sendBlock(s, j.Around(r, -k))
		}
	}))
}

func alltoallPairwise(j *job) schedule.Schedule { return j.schedule(j.shiftBlocks(), j.keepOwnBlock()) }

func alltoallMPICHPairwise(j *job) schedule.Schedule {
	if !j.powerOfTwo() {
		return j.schedule(j.keepOwnBlock(), j.shiftBlocks())
	}
	return j.schedule(j.keepOwnBlock(), schedule.Rounds("exchange", j.Ranks-1, func(s *step, r rank, k int) {
		j.recvBlock(s, r^rank(k+1))
		j.sendBlock(s, r^rank(k+1))
	}))
}

func (j *job) shiftBlocks() schedule.Phase {
	return schedule.Rounds("exchange", j.Ranks-1, func(s *step, r rank, k int) {
		j.recvBlock(s, j.Around(r, -k-1))
		j.sendBlock(s, j.Around(r, k+1))
	})
}

func (j *job) keepOwnBlock() schedule.Phase {
	return schedule.Once("copy", func(s *step, r rank) { s.Copy(output.Block(r, j.Size), input.Block(r, j.Size)) })
}

func (j *job) sendBlock(s *step, to rank) { s.Send(to, input.Block(to, j.Size)) }

func (j *job) recvBlock(s *step, from rank) { s.Recv(from, output.Block(from, j.Size)) }
