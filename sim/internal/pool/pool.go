// Package pool keeps records in one array and refers to them by small numbers, so that a run
// allocates nothing per message.
package pool

import "math/bits"

// Pool hands out slots numbered from 1. A slot keeps what its last user left in it.
//
// It sweeps the array for free slots, so those taken together lie together. A free list would
// shuffle them a little more in each round, until every access among a million missed the cache.
type Pool[ID ~int32, T any] struct {
	// Items may move when a slot is taken.
	Items []T
	free  []uint64 // a bit for each slot
	count int      // of the bits in free
	// hand holds the bits that were moved out of free[word], to be taken next.
	hand uint64
	word int
}

const (
	wordSize = 64
	// growth is generous, since room that is never used is never touched, while each copy touches it all.
	growth = 4
)

// Reserve makes room for so many slots in an empty pool, which spares it the copies of growing.
func (p *Pool[ID, T]) Reserve(slots int) {
	p.Items = make([]T, 0, slots+slots/16+min(slots, wordSize)+wordSize)
	p.free = make([]uint64, 0, cap(p.Items)/wordSize)
}

// Take claims a slot.
func (p *Pool[ID, T]) Take() ID {
	if p.hand == 0 {
		p.refill()
	}
	id := ID(p.word*wordSize + bits.TrailingZeros64(p.hand))
	p.hand &= p.hand - 1
	return id
}

// Give returns a slot.
func (p *Pool[ID, T]) Give(id ID) {
	p.free[uint32(id)/wordSize] |= 1 << (uint32(id) % wordSize)
	p.count++
}

func (p *Pool[ID, T]) refill() {
	// With fewer free slots than words, the sweep would be slow to find one.
	if p.count <= len(p.free) {
		p.grow()
		return
	}
	for p.hand == 0 {
		if p.word++; p.word == len(p.free) {
			p.word = 0
		}
		p.hand, p.free[p.word] = p.free[p.word], 0
	}
	p.count -= bits.OnesCount64(p.hand)
}

func (p *Pool[ID, T]) grow() {
	size := len(p.Items) + wordSize
	if size > cap(p.Items) {
		p.Items = append(make([]T, 0, growth*size), p.Items...)
	}
	p.Items, p.free, p.word, p.hand = p.Items[:size], append(p.free, 0), len(p.free), 1<<wordSize-1
	if p.word == 0 {
		p.hand &^= 1
	}
}

// Reach returns items, lengthened if need be so that it has the given index.
func Reach[T any](items []T, index int) []T {
	if index < len(items) {
		return items
	}
	longer := make([]T, max(2*len(items), index+1))
	copy(longer, items)
	return longer
}
