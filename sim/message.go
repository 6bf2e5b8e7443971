package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// message is a send from its posting until it is received. Its ID is also its transfer's.
//
// An eager message leaves at once, and waits at the receiver if need be. Any other waits at the
// sender for its receive. One that was copied frees its sender as it leaves, and any other on arrival.
type message struct {
	// when is the latest moment that the message has reached.
	when             moment
	sender, receiver waiter
	// kept is the part of size that had arrived when a failure stopped it.
	size, kept units.Bytes
	// handshake is the latency of one trip before a rendezvous.
	handshake units.Time
	tag       schedule.Tag
	// from and to are the NICs that carry it.
	from, to topology.NodeID
	// behind is the next message in a queue, and whole the message that a stripe is part of.
	behind, whole network.ID
	// spot is its place in the parking, which it keeps until it is matched.
	spot                                       spotID
	kind                                       messageKind
	rail                                       uint8 // as in schedule.Op
	eager, copied, matched, arrived, holdsSlot bool
	// pace is zero unless it goes over one of NCCL's connections.
	pace            schedule.PaceID
	holdsConnection bool
	// streaming is set on a stripe that follows on the heels of another, and so has no delay of its own.
	streaming bool
	// relieved is set on a stripe whose rail has already been dealt the next.
	relieved bool
	// setbacks counts the failures in a row that stopped it before anything more had arrived.
	setbacks uint16
}

func (m *message) unsent() units.Bytes { return m.size - m.kept }

type messageKind uint8

const (
	unicast  messageKind = iota
	stripe               // a run of windows of a unicast message
	grouped              // a transfer over a group
	streamed             // one pipeline of a stream
)

type postID int32

// post is a receive that waits for its message, or any other operation that waits for something.
type post struct {
	waiter
	posted moment
	// sharers counts the further receives that it stands for.
	sharers int32
}

func (j *job) newPost(w waiter) postID {
	id := j.sim.posts.Take()
	p := &j.sim.posts.Items[id]
	p.waiter = w
	p.posted = *j.clock(w.rank, w.cpu)
	return id
}

func (j *job) send(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	if op.Pace != 0 {
		j.sendPaced(rank, op, ticket)
		return
	}
	s := j.sim
	id := s.messages.Take()
	m := &s.messages.Items[id]
	m.sender = j.waiter(rank, op, ticket)
	m.receiver.rank = op.Peer
	m.size = op.Size()
	m.tag = op.Tag
	m.rail = op.Rail
	m.kind = unicast
	m.eager = j.costs.IsEager(op)
	m.matched = false
	m.arrived = false
	m.streaming = false
	m.kept = 0
	m.pace, m.holdsConnection = 0, false
	m.copied = m.eager && j.costs.Copies(m.size)
	j.sent.Count(rank, op.Peer, m.size)
	if j.receipts != nil {
		j.rememberSpan(id, op)
	}

	clock := j.clock(rank, op.CPU)
	cost := j.sendOverhead(m.size)
	if !j.costs.Plain {
		cost = cost.Plus(j.costs.OfSending(op, m.copied)).Plus(j.costs.OfSockets(j.endsOf(m)))
	}
	if cost > 0 || j.stragglers != nil {
		j.work(rank, clock, cost)
	}
	m.when = *clock
	j.recordPost(id, m, rank, clock)
	if j.connected != nil {
		j.connect(m)
	}
	if !m.eager && s.Host.Handshakes > 0 {
		m.handshake = j.controlLatency(m)
		m.when.travel(m.handshake)
	} else if !m.copied && j.costs.Acknowledged {
		m.handshake = j.controlLatency(m)
	}
	if s.parking.isOpen {
		j.offerAndPark(id, m)
		return
	}
	eager := m.eager
	if j.Schedule.Wildcards {
		j.announce(id, m)
	} else {
		// Without wildcards the order of arrival changes nothing, so matching need not wait for it.
		j.offer(id, m)
	}
	if eager {
		j.launchWhenReady(id, m)
	}
}

// announce offers a message once word of it has reached the receiver.
func (j *job) announce(id network.ID, m *message) {
	at := m.when.at
	if m.eager {
		at = at.Plus(j.controlLatency(m))
	}
	j.inFlight++
	j.sim.kernel.Schedule(at, j.sim.on.envelope, int32(id))
}

