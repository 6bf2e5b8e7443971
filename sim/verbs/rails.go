package verbs

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/rails"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// longestWrite keeps completions coming on a slow device, so that it is not taken for stuck.
	longestWrite = 64 * units.MiB
	// stripeDepth is how many windows a rail may have in flight. It gets the next as it comes free.
	stripeDepth = 8
)

// SupportsPolicy reports whether a replay can follow a rail policy. It cannot reserve a rail at both ends.
func SupportsPolicy(policy hardware.RailPolicy) bool {
	return !rails.Reserves(policy)
}

func (r *rank) chooseRail(to schedule.Rank, op *schedule.Op) (_ rails.Way, pick int) {
	m := rails.Message{From: r.Call.Host(r.self), To: r.Call.Host(to), Seat: algos.Seat(r.seat), Asked: op.Rail, Size: op.Size()}
	return rails.Choose(&r.Hardware, m)
}

// seatOf numbers a rank among those of its host.
func seatOf(c *Case, self schedule.Rank) (seat int) {
	for before := range self {
		if c.Call.Host(before) == c.Call.Host(self) {
			seat++
		}
	}
	return seat
}

func (r *rank) pickRail(p *peer, op *schedule.Op) uint8 {
	if len(r.rails) == 1 {
		return 0
	}
	manner, pick := r.chooseRail(p.rank, op)
	switch manner {
	case rails.InTurn:
		r.turn = (r.turn + 1) % len(r.rails)
		return uint8(r.turn)
	case rails.LeastBusy:
		return uint8(r.leastBusyRail())
	default:
		return uint8(pick % len(r.rails))
	}
}

func (r *rank) leastBusyRail() int { return slices.Index(r.load, slices.Min(r.load)) }

// stream is data that was granted a place, and has yet to be written there.
type stream struct {
	to     *peer
	data   device.Span
	target units.Bytes
	// sender is zero for a repair, whose end the sink reports.
	sender, receiver transferID
	rail             int
	striped          bool
}

func (r *rank) granted(h *header) {
	t := &r.transfers.Items[h.sender]
	s := stream{to: r.peers[h.from], data: t.data.Part(h.offset, h.size), target: h.target, receiver: h.receiver, rail: int(h.rail)}
	if t.cast == nil {
		s.sender = h.sender
		t.left = h.size
		manner, _ := r.chooseRail(h.from, &t.op)
		s.striped = manner == rails.Striped && len(r.rails) > 1
	}
	r.streams.Push(s)
}

// writeNext writes the next part of the oldest stream, unless it must wait for a rail.
func (r *rank) writeNext() bool {
	s := r.streams.Front()
	size := min(s.data.Size, s.to.maxWrite)
	if s.striped {
		s.rail = r.leastBusyRail()
		size = min(size, r.Hardware.RailWindow)
		if r.load[s.rail] >= stripeDepth {
			return false
		}
	}
	id, slot := r.takeSlot(way{s.to.rank, s.to.routes[s.rail], s.rail})
	slot.written = size
	slot.transfer = s.sender
	r.fail(r.endpoint.Write(id, slot.route, s.data.Part(0, size), s.target, uint32(s.receiver)))
	s.data = s.data.Part(size, s.data.Size-size)
	s.target += size
	if rest := r.streams.Pop(); rest.data.Size > 0 {
		r.streams.Push(rest) // Messages take turns, as they do in a NIC.
	}
	return true
}

// sent frees the slot of a send or write that has completed.
func (r *rank) sent(id device.WorkID) {
	s := &r.slots[id]
	r.free = append(r.free, id)
	if s.rail != noRail {
		r.load[s.rail]--
		r.moved = true
	}
	if s.written > 0 && s.transfer != 0 {
		t := &r.transfers.Items[s.transfer]
		t.left -= s.written
		if t.left == 0 {
			r.finish(s.transfer)
		}
	}
}
