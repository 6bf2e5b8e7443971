package check

import (
	"fmt"
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// chunk is a run of bytes with one history: the reduction, over some ranks, of the data that they
// were given from offset origin on. Its set of ranks is never changed, so chunks may share one.
type chunk struct {
	size, origin units.Bytes
	ranks        *bitset.BitSet
}

func (c chunk) slice(from, size units.Bytes) chunk { return chunk{size, c.origin + from, c.ranks} }

// content is the chunks of a message or span, in order.
type content []chunk

// cut splits c after size bytes.
func (c content) cut(size units.Bytes) (head, tail content) {
	for i, next := range c {
		if size == 0 {
			return c[:i], c[i:]
		}
		if size < next.size {
			return append(c[:i:i], next.slice(0, size)), append(content{next.slice(size, next.size-size)}, c[i+1:]...)
		}
		size -= next.size
	}
	return c, nil
}

// reduced combines two contents of one size.
func (c content) reduced(other content) (content, error) {
	var sum content
	for _, left := range c {
		var rights content
		rights, other = other.cut(left.size)
		for _, right := range rights {
			if left.origin != right.origin {
				return nil, fmt.Errorf("combines byte %d of the vector with byte %d", left.origin, right.origin)
			}
			if twice, found := left.ranks.Intersection(right.ranks).NextSet(0); found {
				return nil, fmt.Errorf("counts rank %d's byte %d twice", twice, left.origin)
			}
			sum = append(sum, chunk{right.size, left.origin, left.ranks.Union(right.ranks)})
			left = left.slice(right.size, left.size-right.size)
		}
	}
	return sum, nil
}

// placed is a chunk at an offset in a buffer.
type placed struct {
	chunk
	offset units.Bytes
}

func (p placed) end() units.Bytes { return p.offset + p.size }

// memory holds one rank's buffers, each as disjoint chunks in ascending order.
type memory map[schedule.Buffer][]placed

// overlap finds the chunks that have bytes in span.
func (m memory) overlap(span schedule.Span) (from, to int) {
	chunks := m[span.Buffer]
	from = sort.Search(len(chunks), func(i int) bool { return chunks[i].end() > span.Offset })
	to = sort.Search(len(chunks), func(i int) bool { return chunks[i].offset >= span.End() })
	return from, max(from, to)
}

func (m memory) read(span schedule.Span) (content, error) {
	if span.Size == 0 {
		return nil, nil
	}
	var data content
	at := span.Offset
	from, to := m.overlap(span)
	for _, p := range m[span.Buffer][from:to] {
		if p.offset > at {
			break
		}
		end := min(p.end(), span.End())
		data = append(data, p.slice(at-p.offset, end-at))
		at = end
	}
	if at < span.End() {
		return nil, fmt.Errorf("byte %d of %v was never written", at, span.Buffer)
	}
	return data, nil
}

// write stores data from the start of span on.
func (m memory) write(span schedule.Span, data content) {
	var fresh []placed
	span.Size = 0
	for _, c := range data {
		fresh = append(fresh, placed{c, span.End()})
		span.Size += c.size
	}
	if span.Size == 0 {
		return
	}
	chunks := m[span.Buffer]
	from, to := m.overlap(span)
	if from < to {
		if first := chunks[from]; first.offset < span.Offset {
			fresh = slices.Insert(fresh, 0, placed{first.slice(0, span.Offset-first.offset), first.offset})
		}
		if last := chunks[to-1]; last.end() > span.End() {
			fresh = append(fresh, placed{last.slice(span.End()-last.offset, last.end()-span.End()), span.End()})
		}
	}
	m[span.Buffer] = slices.Replace(chunks, from, to, fresh...)
}