func (s *simulation) announced(id int32) {
	j, m := s.message(network.ID(id))
	j.inFlight--
	j.offer(network.ID(id), m)
}

// message is valid until another is made.
func (s *simulation) message(id network.ID) (*job, *message) {
	m := &s.messages.Items[id]
	return s.jobs[m.sender.job], m
}

// Sends have odd handles in the matcher, and receives even ones.
func sendHandle(id network.ID) progress.Handle { return progress.Handle(2*id + 1) }
func recvHandle(id postID) progress.Handle     { return progress.Handle(2 * id) }

// offer shows a message to its receiver.
func (j *job) offer(id network.ID, m *message) { j.offerAs(sendHandle(id), id, m) }

// offerAs has the matcher know it by the given handle, and reports whether its receive was waiting.
func (j *job) offerAs(handle progress.Handle, id network.ID, m *message) bool {
	s := j.sim
	if j.noticeAt != nil && j.knownDead(m.receiver.rank) {
		if !m.eager {
			j.release(m.sender, m.receiver.rank)
		}
		return false
	}
	envelope := progress.Envelope{From: m.sender.rank, To: m.receiver.rank, Tag: m.tag, Sent: true}
	waiting := postID(j.matcher.Post(envelope, handle) / 2)
	if waiting != 0 {
		s.dropPost(waiting)
		p := &s.posts.Items[waiting]
		j.match(id, m, p.waiter, &p.posted)
	}
	return waiting != 0
}

func (j *job) receive(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	s, clock := j.sim, j.clock(rank, op.CPU)
	if j.stragglers != nil {
		j.work(rank, clock, 0)
	}
	envelope := progress.Envelope{From: op.Peer, To: rank, Tag: op.Tag}
	if s.parking.isOpen {
		j.receiveParked(envelope, j.waiter(rank, op, ticket), clock)
		return
	}
	id := network.ID(j.matcher.Post(envelope, recvHandle(s.posts.Next())) / 2)
	if id != 0 {
		j.match(id, &s.messages.Items[id], j.waiter(rank, op, ticket), clock)
		return
	}
	p := &s.posts.Items[s.posts.Take()]
	p.waiter = j.waiter(rank, op, ticket)
	p.posted = *clock
}

// dropPost ends one of the receives that a post stands for.
func (s *simulation) dropPost(id postID) {
	if p := &s.posts.Items[id]; p.sharers > 0 {
		p.sharers--
		return
	}
	s.posts.Give(id)
}

func (j *job) match(id network.ID, m *message, receiver waiter, posted *moment) {
	m.receiver, m.matched = receiver, true
	switch {
	case m.arrived:
		j.setAside(m)
		j.hand(id, m)
	case !m.eager:
		j.recordPost(id, m, receiver.rank, posted)
		m.when.catchUp(posted)
		if j.costs.Registration > 0 {
			m.when.work(j.costs.Registration)
		}
		if trips := j.sim.Host.Handshakes; trips > 1 {
			m.when.travel(m.handshake.Times(trips - 1))
		}
		j.launchWhenReady(id, m)
	}
}

// arrive is called when the last byte of a message has reached its receiver.
func (j *job) arrive(id network.ID, m *message) {
	j.inFlight--
	m.arrived = true
	j.recordArrival(id)
	switch {
	case m.copied || m.pace != 0:
	case j.costs.Acknowledged:
		j.acknowledge(m)
	default:
		j.complete(m.sender, &m.when, 0)
	}
	if m.matched {
		j.hand(id, m)
	}
}

// hand gives an arrived message to its receive.
func (j *job) hand(id network.ID, m *message) {
	cost := j.costs.OfReceipt()
	if !j.costs.Plain {
		cost = cost.Plus(j.receiveCost(m))
	}
	j.complete(m.receiver, &m.when, cost)
	if j.receipts != nil {
		j.noteReceipt(m.receiver, j.spanOf(id))
	}
	if m.pace != 0 {
		j.credit(m)
	}
	j.sim.messages.Give(id)
}

// endsOf gives the hosts of a message's sender and receiver.
func (j *job) endsOf(m *message) (from, to topology.HostID) {
	return j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
}
