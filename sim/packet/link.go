package packet

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// port is the sending end of a channel.
type port struct {
	// pace is in picoseconds per byte.
	pace    float64
	latency units.Time
	carried units.Bytes
	// stalled is the time spent stalled, less the start of the present stall if there is one.
	stalled units.Time
}

type portState uint8

const (
	idle portState = iota
	sending
	stalled // packets wait, but none may go
)

// laneID is a channel, followed by the number of one of its virtual lanes.
type laneID int32

const noLane laneID = -1

// lane is a virtual lane of a channel: the packets that wait for it, and the buffer at its far end.
type lane struct {
	credits units.Bytes
	// backlog is the bytes in waiting.
	backlog        units.Bytes
	buffered, peak units.Bytes
	// waiting holds at most one packet of each input or stream, so serving it in order serves them in turn.
	waiting queue
	// behind holds the packets in the buffer, but for the one at its head.
	behind queue
	// headCopies counts the ports that have yet to take the packet at the head.
	headSize, headCopies int32
	holder               streamID
	// A channel's first lane also keeps the port's small fields, so that both fit their cache lines.
	state portState
	turn  uint8
	toNIC bool
}

func (e *engine) laneOf(c topology.Channel, number uint8) laneID {
	return laneID(c)<<(e.laneBits&7) | laneID(number)
}

func (e *engine) channelOf(l laneID) topology.Channel { return topology.Channel(l >> (e.laneBits & 7)) }

func (e *engine) firstLane(c topology.Channel) *lane { return &e.lanes[e.laneOf(c, 0)] }

func (e *engine) layOutLinks() {
	e.laneBits = uint8(bits.Len(uint(max(e.Lanes, 1) - 1)))
	e.ports, e.lanes = make([]port, e.Fabric.Channels()), make([]lane, e.Fabric.Channels()<<e.laneBits)
	for c := range topology.Channel(len(e.ports)) {
		e.ports[c] = port{pace: e.Capacity(c).PicosecondsPerByte(), latency: e.Fabric.Spec(c.Link()).Latency}
		size, toNIC := e.bufferSize(c), !e.Fabric.IsSwitch(e.Fabric.Target(c))
		for number := range uint8(1) << e.laneBits {
			l := &e.lanes[e.laneOf(c, number)]
			l.credits, l.toNIC = size, toNIC
		}
	}
}

func (e *engine) bufferSize(c topology.Channel) units.Bytes {
	if e.Buffer > 0 {
		return max(e.Buffer, e.full)
	}
	spec := e.Fabric.Spec(c.Link())
	roundTrip := spec.Latency.Times(2).Plus(e.Hardware.Switch.Latency)
	return units.Bytes(min(float64(roundTrip)/spec.Rate.PicosecondsPerByte(), float64(units.MaxBytes))) + 2*e.full
}

func (e *engine) LinkChanged(l topology.LinkID) {
	for _, c := range []topology.Channel{l.Up(), l.Down()} {
		e.ports[c].pace = e.Capacity(c).PicosecondsPerByte()
	}
	e.ways = nil
}

func (p *port) timeFor(size int32) units.Time { return units.Picoseconds(float64(size) * p.pace) }

// headTime is how long a packet's head takes from a lane's port until it can go on.
func (e *engine) headTime(p *port, l *lane) units.Time {
	if l.toNIC {
		return p.latency
	}
	return p.latency.Plus(e.Hardware.Switch.Latency)
}

// ask has a packet wait for a channel. It cannot leave faster than it comes, so if the channel is
// faster than its source it first waits for enough of itself.
func (e *engine) ask(id packetID, c topology.Channel) {
	p := &e.packets.Items[id]
	if early := p.tail - e.now - e.ports[c].timeFor(p.size); early > 0 {
		e.after(early, ready, int32(id), int32(c))
		return
	}
	out := e.laneOf(c, p.lane)
	l := &e.lanes[out]
	if e.laneBits == 0 && l.state == idle && l.admits(p) {
		e.transmit(id, out)
		return
	}
	l.backlog += units.Bytes(p.size)
	e.enqueue(&l.waiting, id)
	e.serve(c)
}

func (e *engine) askUnlessStopped(id packetID, c topology.Channel) {
	if e.isStopped(id) {
		e.withdraw(id)
	} else {
		e.ask(id, c)
	}
}

func (l *lane) admits(p *packet) bool { return l.credits >= units.Bytes(p.size) && l.holder == 0 }

// serve has a free port send from the next lane in turn that has a packet and the credit for it.
func (e *engine) serve(c topology.Channel) {
	first := e.firstLane(c)
	if first.state == sending {
		return
	}
	if first.state == stalled {
		e.ports[c].stalled += e.now
	}
	first.state = idle
	last := uint8(1)<<(e.laneBits&7) - 1
	for step := range last + 1 {
		number := (first.turn + 1 + step) & last
		out := e.laneOf(c, number)
		l := &e.lanes[out]
		if l.waiting.first == 0 {
			continue
		}
		if p := &e.packets.Items[l.waiting.first]; l.admits(p) {
			first.turn = number
			l.backlog -= units.Bytes(p.size)
			e.transmit(e.dequeue(&l.waiting), out)
			return
		}
		first.state = stalled
	}
	if first.state == stalled {
		e.ports[c].stalled -= e.now
	}
}

func (e *engine) transmit(id packetID, out laneID) {
	c := e.channelOf(out)
	p, port, l := &e.packets.Items[id], &e.ports[c], &e.lanes[out]
	e.firstLane(c).state = sending
	l.credits -= units.Bytes(p.size)
	port.carried += units.Bytes(p.size)
	e.hops++

	from, duration, head := p.on, port.timeFor(p.size), e.headTime(port, l)
	p.on, p.tail = out, e.now.Plus(head).Plus(duration)
	reading := from
	if from != noLane {
		// A buffer is read at its own link's rate, or one fast link could not feed several slow ones.
		if in := &e.ports[e.channelOf(from)]; in.pace < port.pace {
			e.after(in.timeFor(p.size), read, int32(from), 0)
			reading = noLane
		}
	}
	e.after(duration, sent, int32(c), int32(reading))
	e.after(head, arrived, int32(id), 0)
	if e.HoldLinks {
		e.hold(p.stream, out, from == noLane)
	}
	if from == noLane {
		e.departed(p.stream, duration)
	}
}

func (e *engine) finishSending(c topology.Channel, from laneID) {
	if from != noLane {
		e.finishReading(from)
	}
	first := e.firstLane(c)
	if first.state = idle; e.laneBits > 0 || first.waiting.first != 0 {
		e.serve(c)
	}
}

// returnCredit tells a lane's port of room that comes free after a delay.
func (e *engine) returnCredit(l laneID, size int32, delay units.Time) {
	e.after(delay.Plus(e.ports[e.channelOf(l)].latency), credited, int32(l), size)
}

func (e *engine) credit(l laneID, size int32) {
	e.lanes[l].credits += units.Bytes(size)
	if c := e.channelOf(l); e.firstLane(c).state == stalled {
		e.serve(c)
	}
}
