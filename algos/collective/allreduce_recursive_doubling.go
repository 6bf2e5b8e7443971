package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// allreduceRecursiveDoubling takes log2(P) steps, each of which moves the whole vector. Ranks beyond
// a power of two first hand their vector to a neighbour, and get the sum back at the end.
func allreduceRecursiveDoubling(j *job) schedule.Schedule {
	sum, inbox := output.First(j.Size), scratch.First(j.Size)
	doublings := bits.Len(uint(j.Ranks)) - 1
	extra := rank(j.Ranks - 1<<doublings)

	foldIn := schedule.Once("fold in", func(s *step, r rank) {
		if r < 2*extra && r%2 == 0 {
			s.Send(r+1, sum)
		} else if r < 2*extra {
			s.Recv(r-1, inbox)
			s.Wait()
			s.Reduce(sum, inbox)
		}
	})
	double := schedule.Rounds("double", doublings, func(s *step, r rank, k int) {
		if r < 2*extra && r%2 == 0 {
			return
		}
		place := max(r/2, r-extra) ^ 1<<k
		peer := min(2*place+1, place+extra)
		s.Recv(peer, inbox)
		s.Send(peer, sum)
		s.Wait()
		s.Reduce(sum, inbox)
	})
	foldOut := schedule.Once("fold out", func(s *step, r rank) {
		if r < 2*extra && r%2 == 0 {
			s.Recv(r+1, sum)
		} else if r < 2*extra {
			s.Send(r-1, sum)
		}
	})
	return schedule.New(j.Ranks, copyInput(j), foldIn, double, foldOut)
}
