package verbs

import (
	"fmt"
	"slices"
	"time"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

// probeDelay is how long a source waits after its last datagram before it asks what was lost.
const probeDelay = time.Millisecond

type castKey struct {
	group schedule.GroupID
	tag   schedule.Tag
}

// cast is this rank's part in the transfers over one group with one tag, which go one at a time.
//
// The hub of a multicast is its source. Once every sink is ready it sends the pieces, and each sink
// says when it is done. One that does not is probed, and grants the source a write for each gap.
// The hub of several sources is their sink, which answers done as soon as all are ready.
type cast struct {
	castKey
	isHub, multicast bool
	// others holds the hub or, for the hub, the other members in order.
	others []schedule.Rank
	route  device.Route
	// transfer is the one in flight, and serial counts those before it.
	transfer transferID
	serial   uint32

	// readies may count towards the next transfer already. informed is whether any of them was.
	readies  int
	informed bool
	// pending marks those of others that have yet to be done.
	pending *bitset.BitSet
	next    units.Bytes
	probeAt time.Duration

	// got marks the pieces that a sink has.
	got              *bitset.BitSet
	accepted, probed bool

	// hailed marks those of others that a hail has reached or, for a sink, come from.
	hailed *bitset.BitSet
}

func (r *rank) pieceSize() units.Bytes { return r.DatagramSize - headerSize }

// planCasts also asks for a connection between each hub and its members.
func (r *rank) planCasts(v *survey) error {
	for key, largest := range v.casts {
		group := r.Job.Schedule.Groups[key.group]
		c := &cast{castKey: key, multicast: len(group.Sources) == 1}
		hub := group.Sources
		members := group.Sinks
		if !c.multicast {
			hub, members = members, hub
		}
		c.isHub = hub[0] == r.self
		c.others = hub
		if c.isHub {
			c.others = slices.Sorted(slices.Values(members))
		} else if !slices.Contains(members, r.self) {
			return fmt.Errorf("it has no part in group %d", key.group)
		}
		c.pending = bitset.New(uint(len(c.others)))
		c.got = bitset.New(uint(largest/r.pieceSize() + 1))
		c.hailed = bitset.New(uint(len(c.others)))
		for _, other := range c.others {
			v.countSend(other, 0)
		}
		r.casts[key] = c
	}
	return nil
}

func (r *rank) about(c *cast, k kind) header {
	return header{kind: k, informed: r.informed, group: c.group, tag: c.tag, serial: c.serial, sender: c.transfer}
}

// tellOf sends word of a cast to one of its members.
func (r *rank) tellOf(c *cast, k kind, member schedule.Rank) {
	h := r.about(c, k)
	r.tell(r.peers[member], &h)
}

func (c *cast) way() way { return way{schedule.AnyRank, c.route, noRail} }

func (r *rank) enterCast(op *schedule.Op, id transferID) {
	c := r.casts[castKey{op.Group(), op.Tag}]
	if c.transfer != 0 {
		r.fail(fmt.Errorf("it has two transfers with tag %d in flight on group %d", c.tag, c.group))
		return
	}
	c.transfer = id
	r.transfers.Items[id].cast = c
	if op.Kind == schedule.GroupSend {
		r.counts.Messages++
	}
	if c.isHub {
		r.startCast(c)
		return
	}
	c.accepted = false
	c.probed = false
	c.got.ClearAll()
	c.pending.SetAll()
	r.tellOf(c, ready, c.others[0])
}

// startCast does nothing until the hub and all members have posted their parts.
func (r *rank) startCast(c *cast) {
	switch {
	case c.transfer == 0 || c.readies < len(c.others):
		return
	case len(c.others) == 0:
		r.finishCast(c)
	case c.multicast:
		c.next = 0
		c.pending.SetAll()
		r.casting.Push(c)
	default:
		for _, other := range c.others {
			r.peers[other].traffic.Messages++
			r.tellOf(c, done, other)
		}
		r.informed = r.informed || c.informed
		r.finishCast(c)
	}
	c.readies = 0
	c.informed = false
}

func (r *rank) finishCast(c *cast) {
	r.finish(c.transfer)
	c.endTransfer()
}

// leaveCast is for a sink that has all the data.
func (r *rank) leaveCast(c *cast) {
	r.tellOf(c, done, c.others[0])
	c.endTransfer()
}

func (c *cast) endTransfer() {
	c.transfer = 0
	c.serial++
}

// castNext sends the next piece of the oldest multicast.
func (r *rank) castNext() {
	c := *r.casting.Front()
	data := r.transfers.Items[c.transfer].data
	h := r.about(c, piece)
	h.size = data.Size
	h.offset = c.next
	r.postWith(&h, c.way(), data.Part(c.next, min(r.pieceSize(), data.Size-c.next)).Of(r.memory))
	c.next += r.pieceSize()
	if c.next >= data.Size {
		c.probeAt = r.now() + probeDelay
		r.probing = append(r.probing, r.casting.Pop())
	}
}

// probeOverdue asks the sinks that are not done what they lack.
func (r *rank) probeOverdue(now time.Duration) {
	for len(r.probing) > 0 && r.probing[0].probeAt <= now {
		c := r.probing[0]
		r.probing = slices.Delete(r.probing, 0, 1)
		h := r.about(c, probe)
		h.size = r.transfers.Items[c.transfer].data.Size
		for i, more := c.pending.NextSet(0); more; i, more = c.pending.NextSet(i + 1) {
			r.tell(r.peers[c.others[i]], &h)
		}
	}
}

func (r *rank) hearOfCast(h *header, payload []byte) {
	switch c := r.casts[castKey{h.group, h.tag}]; {
	case c == nil: // Groups that differ can share an address in the network.
	case h.kind == ready:
		c.readies++
		c.informed = c.informed || h.informed
		r.startCast(c)
	case h.kind == done:
		member, _ := slices.BinarySearch(c.others, h.from)
		if c.pending.Clear(uint(member)).None() {
			r.probing = slices.DeleteFunc(r.probing, func(other *cast) bool { return other == c })
			r.finishCast(c)
		}
	case c.isHub || c.transfer == 0 || h.serial != c.serial || c.probed: // A late piece is dropped, since a repair has replaced it.
	case !c.accepted && !r.accept(&r.transfers.Items[c.transfer], h):
	case h.kind == probe:
		c.accepted = true
		c.probed = true
		r.grantGaps(c, h)
	case !c.got.Test(uint(h.offset / r.pieceSize())):
		c.accepted = true
		c.got.Set(uint(h.offset / r.pieceSize()))
		size := units.Bytes(copy(r.transfers.Items[c.transfer].data.Of(r.memory)[h.offset:], payload))
		r.counts.Multicast += size
		r.landed(c.transfer, size)
	}
}

func (r *rank) grantGaps(c *cast, h *header) {
	t := &r.transfers.Items[c.transfer]
	step := r.pieceSize()
	r.counts.Repaired += t.left
	for first, gap := c.got.NextClear(0); gap && units.Bytes(first)*step < h.size; {
		end, bounded := c.got.NextSet(first)
		if !bounded {
			end = c.got.Len()
		}
		offset := units.Bytes(first) * step
		r.tell(t.from, &header{
			kind: grant, sender: h.sender, receiver: c.transfer,
			offset: offset, size: min(units.Bytes(end)*step, h.size) - offset, target: t.data.Offset + offset,
		})
		first, gap = c.got.NextClear(end)
	}
	r.landed(c.transfer, 0) // An empty multicast has no gap to fill.
}
