package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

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
	return j.schedule(copyInput(blocks.whole), reduceScatter, j.ringAllgather(1, blocks.block))
}
