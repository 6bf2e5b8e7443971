package collective

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// bcastSplitBinary sends the first half of the vector down the root's left subtree, which holds the
// odd vertices, and the second down the right. Then each odd vertex swaps with the next.
func bcastSplitBinary(j *job) schedule.Schedule {
	if j.Segment > 0 {
		j.Segment = max(j.Segment, j.Element)
	}
	cut := splitEvenly(output.First(j.Size), j.Element, 2)
	if cut.short == 0 || j.Segment > cut.short {
		return fallBack("pipeline", "half the vector is less than an element or a segment", bcastDown(pipeline)(j))
	}
	size := j.wholeElements(cmp.Or(j.Segment, j.Size))
	halves := [2]segments{{cut.block(0), size}, {cut.block(1), size}}
	side := func(r rank) rank { return ^j.fromRoot(r) & 1 }

	t := j.tree(binary)
	down := schedule.Rounds("broadcast", halves[0].count(), func(s *step, r rank, k int) {
		children := t.children(r)
		if half := halves[side(r)]; r != j.Root && half.at(k).Size > 0 {
			if len(children) == 0 {
				s.Recv(t.parent(r), half.at(k))
			} else {
				awaitSegment(s, t.parent(r), half, k, len(children))
			}
		}
		for _, child := range children {
			if segment := halves[side(child)].at(k); segment.Size > 0 {
				s.Send(child, segment)
				s.Wait()
			}
		}
	})
	swap := schedule.Once("swap halves", func(s *step, r rank) {
		mine := side(r)
		switch peer := j.Around(r, int(1-2*mine)); {
		case r != j.Root && peer != j.Root:
			exchange(s, peer, halves[mine].whole, halves[1-mine].whole)
		case r != j.Root: // With an even rank count, the last vertex has only the root to ask.
			s.Recv(peer, halves[1].whole)
		case j.Ranks%2 == 0:
			s.Send(peer, halves[1].whole)
		}
	})
	return j.schedule(down, swap)
}
