// Package flow is the flow engine: a transfer waits out its latency, then moves at its max-min fair rate.
//
// A flow that is alone on all its channels never meets the solver. A channel enters the solver when a
// second flow arrives on it, and leaves with its last.
package flow

import (
	"slices"

	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

type fluid struct {
	network.Setting
	flows    []flow // by ID
	paths    pathStore
	channels []channel
	// arriving holds the flows whose latency ends at this instant. They take their channels after
	// those that end at it have left.
	arriving []network.ID
	sharing
	// spread is nil if every unicast keeps to its route.
	spread           *spreader
	onArrival, onDue event.Kind
}

type flow struct {
	// left is the bytes still to move at the time since.
	left float64
	// pace is the present picoseconds per byte.
	pace       float64
	since, due units.Time
	state      state
}

type state uint8

const (
	idle   state = iota
	latent       // waiting out its latency, until due
	empty        // the same, with no bytes to take channels for
	alone        // on all its channels
	shared       // in the solver
)

type channel struct {
	carried units.Bytes
	// user is the only flow on the channel, or minus its resource in the solver, or zero.
	user int32
	// weight is that of an only flow, where flows are spread.
	weight maxmin.Weight
}

// New is the flow engine, a [network.Engine].
func New(setting network.Setting) network.Network { return newFluid(setting) }

func newFluid(setting network.Setting) *fluid {
	n := &fluid{Setting: setting, channels: make([]channel, setting.Channels())}
	room := setting.Transfers + setting.Transfers/16 + 64
	n.flows, n.paths.slots = pool.Reach(n.flows, room), pool.Reach(n.paths.slots, room)
	n.onArrival = n.Kernel.Handle(func(id int32) { n.arriving = append(n.arriving, network.ID(id)) })
	n.onDue = n.Kernel.Handle(func(id int32) { n.finishIfDue(network.ID(id)) })
	n.onAlarm = n.Kernel.Handle(func(id int32) { n.ring(maxmin.ResourceID(id)) })
	return n
}

func (n *fluid) Start(id network.ID, at units.Time, t *network.Transfer) {
	if int(id) >= len(n.flows) {
		n.flows, n.paths.slots = pool.Reach(n.flows, int(id)), pool.Reach(n.paths.slots, int(id))
	}
	if n.spread != nil {
		n.spread.keep(id, t)
	} else {
		n.paths.put(id, t.Channels)
	}
	f := &n.flows[id]
	f.left, f.pace = float64(t.Size), t.Rate.PicosecondsPerByte()
	f.due, f.state = at.Plus(t.Latency), latent
	if t.Size == 0 {
		f.state = empty
		n.Kernel.Schedule(f.due, n.onDue, int32(id))
	} else {
		n.Kernel.Schedule(f.due, n.onArrival, int32(id))
	}
}

func (n *fluid) Settle() {
	now := n.Kernel.Now()
	if n.spread != nil && n.spread.outdated {
		n.spreadAfresh(now)
	}
	for _, id := range n.arriving {
		n.occupy(id, now)
	}
	n.arriving = n.arriving[:0]
	if n.solver.Unsolved() {
		n.reshare(now)
	}
}

// LinkChanged has the flows on a link take their channels afresh, with what they have left.
func (n *fluid) LinkChanged(l topology.LinkID) {
	if n.spread != nil {
		n.spread.outdated = true
		return
	}
	now := n.Kernel.Now()
	ids := n.flowsOn(l)
	for _, id := range ids {
		f := &n.flows[id]
		f.advance(now)
		if f.state == shared {
			f.pace = 1 / n.solver.Limit(maxmin.FlowID(id))
		}
		n.vacate(id, f)
	}
	for _, id := range ids {
		n.flows[id].state = alone
		n.share(id, n.paths.get(id), nil)
	}
}

func (n *fluid) flowsOn(l topology.LinkID) (ids []network.ID) {
	for _, c := range []topology.Channel{l.Up(), l.Down()} {
		switch user := n.channels[c].user; {
		case user > 0:
			ids = append(ids, network.ID(user))
		case user < 0:
			for _, u := range n.solver.Users(maxmin.ResourceID(-user)) {
				ids = append(ids, network.ID(u.Flow))
			}
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

func (n *fluid) Carried(c topology.Channel) units.Bytes {
	if n.spread != nil && n.spread.holdsLooseBytes {
		n.pourLooseBytes()
	}
	return n.channels[c].carried
}

func (n *fluid) occupy(id network.ID, now units.Time) {
	f := &n.flows[id]
	if f.state != latent || f.due != now { // It was stopped.
		return
	}
	f.since, f.state = now, alone
	if n.spread != nil {
		n.occupySpread(id, f)
		return
	}
	size := units.Bytes(f.left)
	path, channels, contended := n.paths.get(id), n.channels, false
	for _, c := range path {
		ch := &channels[c]
		ch.carried += size
		if ch.user == 0 {
			ch.user = int32(id)
		} else {
			contended = true
		}
	}
	if n.Own != nil {
		n.countOwn(id, size)
	}
	if contended || len(n.Slowed) > 0 {
		n.share(id, path, nil)
	} else {
		n.runAlone(id, f)
	}
}

func (n *fluid) runAlone(id network.ID, f *flow) {
	f.due = f.since.Plus(units.Picoseconds(f.left * f.pace))
	n.Kernel.Schedule(f.due, n.onDue, int32(id))
}

func (n *fluid) countOwn(id network.ID, size units.Bytes) {
	if n.Owner(id).Background {
		return
	}
	for _, c := range n.paths.get(id) {
		n.Own[c] += size
	}
}

func (n *fluid) finishIfDue(id network.ID) {
	if f := &n.flows[id]; f.state > latent && f.due == n.Kernel.Now() {
		n.vacate(id, f)
		n.Delivered(id)
	}
}

func (n *fluid) vacate(id network.ID, f *flow) {
	switch f.state {
	case shared:
		n.unshare(id)
	case alone:
		channels := n.channels
		for _, c := range n.paths.get(id) {
			channels[c].user = 0
		}
	case idle, latent, empty: // These hold no channel.
	}
	f.state = idle
}

func (n *fluid) Crossing(match func(topology.Channel) bool) (ids []network.ID) {
	routes := &n.paths
	if n.spread != nil {
		routes = &n.spread.routes
	}
	for id := range network.ID(len(n.flows)) {
		if n.flows[id].state != idle && slices.ContainsFunc(routes.get(id), match) {
			ids = append(ids, id)
		}
	}
	return ids
}

func (n *fluid) Stop(id network.ID) units.Bytes {
	f := &n.flows[id]
	if f.state < alone {
		f.state = idle
		return units.Bytes(f.left)
	}
	f.advance(n.Kernel.Now())
	left := f.unmoved()
	n.takeBack(id, left)
	n.vacate(id, f)
	return left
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

func (f *flow) unmoved() units.Bytes { return units.Bytes(f.left + 0.5) }

// advance takes off what the flow has moved until now.
func (f *flow) advance(now units.Time) {
	f.left, f.since = max(0, f.left-float64(now-f.since)/f.pace), now
}
