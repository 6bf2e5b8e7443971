package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

var alltoalls = family{algos.Alltoall, []recipe{
	{1, "linear", alltoallLinear, 0, "Post every receive and every send at once"},
	{2, "pairwise", alltoallPairwise, 0, "In step k, send k ranks to the right and receive from k to the left"},
	{3, "modified_bruck", alltoallBruck, 0, "In step k, forward every block whose distance to go has bit k set"},
	{4, "linear_sync", alltoallLinearSync, algos.UsesFanout, "As linear, with at most fanout sends and as many receives in flight"},
	{5, twoProc, alltoallPairwise, 0, "Two ranks swap blocks"},
	{0, "mpich_scattered", alltoallMPICHScattered, 0, "As linear, in batches of 32 peers"},
	{0, "mpich_pairwise", alltoallMPICHPairwise, 0, "In step k, swap with rank XOR k; as pairwise off a power of two"},
}}

func alltoallLinear(j *job) schedule.Schedule { return alltoallInBatches(j, j.Ranks) }

func alltoallMPICHScattered(j *job) schedule.Schedule { return alltoallInBatches(j, 32) }

// alltoallInBatches posts the receives and sends for a batch of distances, and waits for them all.
func alltoallInBatches(j *job, batch int) schedule.Schedule {
	return j.schedule(j.keepOwnBlock(), schedule.Rounds("exchange", (j.Ranks+batch-1)/batch, func(s *step, r rank, k int) {
		first, end := max(k*batch, 1), min((k+1)*batch, j.Ranks)
		for distance := first; distance < end; distance++ {
			j.recvBlock(s, j.Around(r, distance))
		}
		for distance := first; distance < end; distance++ {
			j.startBlock(s, j.Around(r, -distance))
		}
	}))
}

// alltoallLinearSync replaces whichever send or receive completes with the next of its kind.
func alltoallLinearSync(j *job) schedule.Schedule {
	if j.Fanout == 0 || j.Fanout >= j.Ranks-1 {
		return alltoallLinear(j)
	}
	window := func(name string, post func(*step, rank) *schedule.Op, direction int) []schedule.Phase {
		return []schedule.Phase{schedule.Rounds(name, j.Ranks-1, func(s *step, r rank, k int) {
			post(s, j.Around(r, direction*(k+1))).Pool()
			s.WaitUntil(j.Fanout - 1)
		})}
	}
	return j.schedule(j.keepOwnBlock(), schedule.Together("exchange", window("receive", j.recvBlock, 1), window("send", j.startBlock, -1)))
}

// alltoallBruck takes log2(P) steps, each of which moves half of the blocks.
func alltoallBruck(j *job) schedule.Schedule {
	all := rank(j.Ranks)
	// After this, block i of the scratch buffer has i ranks to go.
	rotate := schedule.Once("rotate", func(s *step, r rank) { j.rotate(s, scratch, input, j.Around(0, -int(r))) })
	forward := schedule.Rounds("forward", j.doublings(), func(s *step, r rank, k int) {
		bit := rank(1) << k
		count := all>>(k+1)<<k + max(all&(2*bit-1)-bit, 0)
		moving := j.blocks(scratch, bit, count)
		inbox := j.blocks(output, 0, count)
		run := units.Bytes(bit) * j.Size
		s.Recv(j.Around(r, -int(bit)), inbox)
		s.Send(j.Around(r, int(bit)), moving).Strided(run, 2*run)
		s.Wait()
		s.Copy(moving, inbox).Strided(run, 2*run)
	})
	// Now block i came from i ranks to the left.
	reverse := schedule.Once("reverse", func(s *step, r rank) {
		s.Copy(j.blocks(output, r, r+1), j.blocks(scratch, 0, r+1)).Strided(j.Size, -j.Size)
		if rest := all - 1 - r; rest > 0 {
			s.Copy(j.blocks(output, all-1, rest), j.blocks(scratch, r+1, rest)).Strided(j.Size, -j.Size)
		}
	})
	return j.schedule(rotate, forward, reverse)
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

func (j *job) sendBlock(s *step, to rank) *schedule.Op { return s.Send(to, input.Block(to, j.Size)) }

func (j *job) recvBlock(s *step, from rank) *schedule.Op {
	return s.Recv(from, output.Block(from, j.Size))
}

func (j *job) startBlock(s *step, to rank) *schedule.Op { return j.sendBlock(s, to).Nonblocking() }
