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
	batch
	// spread is nil if every unicast keeps to its route.
	spread           *spreader
	onArrival, onDue event.Kind
}

type flow struct {
	// left is the bytes still to move at the time since.
	left float64
	// pace is the present picoseconds per byte.
	pace              float64
	began, since, due units.Time
	state             state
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

// Config sets the engine up. The `key` tags name the fields in scenario files.
type Config struct {
	// Exact shares the links out afresh at every start and end, however large the crowd.
	Exact bool `key:"exact"`
	network.Spreading
}

// Engine makes the flow engine with the given settings.
func Engine(c Config) network.Engine {
	return func(setting network.Setting) network.Network {
		n := newFluid(setting)
		n.isExact = c.Exact
		if c.Multipath != network.OnePath {
			n.spread = newSpreader(&n.Setting, c.Spreading)
		}
		if setting.Needs != nil {
			setting.Needs.Spreads = n.spread != nil
		}
		return n
	}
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
	n.onDeadline = n.Kernel.Handle(func(int32) {}) // Settle follows every event.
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
	if n.spread != nil && n.spread.changed != nil && !n.keepsWays() {
		n.spreadAfresh(now)
	}
	for _, id := range n.arriving {
		n.occupy(id, now)
	}
	n.arriving = n.arriving[:0]
	switch {
	case !n.solver.Unsolved():
		n.closeBatch(now, 0)
	case !n.waitsForMore(now):
		n.reshare(now)
	}
}

// LinkChanged has the flows on a link take their channels afresh, with what they have left.
func (n *fluid) LinkChanged(l topology.LinkID) {
	n.rateNewFlows()
	if n.spread != nil {
		n.spread.changed = append(n.spread.changed, l)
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
	f.began, f.since, f.state = now, now, alone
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
	if f := &n.flows[id]; f.state > latent && f.due == n.Kernel.Now() && (!n.mayWait || f.state != shared || !n.isEarly(id, f)) {
		n.vacate(id, f)
		n.Delivered(id)
	}
}

func (n *fluid) vacate(id network.ID, f *flow) {
	switch f.state {
	case shared:
		n.unshare(id)
		n.noteDeparture(f)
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

// rateNewFlows must come before anything that asks how far a flow has got.
func (n *fluid) rateNewFlows() {
	if n.hasNewFlows {
		n.reshare(n.Kernel.Now())
	}
}

func (n *fluid) Stop(id network.ID) units.Bytes {
	n.rateNewFlows()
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
