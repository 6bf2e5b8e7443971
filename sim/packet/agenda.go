package packet

import "github.com/fabricsim/fabricsim/topology/units"

type action uint8

const (
	arrived  action = iota // a packet's head has crossed a link and the switch behind it
	sent                   // a packet's tail has left a port
	credited               // credit has returned to a lane
	read                   // a packet has left a buffer that is faster than its port
	ready                  // enough of a packet is there for it to ask for its port
	fed                    // a stream may make its next packet
	drained                // a packet has crossed the buses of the NIC that it came to
	acked                  // a circuit's acknowledgement has returned
	rang                   // a timer is due
)

// operands say what an action is done to.
type operands struct{ subject, detail int32 }

// batch is events of one line that are due together. Its order holds a serial number, then its line,
// whose high bits are its action. Its subject is where its events start in that line.
type batch struct {
	at    units.Time
	order uint64
	operands
}

const (
	delayBits  = 5
	actionBits = 4
	lineCount  = 1 << (actionBits + delayBits)
	// unlined marks a lone event that would have put its line out of order. It holds its own operands.
	unlined    = uint64(lineCount)
	serialStep = 2 * unlined
	// maxBatch divides the length of a line's ring, and no batch crosses a multiple of it.
	maxBatch = 64
)

func (b batch) line() uint64 { return b.order % lineCount }

func (b batch) action() action { return action(b.line() >> delayBits) }

func (b batch) before(other batch) bool {
	return b.at < other.at || b.at == other.at && b.order < other.order
}

// agenda yields events in order of time. Those of one instant come in batches of one action, in the
// order in which the first of each was scheduled.
//
// Nearly every event is the present plus one of a few delays, and those of one delay are born sorted.
// So each delay has a line, and the heap holds only the first batch of each line.
type agenda struct {
	now    units.Time
	serial uint64
	heap   []batch
	lines  [lineCount]line
	lone   [1]operands
}

type line struct {
	events ring[operands]
	// open is the complement of when its last batch is due, or zero if it has none.
	open units.Time
	// later holds the batches after the one in the heap.
	later ring[batch]
}

// ring is a queue whose positions count on for ever.
type ring[T any] struct {
	items       []T
	first, next uint32
}

func (r *ring[T]) at(position uint32) *T { return &r.items[position&uint32(len(r.items)-1)] }

func (r *ring[T]) add(item T) {
	*r.at(r.next) = item
	r.next++
}

// reserve makes room for so many more, a power of two.
func (r *ring[T]) reserve(room int) {
	if int(r.next-r.first)+room > len(r.items) {
		r.grow(room)
	}
}

func (r *ring[T]) grow(room int) {
	old := *r
	r.items = make([]T, 2*max(room, len(r.items)))
	for position := r.first; position != r.next; position++ {
		*r.at(position) = *old.at(position)
	}
}

func lineFor(what action, delay units.Time) uint64 {
	return (uint64(what)<<delayBits | uint64(delay)*0x9e3779b97f4a7c15>>(64-delayBits)) % lineCount
}

// join adds an event to the line's last batch if that is due at the given time and has room. The
// hottest callers try it on a line that they have at hand, before they call after.
func (l *line) join(at units.Time, subject, detail int32) bool {
	if l.open != ^at || l.events.next%maxBatch == 0 {
		return false
	}
	l.events.add(operands{subject, detail})
	return true
}

func (a *agenda) after(delay units.Time, what action, subject, detail int32) {
	at := a.now.Plus(delay)
	index := lineFor(what, delay)
	if at < ^a.lines[index].open { // Two delays that hash alike should not keep each other out of line.
		index ^= 1
	}
	l := &a.lines[index]
	if l.join(at, subject, detail) {
		return
	}
	a.serial += serialStep
	inHeap := l.open != 0
	if at < ^l.open {
		a.push(batch{at, a.serial | unlined | index, operands{subject, detail}})
		return
	}
	b := batch{at, a.serial | index, operands{subject: int32(l.events.next)}}
	l.events.reserve(2 * maxBatch) // For this batch, and for the one that may be running.
	l.events.add(operands{subject, detail})
	l.open = ^at
	if inHeap {
		l.later.reserve(1)
		l.later.add(b)
	} else {
		a.push(b)
	}
}

func (a *agenda) push(b batch) {
	a.heap = append(a.heap, b)
	heap := a.heap
	i := len(a.heap) - 1
	for ; i > 0 && b.before(heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = b
}

// pop moves the present to the earliest batch and removes it. There must be one. Its events are valid
// until the next call.
func (a *agenda) pop() (action, []operands) {
	earliest := a.heap[0]
	a.now = earliest.at
	if earliest.order&unlined != 0 {
		a.lone[0] = earliest.operands
		a.removeEarliest()
		return earliest.action(), a.lone[:]
	}
	l := &a.lines[earliest.line()]
	start := l.events.first
	end := l.events.next
	if l.later.first != l.later.next {
		next := *l.later.at(l.later.first)
		l.later.first++
		end = uint32(next.subject)
		a.replaceEarliest(next)
	} else {
		l.open = 0
		a.removeEarliest()
	}
	l.events.first = end
	return earliest.action(), l.events.items[start&uint32(len(l.events.items)-1):][:end-start]
}

func (a *agenda) removeEarliest() {
	last := a.heap[len(a.heap)-1]
	a.heap = a.heap[:len(a.heap)-1]
	if len(a.heap) > 0 {
		a.replaceEarliest(last)
	}
}

func (a *agenda) replaceEarliest(b batch) {
	heap := a.heap
	i := 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(heap[child]) {
			child++
		}
		if b.before(heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = b
}

// eachPending visits every event, in no useful order.
func (a *agenda) eachPending(visit func(action, operands)) {
	for _, b := range a.heap {
		if b.order&unlined != 0 {
			visit(b.action(), b.operands)
		}
	}
	for i := range a.lines {
		events := &a.lines[i].events
		for position := events.first; position != events.next; position++ {
			visit(action(i>>delayBits), *events.at(position))
		}
	}
}
