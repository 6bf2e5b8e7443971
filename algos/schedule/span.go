package schedule

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Buffer is one of a rank's arrays of bytes.
type Buffer uint8

// The buffers. Scratch+1, Scratch+2 and so on are further temporary buffers.
const (
	// Untracked data has a size but no content, so the checker does not follow it.
	Untracked Buffer = iota
	// Input is MPI's send buffer. It is read-only.
	Input
	// Output is MPI's receive buffer, and the only buffer of a broadcast.
	Output
	Scratch
)

// Span is a range of bytes in a buffer. The zero Span is an empty message.
type Span struct {
	Buffer       Buffer
	Offset, Size units.Bytes
}

// At is the span of b that starts at offset.
func (b Buffer) At(offset, size units.Bytes) Span { return Span{Buffer: b, Offset: offset, Size: size} }

// First is the span at the start of b.
func (b Buffer) First(size units.Bytes) Span { return b.At(0, size) }

// Block is the span at an index of b, seen as an array of equal blocks.
func (b Buffer) Block(index Rank, size units.Bytes) Span { return b.At(units.Bytes(index)*size, size) }

// In is the same range in another buffer.
func (s Span) In(b Buffer) Span { return b.At(s.Offset, s.Size) }

// Part is one of so many nearly equal parts of s, in whole elements.
func (s Span) Part(index, parts int, element units.Bytes) Span {
	elements := s.Size / element
	each, longer := elements/units.Bytes(parts), elements%units.Bytes(parts)
	start := func(i units.Bytes) units.Bytes { return (i*each + min(i, longer)) * element }
	first := start(units.Bytes(index))
	return s.Buffer.At(s.Offset+first, start(units.Bytes(index+1))-first)
}

// End is the offset just past s.
func (s Span) End() units.Bytes { return s.Offset + s.Size }

func (b Buffer) String() string {
	if b > Scratch {
		return fmt.Sprintf("scratch%d", b-Scratch)
	}
	return [...]string{"untracked", "input", "output", "scratch"}[b]
}

func (s Span) String() string { return fmt.Sprintf("%v[%d:%d]", s.Buffer, s.Offset, s.End()) }
