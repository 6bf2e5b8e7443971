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

// entry is an event. Its order holds a serial number, then its line, whose high bits are its action.
type entry struct {
	at              units.Time
	order           uint64
	subject, detail int32
}

const (
	delayBits  = 5
	actionBits = 4
	lineCount  = 1 << (actionBits + delayBits)
	// unlined marks an entry that stands in no line.
	unlined    = uint64(lineCount)
	serialStep = 2 * unlined
)

func (e *entry) action() action { return action(e.line() >> delayBits) }

func (e *entry) line() uint64 { return e.order % lineCount }

func (e *entry) before(other *entry) bool {
	return e.at < other.at || e.at == other.at && e.order < other.order
}

// agenda yields events in order of time, and those of one instant in the order of their scheduling.
//
// Nearly every event is the present plus one of a few delays, and those of one delay are born sorted.
// So each delay has a line, and the heap holds only the first of each line and the few that fit none.
type agenda struct {
	now    units.Time
	serial uint64
	heap   []entry
	lines  [lineCount]line
}

// line is a ring of the entries that follow one in the heap.
type line struct {
	ring        []entry
	first, next uint32
	latest      units.Time
	inHeap      bool
}

func (a *agenda) after(delay units.Time, what action, subject, detail int32) {
	index := uint64(what)<<delayBits | uint64(delay)*0x9e3779b97f4a7c15>>(64-delayBits)
	a.serial += serialStep
	e, l := entry{a.now.Plus(delay), a.serial | index, subject, detail}, &a.lines[index%lineCount]
	switch {
	case !l.inHeap:
		l.inHeap, l.latest = true, e.at
		a.push(e)
	case e.at < l.latest:
		e.order |= unlined
		a.push(e)
	default:
		if int(l.next-l.first) == len(l.ring) {
			l.grow()
		}
		*l.at(l.next), l.latest = e, e.at
		l.next++
	}
}

func (l *line) at(position uint32) *entry { return &l.ring[position&uint32(len(l.ring)-1)] }

func (l *line) grow() {
	longer := make([]entry, max(8, 2*len(l.ring)))
	first := int(l.first) & max(0, len(l.ring)-1)
	copy(longer[copy(longer, l.ring[first:]):], l.ring[:first])
	l.ring, l.first, l.next = longer, 0, uint32(len(l.ring))
}

func (a *agenda) push(e entry) {
	a.heap = append(a.heap, e)
	heap, i := a.heap, len(a.heap)-1
	for ; i > 0 && e.before(&heap[(i-1)/2]); i = (i - 1) / 2 {
		heap[i] = heap[(i-1)/2]
	}
	heap[i] = e
}

// pop moves the present to the earliest event and removes it. There must be one.
func (a *agenda) pop() entry {
	earliest := a.heap[0]
	a.now = earliest.at
	var e entry
	if l, lined := &a.lines[earliest.line()], earliest.order&unlined == 0; lined && l.first != l.next {
		e = *l.at(l.first)
		l.first++
	} else {
		l.inHeap = l.inHeap && !lined
		last := len(a.heap) - 1
		if e, a.heap = a.heap[last], a.heap[:last]; last == 0 {
			return earliest
		}
	}
	heap, i := a.heap, 0
	for child := 1; child < len(heap); i, child = child, 2*child+1 {
		if child+1 < len(heap) && heap[child+1].before(&heap[child]) {
			child++
		}
		if e.before(&heap[child]) {
			break
		}
		heap[i] = heap[child]
	}
	heap[i] = e
	return earliest
}

// pending yields every event, in no useful order.
func (a *agenda) pending(yield func(*entry) bool) {
	for i := range a.heap {
		if !yield(&a.heap[i]) {
			return
		}
	}
	for i := range a.lines {
		l := &a.lines[i]
		for at := l.first; at != l.next; at++ {
			if !yield(l.at(at)) {
				return
			}
		}
	}
}
