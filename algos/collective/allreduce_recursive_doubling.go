package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// allreduceRecursiveDoubling takes log2(P) steps, each of which moves the whole vector. Ranks beyond
// a power of two first hand their vector to a neighbour, and get the sum back at the end.
func allreduceRecursiveDoubling(j *job) schedule.Schedule {
	f := newFold(j.Ranks, oddPlays)
	// To keep the operands in order of rank, the lower of two partners adds its sum to what it
	// received, so its two buffers swap roles.
	buffers := [2]span{scratch.First(j.Size), output.First(j.Size)}
	holder := func(r rank, rounds int) int { return bits.OnesCount(uint(^f.place(r)&(1<<rounds-1))) & 1 }
	sum := func(r rank) span { return buffers[holder(r, f.doublings)] }

	double := f.rounds("double", func(s *step, r rank, k int) {
		before, after := holder(r, k), holder(r, k+1)
		exchange(s, f.partner(r, k), buffers[before], buffers[1-before])
		s.Wait()
		s.Reduce(buffers[after], buffers[1-after])
	})
	copyOut := schedule.Once("copy", func(s *step, r rank) {
		if !f.sitsOut(r) && sum(r).Buffer != output {
			s.Copy(output.First(j.Size), sum(r))
		}
	})
	first := everywhere(buffers[0])
	return j.schedule(j.startSum(first), f.in(first, output), double, f.out(buffers[1], sum), copyOut)
}
