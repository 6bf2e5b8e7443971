package flow

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// convoying gathers flows that have one path and one limit, as those between the ranks of two hosts do. Such flows have
// one rate, so only the first to end, the leader, is in the solver. The others follow it at fixed distances.
// When one ends as another starts, no rate changes and nothing is solved.
type convoying struct {
	convoys pool.Pool[convoyID, convoy]
	places  []place // by flow
	// altered lists the convoys whose members have changed since the last Settle.
	altered []convoyID
}

type convoyID int32

type convoy struct {
	leader, last network.ID
	members      maxmin.Copies
	isAltered    bool
}

// place is a flow's in its convoy.
type place struct {
	// mark is where it ends, in bytes along a scale that the convoy shares.
	mark          float64
	ahead, behind network.ID
}

// follow puts a flow last in a convoy, and reports whether there is one to join. Its channels must all be in the solver.
func (n *fluid) follow(id network.ID, path []topology.Channel) bool {
	var fewest []maxmin.User
	for _, c := range path {
		user := n.channels[c].user
		if user >= 0 {
			return false
		}
		if users := n.solver.Users(maxmin.ResourceID(-user)); fewest == nil || len(users) < len(fewest) {
			fewest = users
		}
	}
	// Looking further would cost more than a convoy is likely to save.
	const mostTried = 64
	routes, limit := n.routes(), 1/n.flows[id].pace
	route := routes.get(id)
	for i := len(fewest) - 1; i >= max(0, len(fewest)-mostTried); i-- {
		leader := network.ID(fewest[i].Flow)
		if slices.Equal(routes.get(leader), route) && n.solver.Limit(fewest[i].Flow) == limit && n.lineUp(id, leader) {
			return true
		}
	}
	return false
}

// lineUp fails if the flow would end before the convoy's last.
func (n *fluid) lineUp(id, leader network.ID) bool {
	f, first := &n.flows[id], &n.flows[leader]
	lag := f.left - first.leftAt(f.since)
	if lag < 0 {
		return false
	}
	n.places = pool.Reach(n.places, int(max(id, leader)))
	if first.convoy == 0 {
		first.convoy = n.convoys.Take()
		*n.convoyOf(first) = convoy{leader: leader, last: leader, members: 1}
		n.places[leader] = place{}
	}
	c := n.convoyOf(first)
	mark := n.places[leader].mark + lag
	if mark < n.places[c.last].mark || c.members == math.MaxUint16 {
		return false
	}
	n.places[id] = place{mark: mark, ahead: c.last}
	n.places[c.last].behind = id
	c.last = id
	c.members++
	f.state, f.convoy, f.due = following, first.convoy, never
	n.alter(f.convoy, c)
	return true
}

func (n *fluid) convoyOf(f *flow) *convoy { return &n.convoys.Items[f.convoy] }

func (n *fluid) alter(id convoyID, c *convoy) {
	n.changes++
	if !c.isAltered {
		c.isAltered = true
		n.altered = append(n.altered, id)
	}
}

// behindLeader is how many bytes more than its leader a follower has left.
func (n *fluid) behindLeader(id, leader network.ID) float64 {
	return n.places[id].mark - n.places[leader].mark
}

// leaveConvoy reports whether others remain, and so keep the flow's channels.
func (n *fluid) leaveConvoy(id network.ID, f *flow) bool {
	c, own := n.convoyOf(f), n.places[id]
	convoy := f.convoy
	f.convoy = 0
	c.members--
	if c.members == 0 {
		n.convoys.Give(convoy)
		return false
	}
	n.alter(convoy, c)
	if id == c.last {
		c.last = own.ahead
	} else {
		n.places[own.behind].ahead = own.ahead
	}
	if id != c.leader {
		n.places[own.ahead].behind = own.behind
		return true
	}
	c.leader = own.behind
	next := &n.flows[c.leader]
	next.left = f.left + n.behindLeader(c.leader, id)
	next.state, next.pace, next.since = shared, f.pace, f.since
	if f.due != never {
		next.due = next.dueFrom(n.Kernel.Now())
	}
	n.solver.Rename(maxmin.FlowID(id), maxmin.FlowID(c.leader))
	return true
}

// nextToEnd is the flow that follows a leader, or zero.
func (n *fluid) nextToEnd(id network.ID, f *flow) network.ID {
	if f.convoy == 0 {
		return 0
	}
	return n.places[id].behind
}

// settleConvoys tells the solver of their new sizes. It sees to the ends of the rest, whose leaders may be new.
func (n *fluid) settleConvoys() {
	for _, id := range n.altered {
		c := &n.convoys.Items[id]
		c.isAltered = false
		if c.members == 0 || n.solver.SetCopies(maxmin.FlowID(c.leader), c.members) {
			continue
		}
		if !n.solver.IsOpen(maxmin.FlowID(c.leader)) {
			n.awaitEnd(c.leader, n.flows[c.leader].due)
		}
	}
	n.altered = n.altered[:0]
	n.scheduleAlarms()
}

// leftOf is the bytes that a follower has still to move.
func (n *fluid) leftOf(id network.ID, f *flow, now units.Time) float64 {
	leader := n.convoyOf(f).leader
	return n.flows[leader].leftAt(now) + n.behindLeader(id, leader)
}
