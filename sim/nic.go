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
	waiting   line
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
		m.when.at = max(m.when.at, n.turnAt(port))
		n.takeTurn(port)
		if n.isFull(m.from, m.size) {
			if n.parking.isOpen && n.rails == nil {
				id = n.parking.park(id)
			}
			port.waiting.push(id)
			return
		}
		if n.needsSlot(m.size) {
			port.sending++
			m.holdsSlot = true
		}
	}
	n.transmit(id, m)
}

// turnAt is when the message rate lets a NIC start its next message.
func (n *nics) turnAt(port *nic) units.Time { return max(n.kernel.Now(), port.nextStart) }

func (n *nics) takeTurn(port *nic) { port.nextStart = n.turnAt(port).Plus(n.gap) }

func (n *nics) needsSlot(size units.Bytes) bool { return n.NIC.Concurrency > 0 && size > n.Link.MTU }

// isFull reports whether a message would have to wait for others to leave.
func (n *nics) isFull(from topology.NodeID, size units.Bytes) bool {
	return n.needsSlot(size) && int(n.each[from].sending) == n.NIC.Concurrency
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
