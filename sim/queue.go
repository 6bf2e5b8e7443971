package sim

import "github.com/fabricsim/fabricsim/sim/network"

// queue is a line of messages that are not parked, each of which names the next.
type queue struct{ first, last network.ID }

func (q *queue) push(messages []message, id network.ID) {
	messages[id].behind = 0
	if q.first == 0 {
		q.first = id
	} else {
		messages[q.last].behind = id
	}
	q.last = id
}

// pop returns zero if the queue is empty.
func (q *queue) pop(messages []message) network.ID {
	id := q.first
	if id != 0 {
		q.first = messages[id].behind
	}
	return id
}

// line has the messages that wait for a NIC, which may be parked.
type line struct {
	ids  []network.ID
	head int
}

func (l *line) push(id network.ID) {
	if len(l.ids) == cap(l.ids) && l.head > len(l.ids)/2 {
		l.ids, l.head = append(l.ids[:0], l.ids[l.head:]...), 0
	}
	l.ids = append(l.ids, id)
}

// pop returns zero if the line is empty.
func (l *line) pop(p *parking) network.ID {
	const ahead = 16
	if l.head == len(l.ids) {
		return 0
	}
	if l.head%ahead == 0 {
		p.warm(l.ids[l.head:min(l.head+ahead, len(l.ids))])
	}
	l.head++
	return l.ids[l.head-1]
}
