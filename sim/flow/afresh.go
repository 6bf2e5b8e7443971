package flow

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// LinkChanged has the flows on a link go on at its new rate.
func (n *fluid) LinkChanged(l topology.LinkID) {
	switch {
	case n.spread != nil:
		n.spread.changed = append(n.spread.changed, l)
	case n.crowd != nil:
		n.resizeInCrowd(l.Up())
		n.resizeInCrowd(l.Down())
	default:
		n.restore(n.withdraw(n.flowsOn(l)))
	}
}

// flowsOn may name a flow twice.
func (n *fluid) flowsOn(l topology.LinkID) (ids []network.ID) {
	for _, c := range []topology.Channel{l.Up(), l.Down()} {
		switch user := n.channels[c].user; {
		case user > 0:
			ids = append(ids, network.ID(user))
		case user < 0:
			for _, u := range n.solver.Users(maxmin.ResourceID(-user)) {
				for id := network.ID(u.Flow); id != 0; id = n.nextToEnd(id, &n.flows[id]) {
					ids = append(ids, id)
				}
			}
		}
	}
	return ids
}

// moving lists the flows that hold channels.
func (n *fluid) moving() (ids []network.ID) {
	for id := range network.ID(len(n.flows)) {
		if n.flows[id].state >= alone {
			ids = append(ids, id)
		}
	}
	return ids
}

// withdraw takes flows off their channels, and lists them as they began: IDs are handed out in no set order.
func (n *fluid) withdraw(ids []network.ID) []network.ID {
	age := func(id network.ID) uint32 { return n.begun - n.flows[id].serial }
	slices.SortFunc(ids, func(a, b network.ID) int { return cmp.Compare(age(b), age(a)) })
	ids = slices.Compact(ids)
	for _, id := range ids {
		n.halt(id, &n.flows[id])
	}
	return ids
}

// restore has withdrawn flows take their channels afresh.
func (n *fluid) restore(ids []network.ID) {
	for _, id := range ids {
		n.occupy(id, &n.flows[id])
	}
}

// halt takes a flow off its channels before its end. It then is as one that begins now, with what it has left.
func (n *fluid) halt(id network.ID, f *flow) {
	now := n.Kernel.Now()
	left, pace := f.leftAt(now), f.pace
	switch f.state {
	case shared:
		pace = 1 / n.solver.Limit(maxmin.FlowID(id))
	case following:
		left = n.leftOf(id, f, now)
	case crowded:
		left = n.crowd.Left(id, now)
	default:
	}
	n.vacate(id, f)
	f.left, f.pace, f.since = left, pace, now
	n.takeBack(id, f.unmoved())
}

// takeBack undoes the counting of bytes that a flow will not move after all.
func (n *fluid) takeBack(id network.ID, size units.Bytes) {
	if n.spread != nil {
		n.countPortions(id, n.spread.lay(id), -size)
		return
	}
	for _, c := range n.paths.get(id) {
		n.channels[c].carried -= size
	}
	if n.Own != nil {
		n.countOwn(id, -size)
	}
}
