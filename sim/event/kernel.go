// Package event is a deterministic discrete-event kernel. Events fire in order of time, and those of
// one instant in the order in which they were scheduled.
package event

import (
	"fmt"
	"math/bits"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Kind selects an event's handler.
type Kind int32

// The queue is a radix heap. An event is filed under the highest base-64 digit in which its time
// differs from the present, and moves to a lower digit as the present nears it. A bucket whose
// events are all simultaneous, as in a collective's rounds, fires without being sorted at all.
const (
	digitBits = 6
	digits    = (63 + digitBits - 1) / digitBits
	blockSize = 31
)

// Kernel is a clock with its pending events. The zero value is ready to use.
type Kernel struct {
	now      units.Time
	handlers []func(subject int32)
	due      bucket
	buckets  [digits][1 << digitBits]bucket
	occupied [digits]uint64
	// digitsInUse has a bit for each entry of occupied that is not zero.
	digitsInUse uint32
	spare       *block
	// recent is the block of the last event scheduled, which most often takes the next too.
	recent   *block
	recentAt units.Time
}

type entry struct {
	at      units.Time
	kind    Kind
	subject int32
}

// Buckets are chains of blocks, so that memory follows the events pending and not the busiest past.
type block struct {
	next    *block
	used    uint
	entries [blockSize]entry
}

type bucket struct {
	first, last      *block
	earliest, latest units.Time
}

// Handle registers a handler, which gets the subject that an event was scheduled with.
func (k *Kernel) Handle(handler func(subject int32)) Kind {
	k.handlers = append(k.handlers, handler)
	return Kind(len(k.handlers) - 1)
}

// Now is the present.
func (k *Kernel) Now() units.Time { return k.now }

// PastError is what Schedule panics with if an event lies in the past.
type PastError struct{ At, Now units.Time }

func (e *PastError) Error() string {
	return fmt.Sprintf("an event was scheduled for %d ps, when the clock stood at %d ps", e.At, e.Now)
}

// Schedule adds an event. It panics with a [*PastError] if that lies in the past. Events cannot be
// cancelled; a handler ignores those that it finds outdated.
func (k *Kernel) Schedule(at units.Time, kind Kind, subject int32) {
	b := k.recent
	if b == nil || at != k.recentAt || b.used >= blockSize {
		b = k.blockFor(at)
	}
	b.entries[b.used] = entry{at, kind, subject}
	b.used++
}

// blockFor finds the block in which the next event of the given time belongs.
func (k *Kernel) blockFor(at units.Time) *block {
	if at < k.now {
		panic(&PastError{At: at, Now: k.now})
	}
	b := &k.due
	if at != k.now {
		digit := uint(bits.Len64(uint64(at^k.now))-1) / digitBits
		value := uint(at>>(digit*digitBits)) % (1 << digitBits)
		b = &k.buckets[digit][value]
		if b.first == nil {
			k.occupied[digit] |= 1 << value
			k.digitsInUse |= 1 << digit
			b.earliest, b.latest = at, at
		}
		b.earliest, b.latest = min(b.earliest, at), max(b.latest, at)
	}
	last := b.last
	if last == nil || last.used == blockSize {
		last = k.extend(b)
	}
	k.recent, k.recentAt = last, at
	return last
}

func (k *Kernel) extend(b *bucket) *block {
	fresh := k.spare
	if fresh == nil {
		fresh = new(block)
	}
	k.spare, fresh.next, fresh.used = fresh.next, nil, 0
	if b.last == nil {
		b.first = fresh
	} else {
		b.last.next = fresh
	}
	b.last = fresh
	return fresh
}

// recycle frees a block and returns the next of its chain.
func (k *Kernel) recycle(b *block) *block {
	next := b.next
	b.next, k.spare = k.spare, b
	return next
}

// Fire runs the events of the present instant, those that they add to it included, and returns
// their number.
func (k *Kernel) Fire() (fired int) {
	for k.due.first != nil {
		b := k.due.first
		k.due, k.recent = bucket{}, nil
		for ; b != nil; b = k.recycle(b) {
			for _, e := range b.entries[:b.used] {
				k.handlers[e.kind](e.subject)
			}
			fired += int(b.used)
		}
	}
	return fired
}

// Due reports whether events of the present instant have yet to fire.
func (k *Kernel) Due() bool { return k.due.first != nil }

// Next is the time of the earliest pending event, or Forever if there is none.
func (k *Kernel) Next() units.Time {
	switch {
	case k.Due():
		return k.now
	case k.digitsInUse == 0:
		return units.Forever
	}
	digit := bits.TrailingZeros32(k.digitsInUse)
	return k.buckets[digit][bits.TrailingZeros64(k.occupied[digit])].earliest
}

// Advance moves the clock to the earliest pending event. It returns false if there is none.
func (k *Kernel) Advance() bool {
	if k.Due() || k.digitsInUse == 0 {
		return k.Due()
	}
	digit := bits.TrailingZeros32(k.digitsInUse)
	value := bits.TrailingZeros64(k.occupied[digit])
	k.occupied[digit] &^= 1 << value
	if k.occupied[digit] == 0 {
		k.digitsInUse &^= 1 << digit
	}
	nearest := k.buckets[digit][value]
	k.buckets[digit][value] = bucket{}
	k.now, k.recent = nearest.earliest, nil
	if nearest.latest == k.now {
		k.due = nearest
		return true
	}
	for b := nearest.first; b != nil; b = k.recycle(b) {
		for _, e := range b.entries[:b.used] {
			k.Schedule(e.at, e.kind, e.subject)
		}
	}
	return true
}
