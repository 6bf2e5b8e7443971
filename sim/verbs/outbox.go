package verbs

import (
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

// outgoing is a send that waits for a slot.
type outgoing struct {
	header
	way
}

// tell sends a header over a connection.
func (r *rank) tell(p *peer, h *header) {
	r.enqueue(h, way{p.rank, p.routes[h.rail], int(h.rail)})
}

func (r *rank) enqueue(h *header, w way) {
	if r.outbox.Len() == 0 && len(r.free) > 0 {
		r.post(h, w)
	} else {
		r.outbox.Push(outgoing{*h, w})
	}
}

// flush starts all that there are slots for. Headers go first, since others wait for them.
func (r *rank) flush() {
	for r.outbox.Len() > 0 && len(r.free) > 0 {
		o := r.outbox.Front()
		r.post(&o.header, o.way)
		r.outbox.Drop()
	}
	for r.casting.Len() > 0 && len(r.free) > 0 {
		r.castNext()
	}
	for r.streams.Len() > 0 && len(r.free) > 0 {
		if !r.writeNext() {
			break
		}
	}
}

func (r *rank) takeSlot(w way) (device.WorkID, *slot) {
	id := r.free[len(r.free)-1]
	r.free = r.free[:len(r.free)-1]
	s := &r.slots[id]
	s.way = w
	s.written = 0
	if w.rail != noRail {
		r.load[w.rail]++
	}
	return id, s
}

func (r *rank) post(h *header, w way) {
	if h.kind != eager {
		r.postWith(h, w, nil)
		return
	}
	r.postWith(h, w, r.transfers.Items[h.sender].data.Of(r.memory))
	r.finish(h.sender)
}

func (r *rank) postWith(h *header, w way, payload []byte) {
	id, s := r.takeSlot(w)
	span := s.buffer.Part(0, headerSize+units.Bytes(len(payload)))
	message := span.Of(r.memory)
	sent := headerOf(message)
	*sent = *h
	sent.from = r.self
	sent.mark = r.Mark
	copy(message[headerSize:], payload)
	r.fail(r.endpoint.Send(id, w.route, span))
}
