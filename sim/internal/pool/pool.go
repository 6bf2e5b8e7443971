// Package pool keeps records in one array and refers to them by small numbers, so that a run
// allocates nothing per message.
package pool

// Pool hands out slots numbered from 1. A slot keeps what its last user left in it.
type Pool[ID ~int32, T any] struct {
	// Items may move when a slot is taken.
	Items []T
	free  []ID
}

// Next is the slot that Take would return.
func (p *Pool[ID, T]) Next() ID {
	if len(p.free) == 0 {
		p.grow()
	}
	return p.free[len(p.free)-1]
}

// Take claims a slot.
func (p *Pool[ID, T]) Take() ID {
	id := p.Next()
	p.free = p.free[:len(p.free)-1]
	return id
}

// Give returns a slot.
func (p *Pool[ID, T]) Give(id ID) { p.free = append(p.free, id) }

// grow frees a few more slots at a time, so that memory is not touched before it is needed.
func (p *Pool[ID, T]) grow() {
	const batch = 64
	first := max(len(p.Items), 1)
	if first+batch > cap(p.Items) {
		p.Items = append(make([]T, 0, 2*first+batch), p.Items...)
	}
	p.Items = p.Items[:first+batch]
	for id := first + batch - 1; id >= first; id-- {
		p.free = append(p.free, ID(id))
	}
}

// Reach returns items, lengthened if need be so that it has the given index.
func Reach[T any](items []T, index int) []T {
	if index < len(items) {
		return items
	}
	longer := make([]T, max(2*len(items), index+64))
	copy(longer, items)
	return longer
}
