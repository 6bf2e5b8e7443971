package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

// allreduceRing takes 2(P-1) steps, each of which moves one P-th of the vector.
func allreduceRing(j *job) schedule.Schedule {
	if j.Count() < int64(j.Ranks) {
		return fallBack("recursive_doubling", "there are fewer elements than ranks", allreduceRecursiveDoubling(j))
	}
	blocks := splitEvenly(output.First(j.Size), j.Element, j.Ranks)
	// Two inboxes take turns, so that the next block can arrive while this one is reduced.
	inbox := func(k int) schedule.Span { return (scratch + schedule.Buffer(k&1)).First(blocks.block(0).Size) }

	reduceScatter := schedule.Rounds("reduce-scatter", j.Ranks, func(s *step, r rank, k int) {
		block, last := blocks.block(j.Around(r, -k)), k == j.Ranks-1
		if !last {
			s.Recv(j.Around(r, -1), inbox(k)).Later(2)
		}
		s.Wait()
		if k > 0 {
			s.Reduce(block, inbox(k-1))
		}
		if !last {
			s.Send(j.Around(r, 1), block)
		}
	})
	allgather := schedule.Rounds("allgather", j.Ranks-1, func(s *step, r rank, k int) {
		s.Recv(j.Around(r, -1), blocks.block(j.Around(r, -k)))
		s.Send(j.Around(r, 1), blocks.block(j.Around(r, 1-k)))
	})
	return schedule.New(j.Ranks, copyInput(j), reduceScatter, allgather)
}
