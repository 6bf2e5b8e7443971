package packet

import (
	"slices"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (e *engine) Crossing(match func(topology.Channel) bool) (ids []network.ID) {
	if e.inHosts != nil {
		ids = e.inHosts.Crossing(match)
	}
	for id, first := range e.transfers {
		if first > 0 && slices.ContainsFunc(e.streams.Items[first].channels, match) {
			ids = append(ids, network.ID(id))
		}
	}
	if e.spreads() {
		e.eachPacket(func(p *packet, c topology.Channel) {
			if s := &e.streams.Items[p.stream]; s.state == underWay && match(c) {
				ids = append(ids, s.id)
			}
		})
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// eachPacket visits every packet with the channel that it is on, and with the one that it has picked.
func (e *engine) eachPacket(visit func(*packet, topology.Channel)) {
	report := func(id packetID, picked topology.Channel) {
		p := &e.packets.Items[id]
		if p.on != noLane {
			visit(p, e.channelOf(p.on))
		}
		if picked != none {
			visit(p, picked)
		}
	}
	for l := range e.lanes {
		for id := range e.each(e.lanes[l].waiting) {
			report(id, e.channelOf(laneID(l)))
		}
		for id := range e.each(e.lanes[l].behind) {
			report(id, none)
		}
	}
	e.eachPending(func(what action, event operands) {
		switch what {
		case arrived:
			report(packetID(event.subject), none)
		case ready:
			report(packetID(event.subject), topology.Channel(event.detail))
		default: // The others concern no packet, or one that is on its last link.
		}
	})
}

func (e *engine) Stop(id network.ID) (left units.Bytes) {
	first := e.transfers[id]
	if first == inHost {
		e.transfers[id] = 0
		return e.stopInHosts(id)
	}
	s := &e.streams.Items[first]
	left = s.size - s.received
	if s.tree != nil {
		left = max(0, s.size-units.Bytes(s.tree.leastReceived())*e.full)
	}
	if e.isEscorted(id) {
		left = max(left, e.stopInHosts(id))
	}
	e.now = e.Kernel.Now()
	e.purgeDue = true
	e.retire(first, stopped)
	return left
}

func (e *engine) isStopped(id packetID) bool {
	return e.streams.Items[e.packets.Items[id].stream].state == stopped
}

// purge empties the queues of stopped transfers' packets, once for all that an instant stopped.
// Those on a wire vanish as they arrive.
func (e *engine) purge() {
	e.purgeDue = false
	for i := range e.lanes {
		id := laneID(i)
		l := &e.lanes[i]
		e.removeStopped(&l.behind, func(p packetID, size int32) {
			l.buffered -= size
			e.returnCredit(id, size, 0)
			e.discard(p)
		})
		e.removeStopped(&l.waiting, func(p packetID, _ int32) {
			l.backlog--
			e.after(0, credited, int32(id), 0) // The port may have stalled for this packet.
			e.withdraw(p)
		})
	}
}

func (e *engine) removeStopped(q *queue, removed func(id packetID, size int32)) {
	var kept queue
	for q.first != 0 {
		if id := e.dequeue(q); e.isStopped(id) {
			removed(id, e.packets.Items[id].size)
		} else {
			e.enqueue(&kept, id)
		}
	}
	*q = kept
}

// withdraw discards a packet that had picked its next channel.
func (e *engine) withdraw(id packetID) {
	if p := &e.packets.Items[id]; p.passes {
		e.release(p.on, p.size, 0)
	} else if p.on != noLane {
		e.after(0, read, int32(p.on), 0)
	}
	e.discard(id)
}
