package flow

import (
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// sharing is the state of the flows that contend. Rates in the solver are in bytes per picosecond.
//
// Flows that one resource holds back share one event, its alarm, set for the first of them to end.
// An event per flow would flood the kernel, as one departure can move thousands.
type sharing struct {
	solver  maxmin.Solver
	alarms  []alarm // by resource
	reset   []maxmin.ResourceID
	ending  []network.ID
	onAlarm event.Kind
	// entries counts the flows in the solver.
	entries int
}

type alarm struct {
	at    units.Time
	reset bool // listed in sharing.reset
}

// share puts a flow on its channels. The solver gets those that are in use or slowed. Weights is nil unless flows are spread.
func (n *fluid) share(id network.ID, path []topology.Channel, weights []maxmin.Weight) {
	// Giving back those that it took lets a channel that the path has twice count twice.
	for _, c := range path {
		if ch := &n.channels[c]; ch.user == int32(id) {
			ch.user = 0
		}
	}
	if n.crowd != nil && len(path) > 0 {
		n.joinCrowd(id, path, weights)
		return
	}
	if n.follow(id, path) {
		return
	}
	for i, c := range path {
		ch, weight := &n.channels[c], maxmin.Weight(1)
		if weights != nil {
			weight = weights[i]
		}
		if ch.user == 0 && !n.isSlowed(c) {
			ch.user, ch.weight = int32(id), weight
			continue
		}
		if ch.user >= 0 {
			resource := n.solver.AddResource(n.room(c))
			n.alarms = pool.Reach(n.alarms, int(resource))
			n.alarms[resource].at = never
			if ch.user > 0 {
				n.use(network.ID(ch.user), resource, max(ch.weight, 1))
			}
			ch.user = -int32(resource)
		}
		n.use(id, maxmin.ResourceID(-ch.user), weight)
	}
	if f := &n.flows[id]; f.state == alone {
		n.runAlone(id, f)
	} else {
		f.due = never
		n.changes++
	}
}

// room is a channel's capacity as the solver sees it.
func (n *fluid) room(c topology.Channel) float64 {
	if n.spread != nil {
		return whole / n.spread.capacity(c).PicosecondsPerByte()
	}
	return 1 / n.Capacity(c).PicosecondsPerByte()
}

func (n *fluid) isSlowed(c topology.Channel) bool { return len(n.Slowed) > 0 && n.Slowed[c.Link()] > 0 }

func (n *fluid) unshare(id network.ID) {
	n.entries--
	n.changes++
	n.solver.RemoveFlow(maxmin.FlowID(id))
	for _, c := range n.paths.get(id) {
		if ch := &n.channels[c]; ch.user > 0 || len(n.solver.Users(maxmin.ResourceID(-ch.user))) == 0 {
			ch.user = 0
		}
	}
}

const never units.Time = -1

func (n *fluid) use(id network.ID, resource maxmin.ResourceID, weight maxmin.Weight) {
	if f := &n.flows[id]; f.state == alone {
		f.state = shared
		n.entries++
		n.solver.AddFlow(maxmin.FlowID(id), 1/f.pace)
	}
	n.solver.Use(maxmin.FlowID(id), resource, weight)
}

// reshare solves, and moves the end of each flow whose rate changes. It gives their number.
func (n *fluid) reshare(now units.Time) int {
	changed := n.solver.Solve()
	for _, id := range changed {
		f := &n.flows[id]
		f.left, f.since = f.leftAt(now), now
		f.pace = 1 / n.solver.Rate(id)
		f.due = f.dueFrom(now)
		n.awaitEnd(network.ID(id), f.due)
	}
	n.scheduleAlarms()
	return len(changed)
}

// awaitEnd sees to it that an event ends a flow whose rate is known.
func (n *fluid) awaitEnd(id network.ID, due units.Time) {
	if resource := n.solver.Bottleneck(maxmin.FlowID(id)); resource == maxmin.Unconstrained {
		n.Kernel.Schedule(due, n.onDue, int32(id))
	} else {
		n.setAlarm(resource, due)
	}
}

// setAlarm makes sure that a resource's alarm rings no later than at.
func (n *fluid) setAlarm(resource maxmin.ResourceID, at units.Time) {
	if a := &n.alarms[resource]; uint64(at) < uint64(a.at) {
		if !a.reset {
			n.reset = append(n.reset, resource)
		}
		a.at, a.reset = at, true
	}
}

func (n *fluid) scheduleAlarms() {
	for _, resource := range n.reset {
		n.alarms[resource].reset = false
		n.Kernel.Schedule(n.alarms[resource].at, n.onAlarm, int32(resource))
	}
	n.reset = n.reset[:0]
}

// ring ends the flows that a resource holds and that are due, and sets its alarm for the next.
func (n *fluid) ring(resource maxmin.ResourceID) {
	now := n.Kernel.Now()
	if n.crowd != nil || n.alarms[resource].at != now {
		return
	}
	n.alarms[resource].at, n.ending = never, n.ending[:0]
	for _, user := range n.solver.Users(resource) {
		f := &n.flows[user.Flow]
		switch {
		case f.due == now:
			n.ending = append(n.ending, network.ID(user.Flow))
		case f.due == never || !n.solver.MayHold(resource, user.Flow):
		default:
			n.setAlarm(resource, f.due)
		}
	}
	n.scheduleAlarms()
	for _, id := range n.ending {
		n.finishIfDue(id)
	}
}
