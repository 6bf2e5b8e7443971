package packet

import (
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxPackets is the most packets in one transfer.
const maxPackets = math.MaxInt32

type streamID int32

// inHost stands for a transfer that engine.inHosts carries.
const inHost streamID = -1

// stream is the packets that one source sends on one channel. A unicast or multicast is one stream.
// A reduction has one for each NIC that sends, and one for each way out of a switch that combines.
//
// A stream outlives its transfer, whose ID may be reused, for as long as anything refers to it.
type stream struct {
	// channels holds the transfer's links, then its buses.
	channels []topology.Channel
	tree     *tree
	state    streamState
	lane     uint8
	// offering is set while a packet waits at the source.
	offering bool
	// followed is set until the caller has been told that the last packet has left.
	followed, measured bool
	links              int32
	// firstHop is where in channels the stream starts.
	firstHop int32
	// users counts the packets and events that refer to it, and its transfer.
	users int32
	id    network.ID
	// Of all its packets, available are at the source and made have been offered.
	packets, available, made int32
	size                     units.Bytes
	// received is the bytes that a unicast's receiver has accepted.
	received units.Bytes
	// pace limits the stream to so many picoseconds per byte, and fed is when its latest packet is whole.
	pace float64
	fed  units.Time
	// wayBack is how long a reply takes from the farthest receiver.
	began, wayBack units.Time
	repairs        *repairs
	intake         queue
}

// route is all that a switch needs to know of most streams, in few enough bytes to stay in cache.
type route struct {
	// onward holds the links after the first.
	onward [7]topology.Channel
	// plain is set on a unicast that is under way along onward, and can lose nothing.
	plain bool
}

type streamState uint8

const (
	underWay streamState = iota
	delivered
	stopped
)

func (e *engine) Start(id network.ID, at units.Time, t *network.Transfer) {
	e.now = e.Kernel.Now()
	e.transfers = pool.Reach(e.transfers, int(id))
	if len(t.Channels) == 0 || e.busOf(t.Channels[0]) >= 0 {
		e.transfers[id] = inHost
		e.hostNetwork().Start(id, at, t)
		return
	}
	packets := max(1, (t.Size+e.full-1)/e.full)
	if packets > maxPackets {
		e.fail(fmt.Errorf("a transfer of %v is over the packet engine's limit of %d packets; use the flow engine", t.Size, maxPackets))
		return
	}
	first := e.newStream()
	owner := e.Owner(id)
	e.transfers[id] = first
	s := &e.streams.Items[first]
	*s = stream{
		channels: append(s.channels[:0], t.Channels...), lane: owner.Lane, measured: !owner.Background, users: 1, id: id,
		packets: int32(packets), available: int32(packets), size: t.Size, began: at,
	}
	s.channels = e.escort(id, at, t, s.channels)
	s.followed = owner.Followed
	if ends := e.survey(s, t.Rate); ends > 2 {
		e.startTree(first)
		return
	}
	if !e.mayLose() {
		r := &e.routes[first]
		r.plain = copy(r.onward[:], s.channels[1:s.links]) == int(s.links-1)
	}
	e.offerAt(at, first)
}

// newStream may move the streams in memory.
func (e *engine) newStream() streamID {
	id := e.streams.Take()
	e.routes = pool.Reach(e.routes, int(id))
	e.routes[id].plain = false
	return id
}

// survey reads a stream's channels, and counts the link ends that are NICs. A path has two.
func (e *engine) survey(s *stream, limit units.Rate) (ends int) {
	slowest := 0.0
	for _, c := range s.channels {
		if bus := e.busOf(c); bus >= 0 {
			slowest = max(slowest, e.buses[bus].pace)
			continue
		}
		port := e.port(c)
		s.links++
		s.wayBack = s.wayBack.Plus(e.wireOf(port).head)
		slowest = max(slowest, e.wireOf(port).bestPace)
		if port.toNIC {
			ends++
		}
		if e.port(c.Reverse()).toNIC {
			ends++
		}
	}
	// A slow channel further on is not the source's business: it holds the stream back by credits.
	if pace := limit.PicosecondsPerByte(); pace > slowest {
		s.pace = pace
	}
	return ends
}

func (e *engine) offerAt(at units.Time, id streamID) {
	e.streams.Items[id].users++
	e.after(at-e.now, fed, int32(id), 0)
}

func (e *engine) letGo(id streamID) {
	s := &e.streams.Items[id]
	s.users--
	if s.users == 0 {
		if s.tree != nil {
			s.channels = nil
			s.tree = nil // The streams of a tree share their channels.
		}
		e.streams.Give(id)
	}
}

func (e *engine) packetSize(s *stream, number int32) int32 {
	return int32(min(e.full, s.size-units.Bytes(number)*e.full))
}

// offer makes a stream's next packet, if it has one and the last has left.
func (e *engine) offer(id streamID) {
	s := &e.streams.Items[id]
	if s.offering || s.state != underWay {
		return
	}
	p := record{packet: packet{stream: id, on: noLane, hop: s.firstHop, lane: s.lane}}
	if s.repairs == nil || !s.repairs.next(&p, s.made) {
		if s.made == s.available {
			return
		}
		p.number = s.made
		p.size = e.packetSize(s, s.made)
		s.made++
	}
	c := s.channels[s.firstHop]
	s.offering = true
	if s.pace > 0 {
		s.fed = max(s.fed, e.now).Plus(units.Picoseconds(float64(p.size) * s.pace))
	}
	s.fed = e.crossBuses(c, outward, &p.packet, s.fed)
	p.tail = s.fed
	e.ask(e.newPacket(p), c)
}

// departed is called as a stream's packet starts to leave its source, which takes the given time.
func (e *engine) departed(id streamID, duration units.Time) {
	s := &e.streams.Items[id]
	e.sends++
	s.offering = false
	if s.followed && s.made == s.packets {
		s.followed = false
		s.users++
		e.tellKernel(e.now.Plus(duration), e.onDeparture, int32(id))
	}
	if len(e.buses) > 0 && s.fed > e.now {
		e.offerAt(s.fed, id)
	} else {
		e.offer(id)
	}
}

func (e *engine) announceDeparture(id streamID) {
	s := &e.streams.Items[id]
	e.letGo(id)
	if s.state == underWay {
		e.Departed(s.id)
	}
}

// receive takes a packet in at a NIC, or at a switch that combines it with others.
func (e *engine) receive(p record) {
	s := &e.streams.Items[p.stream]
	if s.state != underWay || s.repairs != nil && !e.accepts(&p) {
		return
	}
	if s.tree != nil {
		e.receiveOnTree(s.tree, &p)
		return
	}
	s.received += units.Bytes(p.size)
	if s.received == s.size {
		e.complete(p.stream, p.tail)
	}
}

// complete schedules the delivery of the transfer whose first stream is given.
func (e *engine) complete(id streamID, at units.Time) {
	e.streams.Items[id].users++
	e.tellKernel(at, e.onDelivery, int32(id))
}

func (e *engine) deliver(first streamID) {
	s := &e.streams.Items[first]
	id := s.id
	wanted := s.state == underWay
	if wanted {
		if s.measured {
			e.latencies.add(e.Kernel.Now() - s.began)
		}
		e.retire(first, delivered)
	}
	e.letGo(first)
	switch {
	case !wanted:
	case e.isEscorted(id):
		e.transfers[id] = inHost
	default:
		e.Delivered(id)
	}
}

// retire parts a transfer from its streams.
func (e *engine) retire(first streamID, state streamState) {
	s := &e.streams.Items[first]
	all := []streamID{first}
	e.transfers[s.id] = 0
	if s.tree != nil {
		all = s.tree.streams
	}
	for _, id := range all {
		e.streams.Items[id].state = state
		e.routes[id].plain = false
		if state == stopped && e.HoldLinks {
			e.after(0, acked, int32(id), 0)
		} else {
			e.letGo(id)
		}
	}
}
