package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

var reduceScatters = family{algos.ReduceScatter, []recipe{
	{1, "non_overlapping", reduceScatterNonoverlapping, 0, "Open MPI's choice of reduce, then a linear scatter"},
	{2, "recursive_halving", reduceScatterHalving, 0, "Swap and reduce halves with the rank P/2, P/4, ... away"},
	{3, "ring", reduceScatterRing, 0, "Reduce blocks round a ring"},
	{4, "butterfly", reduceScatterButterfly, 0, "Swap and reduce halves with the rank 1, 2, 4, ... away, then swap results"},
	{0, "mpich_pairwise", reduceScatterPairwise, 0, "In step k, send its block to the rank k to the right"},
}}

func reduceScatterNonoverlapping(j *job) schedule.Schedule {
	j.result = scratch + 3
	return inSequence(j.call(algos.Reduce, j.total()), j.schedule(j.rootedAtZero().deal(j.result, 0)))
}

func reduceScatterRing(j *job) schedule.Schedule {
	ring := schedule.Rounds("reduce-scatter", j.Ranks, func(s *step, r rank, k int) {
		j.reduceRound(s, r, k, scratch.Block(j.Around(r, -1-k), j.Size), j.Size)
	})
	return j.schedule(j.startSum(everywhere(scratch.First(j.total()))), ring, schedule.Once("copy", j.keepSum))
}

// reduceScatterHalving starts with the farthest partner, so that each player ends with its own blocks.
func reduceScatterHalving(j *job) schedule.Schedule {
	f := newFold(j.Ranks, oddPlays)
	sum := everywhere(scratch.First(j.total()))
	blocks := func(place, count rank) span {
		return j.blocks(scratch, f.firstRank(place), f.firstRank(place+count)-f.firstRank(place))
	}
	halve := f.rounds("reduce-scatter", func(s *step, r rank, k int) {
		bit := f.doublings - 1 - k
		count := rank(1) << bit
		first := f.place(r) &^ (count - 1)
		exchangeAndReduce(s, f.partner(r, bit), blocks(first^count, count), blocks(first, count))
		if bit == 0 {
			j.keepSum(s, r)
		}
	})
	foldOut := f.out(output.First(j.Size), func(r rank) span { return scratch.Block(r-1, j.Size) })
	return j.schedule(j.startSum(sum), f.in(sum, scratch+1), halve, foldOut)
}

// reduceScatterButterfly starts with the nearest partner, which keeps the order of ranks but leaves
// each player with the blocks of its mirror image.
func reduceScatterButterfly(j *job) schedule.Schedule {
	f := newFold(j.Ranks, oddPlays)
	own := output.First(j.Size)
	h := halveBlocks(f, everywhere(scratch.First(j.total())), func(place rank) units.Bytes {
		return units.Bytes(f.firstRank(place)) * j.Size
	})
	swap := schedule.Once("swap results", func(s *step, r rank) {
		peer := f.rankAt(f.mirror(f.place(r)))
		if f.sitsOut(r) {
			s.Recv(peer, own)
			return
		}
		if f.paired(peer) {
			s.Send(peer-1, scratch.Block(peer-1, j.Size))
			s.Wait()
		}
		if peer == r {
			j.keepSum(s, r)
		} else {
			exchange(s, peer, scratch.Block(peer, j.Size), own)
		}
	})
	return j.schedule(j.startSum(h.sum), h.foldIn(), h.reduceScatter(), swap)
}

func reduceScatterPairwise(j *job) schedule.Schedule {
	sum := output.First(j.Size)
	inbox := scratch.First(j.Size)
	start := schedule.Once("copy", func(s *step, r rank) { s.Copy(sum, input.Block(r, j.Size)) })
	return j.schedule(start, schedule.Rounds("reduce-scatter", j.Ranks-1, func(s *step, r rank, k int) {
		s.Recv(j.Around(r, -k-1), inbox)
		j.sendBlock(s, j.Around(r, k+1))
		s.Wait()
		s.Reduce(sum, inbox)
	}))
}

func (j *job) keepSum(s *step, r rank) { s.Copy(output.First(j.Size), scratch.Block(r, j.Size)) }
