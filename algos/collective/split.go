package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// split cuts a span into blocks of whole elements. The first few are one element longer than the rest.
type split struct {
	whole          schedule.Span
	short, element units.Bytes
	long           units.Bytes // the number of longer blocks
}

func splitEvenly(whole schedule.Span, element units.Bytes, blocks int) *split {
	count := whole.Size / element
	return &split{whole: whole, short: count / units.Bytes(blocks) * element, element: element, long: count % units.Bytes(blocks)}
}

func (s *split) block(index rank) schedule.Span {
	i, size := units.Bytes(index), s.short
	if i < s.long {
		size += s.element
	}
	return s.whole.Buffer.At(s.whole.Offset+i*s.short+min(i, s.long)*s.element, size)
}
