package packet

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// bus is a NIC's way to memory. It takes packets in the order in which they come, and each stream
// brings one at a time, so streams share it equally whichever way they go.
type bus struct {
	pace    float64
	free    units.Time
	carried units.Bytes
}

type direction bool

const (
	outward direction = false
	inward  direction = true
)

func (e *engine) layOutBuses() {
	e.buses = make([]bus, e.Fabric.NICs()*e.PCI.PerNIC)
	for i := range e.buses {
		e.buses[i].pace = e.HostRates[i].PicosecondsPerByte()
	}
}

// crossBuses takes a packet over the buses of the NIC at one end of a channel, and returns when it
// is across, which is no sooner than done.
func (e *engine) crossBuses(c topology.Channel, way direction, p *packet, done units.Time) units.Time {
	if len(e.buses) == 0 {
		return done
	}
	nic := e.Fabric.Source(c)
	crossed := e.PCI.Outward
	if way == inward {
		nic = e.Fabric.Target(c)
		crossed = e.PCI.Inward
	}
	if e.Fabric.IsSwitch(nic) {
		return done
	}
	for _, offset := range crossed {
		index := int(nic)*e.PCI.PerNIC + offset
		b := &e.buses[index]
		b.free = max(b.free, e.now).Plus(units.Picoseconds(float64(p.size) * b.pace))
		b.carried += units.Bytes(p.size)
		if e.Own != nil {
			e.countOwn(p, topology.Channel(e.Fabric.Channels()+index))
		}
		done = max(done, b.free)
	}
	return done
}

// intake holds the packets of a stream that have come to a NIC. The first is crossing its buses.
func (e *engine) intake(p *packet) *queue {
	s := &e.streams.Items[p.stream]
	if s.tree != nil {
		return &s.tree.edges[p.hop].intake
	}
	return &s.intake
}

func (e *engine) admit(id packetID) {
	q := e.intake(&e.packets.Items[id])
	e.enqueue(q, id)
	if q.first == id {
		e.drain(id)
	}
}

func (e *engine) drain(id packetID) {
	p := &e.packets.Items[id]
	p.tail = max(p.tail, e.now)
	if !e.isStopped(id) {
		p.tail = e.crossBuses(e.channelOf(p.on), inward, p, p.tail)
	}
	e.after(p.tail-e.now, drained, int32(id), 0)
}

func (e *engine) finishDraining(id packetID) {
	q := e.intake(&e.packets.Items[id])
	e.dequeue(q)
	if q.first != 0 {
		e.drain(q.first)
	}
	e.consume(id, e.receive)
}
