package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var allgathers = family{algos.Allgather, []recipe{
	{1, "linear", allgatherLinear, 0, "Open MPI's choice of gather, then its choice of bcast"},
	{2, "bruck", allgatherBruck, 0, "Send all that you have to the rank 1, 2, 4, ... to the left, then rotate"},
	{3, "recursive_doubling", allgatherRecursiveDoubling, 0, "Swap all that you have with the rank 1, 2, 4, ... away"},
	{4, "ring", allgatherRing, 0, "Pass blocks round a ring"},
	{5, "neighbor", allgatherNeighbor, 0, "Swap two blocks with the left and the right neighbour in turn"},
	{6, twoProc, allgatherTwoProc, 0, "Two ranks swap blocks"},
	{7, sparbitName, allgatherSparbit, 0, "Send each block that you have to the rank P/2, P/4, ... to the right"},
	{0, "two_level", allgatherTwoLevel, 0, "Gather inside each host, a ring between hosts, broadcast inside"},
}}

func allgatherRing(j *job) schedule.Schedule {
	return j.schedule(j.placeOwnBlock(), j.ringAllgather(0, func(i rank) span { return output.Block(i, j.Size) }))
}

func (j *job) placeOwnBlock() schedule.Phase {
	return schedule.Once("copy", func(s *step, r rank) { s.Copy(output.Block(r, j.Size), input.First(j.Size)) })
}

func allgatherLinear(j *job) schedule.Schedule {
	return inSequence(j.call(algos.Gather, j.Size), j.call(algos.Bcast, j.total()))
}

// allgatherBruck takes log2(P) steps, rounded up, for any P. Each rank collects blocks with its own first.
func allgatherBruck(j *job) schedule.Schedule {
	all := rank(j.Ranks)
	double := schedule.Rounds("double", j.doublings(), func(s *step, r rank, k int) {
		have := rank(1) << k
		count := min(have, all-have)
		s.Recv(j.Around(r, int(have)), j.blocks(output, have, count))
		s.Send(j.Around(r, -int(have)), j.blocks(output, 0, count))
	})
	rotate := schedule.Once("rotate", func(s *step, r rank) {
		if r > 0 {
			s.Copy(j.blocks(scratch, 0, all-r), j.blocks(output, 0, all-r))
			s.Copy(j.blocks(output, 0, r), j.blocks(output, all-r, r))
			s.Copy(j.blocks(output, r, all-r), j.blocks(scratch, 0, all-r))
		}
	})
	return j.schedule(j.startSum(everywhere(output.First(j.Size))), double, rotate)
}

func allgatherRecursiveDoubling(j *job) schedule.Schedule {
	if !j.powerOfTwo() {
		return fallBack("bruck", "the rank count is not a power of two", allgatherBruck(j))
	}
	return j.schedule(j.placeOwnBlock(), schedule.Rounds("double", j.doublings(), func(s *step, r rank, k int) {
		count := rank(1) << k
		first := r &^ (count - 1)
		exchange(s, r^count, j.blocks(output, first, count), j.blocks(output, first^count, count))
	}))
}

// allgatherNeighbor takes half the ring's steps: pairs of blocks travel round it in both directions.
func allgatherNeighbor(j *job) schedule.Schedule {
	if j.Ranks%2 == 1 {
		return fallBack("ring", "the rank count is odd", allgatherRing(j))
	}
	side := func(r rank, k int) int { return 1 - 2*((int(r)+k)&1) }
	arriving := func(r rank, k int) span { return j.blocks(output, j.Around(r&^1, side(r, k)*(k+k&1)), 2) }
	return j.schedule(j.placeOwnBlock(), schedule.Rounds("exchange", j.Ranks/2, func(s *step, r rank, k int) {
		peer := j.Around(r, side(r, k))
		if k == 0 {
			exchange(s, peer, output.Block(r, j.Size), output.Block(peer, j.Size))
		} else {
			exchange(s, peer, arriving(r, k-1), arriving(r, k))
		}
	}))
}

func allgatherTwoProc(j *job) schedule.Schedule {
	swap := schedule.Once("exchange", func(s *step, r rank) { exchange(s, r^1, input.First(j.Size), output.Block(r^1, j.Size)) })
	return j.schedule(swap, j.placeOwnBlock())
}

const sparbitName = "sparbit"

// allgatherSparbit goes the long distances first, while there is little to send. Before a step, a rank has the
// blocks of the ranks at every multiple of twice its distance to the left, and each is a message of its own.
func allgatherSparbit(j *job) schedule.Schedule {
	steps := j.doublings()
	return j.schedule(j.placeOwnBlock(), schedule.Rounds("halve", steps, func(s *step, r rank, k int) {
		distance := 1 << (steps - 1 - k)
		for behind := 0; behind+distance < j.Ranks; behind += 2 * distance {
			s.Send(j.Around(r, distance), output.Block(j.Around(r, -behind), j.Size)).Nonblocking()
			s.Recv(j.Around(r, -distance), output.Block(j.Around(r, -behind-distance), j.Size))
		}
	}))
}
