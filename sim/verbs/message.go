package verbs

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	transferID int32
	arrivalID  int32
)

// transfer is a send or receive of this rank, until it completes.
type transfer struct {
	op     schedule.Op
	ticket progress.Ticket
	// data is where the message lies in one piece: its buffer or, if that is strided, the staging area.
	data   device.Span
	staged bool
	// left is what has yet to be written.
	left units.Bytes
	from *peer
	cast *cast
}

// arrival is a message that waits for its turn or for its receive. Its data is in the stash.
type arrival struct {
	header
	next arrivalID
}

// Arrivals have odd handles in the matcher, and receives even ones.
func arrivalHandle(id arrivalID) progress.Handle  { return progress.Handle(2*id + 1) }
func receiveHandle(id transferID) progress.Handle { return progress.Handle(2 * id) }

func (r *rank) begin(op *schedule.Op, ticket progress.Ticket) transferID {
	id := r.transfers.Take()
	t := &r.transfers.Items[id]
	t.op = *op
	t.ticket = ticket
	t.staged = strided(op)
	t.cast = nil
	sends := op.Kind == schedule.Send || op.Kind == schedule.GroupSend
	switch {
	case t.staged:
		t.data = r.staging.Part(r.stagedBytes, op.Size())
		r.stagedBytes += op.Size()
		r.stagedCount++
		if sends {
			r.pack(op, t.data.Of(r.memory))
		}
	case sends:
		t.data = r.source(op.Data())
	default:
		t.data = r.target(op.Data())
	}
	return id
}

func (r *rank) finish(id transferID) {
	t := &r.transfers.Items[id]
	if t.staged {
		r.stagedCount--
		if r.stagedCount == 0 {
			r.stagedBytes = 0
		}
	}
	r.machine.Complete(t.ticket)
	r.transfers.Give(id)
}

func (r *rank) send(op *schedule.Op, id transferID) {
	p := r.peers[op.Peer]
	h := header{kind: request, informed: r.informed, from: r.self, tag: op.Tag, serial: p.sent, sender: id, size: op.Size()}
	p.sent++
	if h.size < r.eagerLimit && h.size <= r.maxEager {
		h.kind = eager
	}
	switch {
	case p.rank != r.self:
		r.counts.Messages++
		h.rail = r.pickRail(p, op)
		r.tell(p, &h)
	case h.kind == eager:
		r.arrive(&h, r.transfers.Items[id].data.Of(r.memory))
		r.finish(id)
	default:
		r.arrive(&h, nil)
	}
}

// envelope files posts by their source, so that a search passes over no other's. A wildcard needs
// them all in one list.
func (r *rank) envelope(from schedule.Rank, tag schedule.Tag, sent bool) progress.Envelope {
	e := progress.Envelope{From: from, To: from, Tag: tag, Sent: sent}
	if r.Job.Schedule.Wildcards {
		e.To = r.self
	}
	return e
}

func (r *rank) receive(op *schedule.Op, id transferID) {
	waiting := arrivalID(r.matcher.Post(r.envelope(op.Peer, op.Tag, false), receiveHandle(id)) / 2)
	if waiting != 0 {
		r.match(id, &r.arrivals.Items[waiting].header, r.stashed(waiting))
		r.arrivals.Give(waiting)
	}
}

// arrive offers a peer's messages to the receives in the order in which they were sent.
func (r *rank) arrive(h *header, payload []byte) {
	p := r.peers[h.from]
	id := r.arrivals.Take()
	if h.serial != p.expected {
		r.keep(id, h, payload)
		r.arrivals.Items[id].next = p.early
		p.early = id
		return
	}
	if !r.offer(p, id, h, payload) {
		r.keep(id, h, payload)
	}
	for link := &p.early; *link != 0; {
		id = *link
		a := &r.arrivals.Items[id]
		if a.serial != p.expected {
			link = &a.next
			continue
		}
		*link = a.next
		r.offer(p, id, &a.header, r.stashed(id))
		link = &p.early // The next in turn may be one that was passed over.
	}
}

func (r *rank) offer(p *peer, id arrivalID, h *header, payload []byte) (matched bool) {
	p.expected++
	waiting := transferID(r.matcher.Post(r.envelope(h.from, h.tag, true), arrivalHandle(id)) / 2)
	if waiting != 0 {
		r.match(waiting, h, payload)
		r.arrivals.Give(id)
	}
	return waiting != 0
}

func (r *rank) keep(id arrivalID, h *header, payload []byte) {
	r.arrivals.Items[id].header = *h
	r.stash = pool.Reach(r.stash, int(id+1)*int(r.stashStride)-1)
	copy(r.stashed(id), payload)
}

func (r *rank) stashed(id arrivalID) []byte {
	return r.stash[units.Bytes(id)*r.stashStride:][:r.stashStride]
}

// accept tells a receive which message it gets.
func (r *rank) accept(t *transfer, h *header) bool {
	if h.size > t.op.Size() {
		r.fail(fmt.Errorf("a message of %d bytes from rank %d meets a receive of %d", h.size, h.from, t.op.Size()))
		return false
	}
	t.from = r.peers[h.from]
	t.data.Size = h.size
	t.left = h.size
	r.informed = r.informed || h.informed
	return true
}

func (r *rank) match(id transferID, h *header, payload []byte) {
	t := &r.transfers.Items[id]
	if !r.accept(t, h) {
		return
	}
	switch {
	case h.kind == eager:
		r.landed(id, units.Bytes(copy(t.data.Of(r.memory), payload)))
	case h.from == r.self:
		r.landed(id, units.Bytes(copy(t.data.Of(r.memory), r.transfers.Items[h.sender].data.Of(r.memory))))
		r.finish(h.sender)
	default:
		r.tell(t.from, &header{kind: grant, rail: h.rail, sender: h.sender, receiver: id, size: h.size, target: t.data.Offset})
	}
}

// landed counts bytes that have reached a receive, and completes it with the last.
func (r *rank) landed(id transferID, size units.Bytes) {
	t := &r.transfers.Items[id]
	t.left -= size
	if t.left > 0 {
		return
	}
	if t.staged {
		r.spread(&t.op, t.data.Of(r.memory))
	}
	t.from.traffic.Messages++
	t.from.traffic.Bytes += t.data.Size
	if t.cast != nil {
		r.leaveCast(t.cast)
	}
	r.finish(id)
}
