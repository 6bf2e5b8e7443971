package packet

import (
	"iter"

	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/topology/units"
)

type packetID int32

type packet struct {
	// tail is when its last byte is there to be sent on.
	tail   units.Time
	next   packetID
	stream streamID
	size   int32
	// on is the lane whose wire or buffer holds it, or noLane before it has left its source.
	on laneID
	// hop indexes its stream's channels: the one that it is on, or asks for.
	hop  int32
	lane uint8
	// passes is set while it is in a buffer, but not in that buffer's line.
	passes bool
}

// record is a whole packet. Its sequence is kept apart, since most runs never read it.
type record struct {
	packet
	sequence
}

func (e *engine) record(id packetID) record {
	r := record{packet: e.packets.Items[id]}
	if e.mayLose() {
		r.sequence = e.sequences[id]
	}
	return r
}

// queue is a line of packets.
type queue struct{ first, last packetID }

func (e *engine) enqueue(q *queue, id packetID) {
	e.packets.Items[id].next = 0
	if q.first == 0 {
		q.first = id
	} else {
		e.packets.Items[q.last].next = id
	}
	q.last = id
}

func (e *engine) dequeue(q *queue) packetID {
	id := q.first
	q.first = e.packets.Items[id].next
	return id
}

// newPacket may move the packets in memory.
func (e *engine) newPacket(p record) packetID {
	id := e.packets.Take()
	e.packets.Items[id] = p.packet
	if e.mayLose() {
		e.sequences = pool.Reach(e.sequences, int(id))
		e.sequences[id] = p.sequence
	}
	e.streams.Items[p.stream].users++
	e.inFlight++
	return id
}

func (e *engine) discard(id packetID) {
	e.inFlight--
	e.letGo(e.packets.Items[id].stream)
	e.packets.Give(id)
}

// arrive takes in a packet's head at the far end of a channel.
func (e *engine) arrive(id packetID, on laneID) {
	p := &e.packets.Items[id]
	in := &e.lanes[on]
	if (in.toNIC || !e.routes[p.stream].plain) && e.endsHere(id, in) {
		return
	}
	in.buffered += p.size
	in.peak = max(in.peak, in.buffered)
	p.passes = e.VirtualOutputQueues && (e.routes[p.stream].plain || e.streams.Items[p.stream].tree == nil)
	if in.headCopies > 0 && !p.passes {
		e.enqueue(&in.behind, id)
	} else {
		e.forward(id, in)
	}
}

// endsHere deals with an arriving packet unless it is to be sent on.
func (e *engine) endsHere(id packetID, in *lane) bool {
	p := &e.packets.Items[id]
	s := &e.streams.Items[p.stream]
	switch {
	case s.state == stopped:
		e.returnCredit(p.on, p.size, 0)
		e.discard(id)
	case e.LossOn != nil && e.loses(p.on):
		e.reachEnd(p.stream)
		e.consume(id, e.lose)
	case s.tree != nil && p.hop == s.tree.echo:
		e.reachEnd(p.stream)
		e.consume(id, func(record) {})
	case in.toNIC && len(e.buses) > 0:
		e.reachEnd(p.stream)
		e.admit(id)
	case in.toNIC, s.tree != nil && s.tree.reduces(p.hop):
		e.reachEnd(p.stream)
		e.consume(id, e.receive)
	default:
		return false
	}
	return true
}

// consume ends a packet's way. It takes up its buffer until its tail is in.
func (e *engine) consume(id packetID, end func(record)) {
	p := e.record(id)
	e.returnCredit(p.on, p.size, p.tail-e.now)
	end(p)
	e.discard(id)
}

// forward has a packet in a buffer ask for its next channel.
func (e *engine) forward(id packetID, in *lane) {
	p := &e.packets.Items[id]
	if !p.passes {
		in.headSize = p.size
		in.headCopies = 1
	}
	if r := &e.routes[p.stream]; r.plain {
		p.hop++
		e.ask(id, r.onward[p.hop-1])
		return
	}
	switch s := &e.streams.Items[p.stream]; {
	case s.tree != nil:
		e.replicate(id, s.tree, in)
	case e.spreads():
		e.steer(id, s)
	default:
		p.hop++
		e.ask(id, s.channels[p.hop])
	}
}

// finishReading notes that a port has taken a buffer's head. After the last, the next packet moves up.
func (e *engine) finishReading(from laneID) {
	in := &e.lanes[from]
	in.headCopies--
	if in.headCopies > 0 {
		return
	}
	in.buffered -= in.headSize
	if w := e.wireOf(in); !w.credits.join(e.now.Plus(w.latency), int32(from), in.headSize) {
		e.returnCredit(from, in.headSize, 0)
	}
	if in.behind.first != 0 {
		e.forward(e.dequeue(&in.behind), in)
	}
}

// release frees the room of a packet that passes, as it starts to leave. That takes the given time.
func (e *engine) release(from laneID, size int32, duration units.Time) {
	in := &e.lanes[from]
	in.buffered -= size
	if w := e.wireOf(in); !w.lateCredits.join(e.now.Plus(duration).Plus(w.latency), int32(from), size) {
		e.returnCredit(from, size, duration)
	}
}

func (e *engine) each(q queue) iter.Seq[packetID] {
	return func(yield func(packetID) bool) {
		for id := q.first; id != 0 && yield(id); {
			id = e.packets.Items[id].next
		}
	}
}
