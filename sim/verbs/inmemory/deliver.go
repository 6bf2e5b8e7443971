package inmemory

import (
	"errors"
	"math"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const never = time.Duration(math.MaxInt64)

// deliver carries all that it can of an outbox, and says when the next is due.
func (e *endpoint) deliver(outbox int) (next time.Duration) {
	for sends := &e.outboxes[outbox]; sends.Len() > 0; e.inFlight-- {
		r := sends.Front()
		if r.length > 0 {
			r.due = max(r.due, r.to.owner.ports[outbox].receivedAt+r.length)
		}
		if r.due > e.virtual {
			return r.due
		}
		gone, err := e.carry(r)
		if !gone {
			break
		}
		if r.length > 0 {
			r.to.owner.ports[outbox].receivedAt = e.virtual
		}
		*e.completions.Add() = device.Completion{ID: r.id, Err: err}
		sends.Drop()
	}
	return never
}

func (e *endpoint) carry(r *request) (gone bool, err error) {
	switch {
	case e.faults.Down:
		return false, nil
	case r.group != nil:
		for _, to := range r.group.listeners {
			if to.routed <= e.now() && r.data.Size <= r.group.founder.MTU {
				e.offer(to.buffers, r)
			}
		}
		return true, nil
	case r.own == nil:
		e.offer(r.to, r)
		return true, nil
	case e.faults.Broken:
		return true, errors.New("transport retry counter exceeded")
	case e.faults.Stalled || r.to.Len() == 0:
		return false, nil
	case r.notice == 0:
		r.to.land(0, r.data.Of(e.memory))
		return true, nil
	}
	written := r.to.owner.memory[r.offset:][:r.data.Size]
	copy(written, r.data.Of(e.memory))
	if e.faults.Corrupt {
		written[len(written)-1]++
	}
	e.usage.Written[r.outbox] += r.data.Size
	r.to.owner.completions.Push(device.Completion{ID: r.to.Pop().id, Size: r.data.Size, Notice: r.notice})
	return true, nil
}

// offer lands a datagram, or loses it.
func (e *endpoint) offer(to *buffers, r *request) {
	if e.random.Float64() >= e.config.Loss && to.Len() > 0 {
		to.land(device.DatagramPrefix, r.data.Of(e.memory))
	}
}

func (q *buffers) land(prefix units.Bytes, message []byte) {
	b := q.Pop()
	c := q.owner.completions.Add()
	*c = device.Completion{ID: b.id, Size: prefix + units.Bytes(len(message))}
	if copy(b.span.Of(q.owner.memory)[prefix:], message) < len(message) {
		c.Err = errors.New("local length error")
	}
}
