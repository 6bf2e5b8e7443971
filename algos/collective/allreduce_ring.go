package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// allreduceRing takes 2(P-1) steps, each of which moves one P-th of the vector.
func allreduceRing(j *job) schedule.Schedule {
	if j.Count() < int64(j.Ranks) {
		return fallBack("recursive_doubling", fewerElementsThanRanks, allreduceRecursiveDoubling(j))
	}
	blocks := splitEvenly(output.First(j.Size), j.Element, j.Ranks)
	largest := blocks.block(0).Size
	reduceScatter := schedule.Rounds("reduce-scatter", j.Ranks, func(s *step, r rank, k int) {
		j.reduceRound(s, r, k, blocks.block(j.Around(r, -k)), largest)
	})
	return j.schedule(j.startSum(everywhere(blocks.whole)), reduceScatter, j.ringAllgather(1, blocks.block))
}

// allreduceSegmentedRing reduces round the ring several times, a piece of each block at a time.
func allreduceSegmentedRing(j *job) schedule.Schedule {
	lap := units.Bytes(j.Ranks) * j.segmented(output).size
	if j.Size < lap {
		return fallBack("ring", "the vector is shorter than a segment for each rank", allreduceRing(j))
	}
	laps := int(j.Size / lap)
	if rest := j.Size % lap / j.Element; rest >= units.Bytes(j.Ranks) && rest > lap/j.Element/2 {
		laps++
	}
	blocks := splitEvenly(output.First(j.Size), j.Element, j.Ranks)
	// Blocks have only two lengths, so their pieces are worked out once.
	long := splitEvenly(blocks.block(0), j.Element, laps)
	short := splitEvenly(output.First(blocks.short), j.Element, laps)
	largest := long.block(0).Size
	reduceScatter := schedule.Rounds("reduce-scatter", laps*j.Ranks, func(s *step, r rank, k int) {
		lap, k := k/j.Ranks, k%j.Ranks
		block := blocks.block(j.Around(r, -k))
		pieces := &long
		if block.Size == blocks.short {
			pieces = &short
		}
		piece := pieces.block(rank(lap))
		j.reduceRound(s, r, k, output.At(block.Offset+piece.Offset, piece.Size), largest)
	})
	return j.schedule(j.startSum(everywhere(blocks.whole)), reduceScatter, j.ringAllgather(1, blocks.block))
}
