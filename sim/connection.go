package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
)

// connection is one of NCCL's. Its sender lists it for as long as a message is leaving on it.
type connection struct {
	to      schedule.Rank
	tag     schedule.Tag
	waiting queue
}

// placeOfConnection is -1 if a message's connection is idle. A rank has only a few in use at once.
func (j *job) placeOfConnection(m *message) int {
	return slices.IndexFunc(j.sending[m.sender.rank], func(c connection) bool { return c.to == m.receiver.rank && c.tag == m.tag })
}

// sendPaced sends with no rendezvous. The sender's slot is free again when the message has been received.
func (j *job) sendPaced(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	s := j.sim
	id := s.messages.Take()
	m := &s.messages.Items[id]
	*m = message{sender: j.waiter(rank, op, ticket), size: op.Size(), tag: op.Tag, rail: op.Rail, pace: op.Pace, eager: true}
	m.receiver.rank = op.Peer
	j.sent.Count(rank, op.Peer, m.size)
	if j.receipts != nil {
		j.rememberSpan(id, op)
	}

	pace, clock, cost := j.paceOf(m.pace), j.clock(rank, op.CPU), j.sendOverhead(m.size)
	crosses := !j.isInside(j.endsOf(m))
	if crosses && pace.Lone {
		cost += s.GPU.NCCL.Post
	}
	j.work(rank, clock, cost)
	m.when = *clock
	j.recordPost(id, m, rank, clock)
	if crosses && !pace.Last {
		m.handshake = j.controlLatency(m)
	}
	j.offer(id, m)
	j.launchWhenReady(id, m)
}

// takeConnection reports whether a message is next on its connection, and otherwise queues it. It is then not
// in flight, since the one ahead may never arrive.
func (j *job) takeConnection(id network.ID, m *message) bool {
	inUse, place := &j.sending[m.sender.rank], j.placeOfConnection(m)
	m.holdsConnection = place < 0
	if m.holdsConnection {
		*inUse = append(*inUse, connection{to: m.receiver.rank, tag: m.tag})
		return true
	}
	(*inUse)[place].waiting.push(j.sim.messages.Items, id)
	j.inFlight--
	return false
}

// freeConnection sends the next message on the heels of one that has left. It may move the messages in memory.
func (j *job) freeConnection(m *message) {
	m.holdsConnection = false
	inUse, place := j.sending[m.sender.rank], j.placeOfConnection(m)
	id := inUse[place].waiting.pop(j.sim.messages.Items)
	if id == 0 {
		j.sending[m.sender.rank] = slices.Delete(inUse, place, place+1)
		return
	}
	j.inFlight++
	next := &j.sim.messages.Items[id]
	next.holdsConnection = true
	j.dispatch(id, next)
}

// credit tells a sender that its message has been received.
func (j *job) credit(m *message) {
	m.when.at = j.sim.kernel.Now()
	if m.handshake > 0 {
		j.acknowledge(m)
	} else {
		j.complete(m.sender, &m.when, 0)
	}
}
