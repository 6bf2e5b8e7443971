package sim

import (
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// nics holds back messages that would exceed a NIC's message rate or concurrency.
type nics struct {
	*simulation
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

func (q *queue) push(p *parking, id network.ID) {
	*p.behind(id) = 0
	if q.first == 0 {
		q.first = id
	} else {
		*p.behind(q.last) = id
	}
	q.last = id
}

// pop returns zero if the queue is empty.
func (q *queue) pop(p *parking) network.ID {
	id := q.first
	if id != 0 {
		q.first = *p.behind(id)
	}
	return id
}

func newNICs(s *simulation) nics {
	n := nics{simulation: s, gap: s.NIC.Gap()}
	if n.gap > 0 || s.NIC.Concurrency > 0 {
		n.each = make([]nic, s.fabric.NICs())
	}
	return n
}

// queue transmits a message as soon as its NIC can.
func (n *nics) queue(id network.ID, m *message) {
	m.holdsSlot = false
	if n.each != nil && m.pace == 0 {
		port := &n.each[m.from]
		m.when.at = max(m.when.at, n.kernel.Now(), port.nextStart)
		port.nextStart = max(n.kernel.Now(), port.nextStart).Plus(n.gap)
		if n.NIC.Concurrency > 0 && m.size > n.Link.MTU {
			if int(port.sending) == n.NIC.Concurrency {
				if n.parking.isOpen && m.matched && n.rails == nil {
					id = n.parking.park(id)
				}
				port.waiting.push(&n.parking, id)
				return
			}
			port.sending++
			m.holdsSlot = true
		}
	}
	n.transmit(id, m)
}

func (n *nics) freeSlot(from topology.NodeID) {
	port := &n.each[from]
	id := port.waiting.pop(&n.parking)
	if id == 0 {
		port.sending--
		return
	}
	if id < 0 {
		id = n.fetch(id)
	}
	next := &n.messages.Items[id]
	next.holdsSlot = true
	n.transmit(id, next)
}
