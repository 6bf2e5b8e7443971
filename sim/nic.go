package sim

import (
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// nics holds back messages that would exceed a NIC's message rate or concurrency.
type nics struct {
	// each is nil if NICs have no such limits.
	each []nic
	gap  units.Time
}

type nic struct {
	nextStart units.Time
	sending   int32
	waiting   queue
}

// queue is a line of messages.
type queue struct{ first, last network.ID }

func (s *simulation) push(q *queue, id network.ID) {
	s.messages.Items[id].behind = 0
	if q.first == 0 {
		q.first = id
	} else {
		s.messages.Items[q.last].behind = id
	}
	q.last = id
}

// pop returns zero if the queue is empty.
func (s *simulation) pop(q *queue) network.ID {
	id := q.first
	if id != 0 {
		q.first = s.messages.Items[id].behind
	}
	return id
}

func (s *simulation) prepareNICs() {
	if s.nics.gap = s.NIC.Gap(); s.nics.gap > 0 || s.NIC.Concurrency > 0 {
		s.nics.each = make([]nic, s.fabric.NICs())
	}
	if s.fabric.NICs() > s.fabric.Hosts() {
		s.rails = newRails(s.fabric)
	}
}

// queueAtNIC transmits a message as soon as its NIC can.
func (s *simulation) queueAtNIC(id network.ID, m *message) {
	m.holdsSlot = false
	if s.nics.each != nil {
		n := &s.nics.each[m.from]
		m.when.at = max(m.when.at, s.kernel.Now(), n.nextStart)
		n.nextStart = max(s.kernel.Now(), n.nextStart).Plus(s.nics.gap)
		if s.NIC.Concurrency > 0 && m.size > s.Link.MTU {
			if int(n.sending) == s.NIC.Concurrency {
				s.push(&n.waiting, id)
				return
			}
			n.sending++
			m.holdsSlot = true
		}
	}
	s.transmit(id, m)
}

func (s *simulation) freeSlot(from topology.NodeID) {
	n := &s.nics.each[from]
	id := s.pop(&n.waiting)
	if id == 0 {
		n.sending--
		return
	}
	next := &s.messages.Items[id]
	next.holdsSlot = true
	s.transmit(id, next)
}
