package packet

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ask has a packet wait for a channel. It cannot leave faster than it comes, so if the channel is
// faster than its source it first waits for enough of itself.
func (e *engine) ask(id packetID, c topology.Channel) {
	p := &e.packets.Items[id]
	out := e.laneOf(c, p.lane)
	l := &e.lanes[out]
	if e.mixedRates || p.on == noLane {
		if early := p.tail - e.now - e.wireOf(l).timeFor(p.size); early > 0 {
			e.after(early, ready, int32(id), int32(c))
			return
		}
	}
	if e.laneBits == 0 && l.state == idle && l.admits(p) {
		e.transmit(id, out)
		return
	}
	l.backlog++
	e.enqueue(&l.waiting, id)
	if e.port(c).state != sending {
		e.serve(c)
	}
}

func (e *engine) askUnlessStopped(id packetID, c topology.Channel) {
	if e.isStopped(id) {
		e.withdraw(id)
	} else {
		e.ask(id, c)
	}
}

func (l *lane) admits(p *packet) bool { return l.credits >= p.size && !l.held }

// serve has a free port send from the next lane in turn that has a packet and the credit for it.
func (e *engine) serve(c topology.Channel) {
	port := e.port(c)
	if port.state == stalled {
		port.stalled += e.now
	}
	port.state = idle
	last := uint8(1)<<(e.laneBits&7) - 1
	for step := range last + 1 {
		number := (port.turn + 1 + step) & last
		out := e.laneOf(c, number)
		l := &e.lanes[out]
		if l.waiting.first == 0 {
			continue
		}
		if l.admits(&e.packets.Items[l.waiting.first]) {
			port.turn = number
			l.backlog--
			e.transmit(e.dequeue(&l.waiting), out)
			return
		}
		port.state = stalled
	}
	if port.state == stalled {
		port.stalled -= e.now
	}
}

func (e *engine) transmit(id packetID, out laneID) {
	c := e.channelOf(out)
	p := &e.packets.Items[id]
	l := &e.lanes[out]
	e.port(c).state = sending
	l.credits -= p.size
	l.carried += units.Bytes(p.size)
	e.hops++
	if e.Own != nil {
		e.countOwn(p, c)
	}

	w := e.wireOf(l)
	from := p.on
	reading := p.on
	duration := w.timeFor(p.size)
	there := e.now.Plus(w.head)
	p.on = out
	p.tail = there.Plus(duration)
	if p.passes {
		e.release(from, p.size, duration)
		reading = noLane
	} else if e.mixedRates && from != noLane {
		// A buffer is read at its own link's rate, or one fast link could not feed several slow ones.
		if in := e.wireOf(&e.lanes[from]); in.pace < w.pace {
			e.after(in.timeFor(p.size), read, int32(from), 0)
			reading = noLane
		}
	}
	if !w.sends.join(e.now.Plus(duration), int32(c), int32(reading)) {
		e.after(duration, sent, int32(c), int32(reading))
	}
	if !w.arrivals.join(there, int32(id), int32(out)) {
		e.after(w.head, arrived, int32(id), int32(out))
	}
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
	port := e.port(c)
	port.state = idle
	if e.laneBits > 0 || port.waiting.first != 0 {
		e.serve(c)
	}
}

// returnCredit tells a lane's port of room that comes free after a delay.
func (e *engine) returnCredit(l laneID, size int32, delay units.Time) {
	e.after(delay.Plus(e.wireOf(&e.lanes[l]).latency), credited, int32(l), size)
}

// credit also serves to have a port look again at a lane that may have been unblocked.
func (e *engine) credit(l laneID, size int32) {
	e.lanes[l].credits += size
	if c := e.channelOf(l); e.port(c).state == stalled {
		e.serve(c)
	}
}
