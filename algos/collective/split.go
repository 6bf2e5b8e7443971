package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// split cuts a span into blocks of whole elements. The first few are one element longer than the rest.
type split struct {
	whole          span
	short, element units.Bytes
	long           units.Bytes // the number of longer blocks
}

func splitEvenly(whole span, element units.Bytes, blocks int) split {
	count := whole.Size / element
	return split{whole: whole, short: count / units.Bytes(blocks) * element, element: element, long: count % units.Bytes(blocks)}
}

// start is the offset of a block, or of the end for the index after the last.
func (s *split) start(index rank) units.Bytes {
	return s.whole.Offset + units.Bytes(index)*s.short + min(units.Bytes(index), s.long)*s.element
}

func (s *split) block(index rank) span {
	size := s.short
	if units.Bytes(index) < s.long {
		size += s.element
	}
	return s.whole.Buffer.At(s.start(index), size)
}

// segments cuts a span into pieces of one size. The last is shorter, and any past it are empty.
type segments struct {
	whole span
	size  units.Bytes
}

func (s segments) count() int { return int(s.whole.Size.DivideUp(s.size)) }

func (s segments) at(index int) span { return s.run(index, 1) }

func (s segments) run(first, count int) span {
	start := min(units.Bytes(first)*s.size, s.whole.Size)
	return s.whole.Buffer.At(s.whole.Offset+start, min(units.Bytes(count)*s.size, s.whole.Size-start))
}

// segmented cuts the job's vector as Open MPI does: the segment is rounded to the nearest element,
// and one that is smaller than an element means none.
func (j *job) segmented(b schedule.Buffer) segments {
	size := j.Size
	if j.Element <= j.Segment && j.Segment < j.Size {
		size = (j.Segment + (j.Element-1)/2) / j.Element * j.Element
	}
	return segments{b.First(j.Size), size}
}

// wholeElements rounds a size down to whole elements, but to at least one.
func (j *job) wholeElements(size units.Bytes) units.Bytes { return max(size/j.Element, 1) * j.Element }
