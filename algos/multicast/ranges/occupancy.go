package ranges

import (
	"iter"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/topology"
)

// direction is an offset from a link's Up channel: 0 for that channel, and 1 for the one down.
type direction topology.Channel

const (
	up direction = iota
	down
)

// Occupancy holds the links that the multicasts of one step take. It leaves out those that lead only
// into one run, since no other multicast can want them.
type Occupancy struct {
	p    *Problem
	busy *bitset.BitSet // by channel
}

// NewOccupancy starts a step with every link free.
func (p *Problem) NewOccupancy() *Occupancy {
	return &Occupancy{p: p, busy: bitset.New(uint(p.Tree.Channels()))}
}

// Clear frees every link.
func (o *Occupancy) Clear() { o.busy.ClearAll() }

// Roots yields the roots that the rule allows from a sender to one of the problem's runs, and whose
// links all work and are free.
func (o *Occupancy) Roots(sender topology.HostID, run Run) iter.Seq[topology.NodeID] {
	return func(yield func(topology.NodeID) bool) {
		if o.cable(0, sender, 0, up, false) < 0 {
			return
		}
		top := o.p.rootLevel(sender, run)
		columnSearch{lanes: o.p.lanes[:top]}.find(
			func(level, lane int) bool { return o.open(level, lane, sender, run) },
			func(column int) bool { return !yield(o.p.Tree.Vertex(o.p.Rail, top, sender, column)) })
	}
}

// Take occupies the links of a multicast whose root came from Roots.
func (o *Occupancy) Take(m Multicast) { o.flip(m, false) }

// Release undoes Take.
func (o *Occupancy) Release(m Multicast) { o.flip(m, true) }

func (o *Occupancy) flip(m Multicast, busy bool) {
	top, column := o.p.locate(m)
	o.swap(0, m.Source, 0, up, busy)
	for level := 1; level < top; level++ {
		o.swap(level, m.Source, column, up, busy)
		o.swap(level, m.First, column, down, busy)
		if o.p.subtreeAt(level, m.First) != o.p.subtreeAt(level, m.Last) {
			o.swap(level, m.Last, column, down, busy)
		}
	}
}

// open reports whether a multicast can use a lane at a level below its root.
func (o *Occupancy) open(level, lane int, sender topology.HostID, run Run) bool {
	return o.cable(level, sender, lane, up, false) >= 0 && o.cable(level, run.First, lane, down, false) >= 0 &&
		o.cable(level, run.Last, lane, down, false) >= 0 && o.p.laneWorks(level, run, lane)
}

// cable is the first working cable above a host that is busy, or free, as asked. It is -1 if there is none.
func (o *Occupancy) cable(level int, host topology.HostID, column int, way direction, busy bool) topology.Channel {
	link, tier := o.p.Tree.Uplink(o.p.Rail, level, host, column, 0), o.p.Tree.Tier(level)
	for range tier.Cables {
		if c := link.Up() + topology.Channel(way); o.busy.Test(uint(c)) == busy && o.p.Health.LinkUp(link) {
			return c
		}
		link += topology.LinkID(tier.Lanes)
	}
	return -1
}

// swap frees a busy cable or takes a free one.
func (o *Occupancy) swap(level int, host topology.HostID, column int, way direction, busy bool) {
	if c := o.cable(level, host, column, way, busy); c >= 0 {
		o.busy.Flip(uint(c))
	}
}

// locate gives the level and the column of a multicast's root.
func (p *Problem) locate(m Multicast) (level, column int) {
	level = p.Tree.Level(m.Root)
	return level, int(m.Root - p.Tree.Vertex(p.Rail, level, m.Source, 0))
}
