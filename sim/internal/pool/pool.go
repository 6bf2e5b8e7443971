// Package pool keeps records in one array and refers to them by small numbers, so that a run
// allocates nothing per message.
package pool

import (
	"iter"
	"math/bits"
	"unsafe"

	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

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
	// From large on, untouched room would count for too much against a limit on addresses.
	large = 32 * units.MiB
)

// Reserve makes room for so many slots in an empty pool, which spares it the copies of growing.
func (p *Pool[ID, T]) Reserve(slots int) {
	p.Items = room[T](slots + slots/16 + min(slots, wordSize) + wordSize)
	p.free = make([]uint64, 0, cap(p.Items)/wordSize)
}

// Next is the slot that Take would claim. It may move the items.
func (p *Pool[ID, T]) Next() ID {
	if p.hand == 0 {
		p.refill()
	}
	return ID(p.word*wordSize + bits.TrailingZeros64(p.hand))
}

// Take claims a slot.
func (p *Pool[ID, T]) Take() ID {
	id := p.Next()
	p.hand &= p.hand - 1
	return id
}

// Give returns a slot.
func (p *Pool[ID, T]) Give(id ID) {
	p.free[uint32(id)/wordSize] |= 1 << (uint32(id) % wordSize)
	p.count++
}

// Taken yields the items that are in use.
func (p *Pool[ID, T]) Taken() iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for id := 1; id < len(p.Items); id++ {
			free := p.free[id/wordSize]
			if id/wordSize == p.word {
				free |= p.hand
			}
			if free&(1<<(id%wordSize)) == 0 && !yield(&p.Items[id]) {
				return
			}
		}
	}
}

func (p *Pool[ID, T]) refill() {
	// With fewer free slots than words, the sweep would be slow to find one.
	if p.count <= len(p.free) {
		p.grow()
		return
	}
	// Far fewer may be in use than once were. Keeping to the start then keeps them in the cache.
	if taken := len(p.Items) - p.count; p.word*wordSize > 2*taken {
		p.word = -1
	}
	for p.hand == 0 {
		p.word++
		if p.word == len(p.free) {
			p.word = 0
		}
		p.hand, p.free[p.word] = p.free[p.word], 0
	}
	p.count -= bits.OnesCount64(p.hand)
}

func (p *Pool[ID, T]) grow() {
	size := len(p.Items) + wordSize
	if size > cap(p.Items) {
		p.Items = append(room[T](grown[T](size, growth)), p.Items...)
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
	length := max(grown[T](len(items), 2), index+1)
	return append(room[T](length), items...)[:length]
}

func bytesOf[T any](count int) units.Bytes {
	return units.Bytes(unsafe.Sizeof(*new(T))) * units.Bytes(count)
}

// grown is the next length of an array that grows by a factor while it is small.
func grown[T any](length, factor int) int {
	if bytesOf[T](length) > large {
		return length + length/2
	}
	return factor * length
}

// room makes an empty array. It panics if memory has no room for it: see [memory.Grow].
func room[T any](capacity int) []T {
	memory.Grow(bytesOf[T](capacity))
	return make([]T, 0, capacity)
}
