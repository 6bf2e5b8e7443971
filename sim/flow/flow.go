// Package flow is the flow engine: a transfer waits out its latency, then moves at its max-min fair rate.
//
// A flow that is alone on all its channels never meets the solver. A channel enters the solver when a
// second flow arrives on it, and leaves with its last. Flows with one path go in a convoy, and count as one.
// A run for which that solver is too costly hands all its flows to a crowd, which shares the links approximately.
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
	// begun counts the flows that have taken their channels, and may wrap around.
	begun uint32
	sharing
	convoying
	crowding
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
	serial     uint32
	// convoy is zero for a flow that no other has followed.
	convoy convoyID
	state  state
}

type state uint8

const (
	idle      state = iota
	latent          // waiting out its latency, until due
	empty           // the same, with no bytes to take channels for
	alone           // on all its channels
	shared          // in the solver
	following       // another, in a convoy
	crowded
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
	// Exact shares the links out afresh at every start and end, however large the crowd, and has no step skipped.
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
			setting.Needs.Recurs = n.spread == nil && !c.Exact
		}
		return n
	}
}

// New is the flow engine, a [network.Engine].
func New(setting network.Setting) network.Network { return Engine(Config{})(setting) }

func newFluid(setting network.Setting) *fluid {
	n := &fluid{Setting: setting, channels: make([]channel, setting.Channels())}
	room := setting.Transfers + setting.Transfers/16 + 64
	n.flows, n.paths.slots = pool.Reach(n.flows, room), pool.Reach(n.paths.slots, room)
	n.arriving = make([]network.ID, 0, room)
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
		n.spreadAfresh()
	}
	for _, id := range n.arriving {
		// One that was stopped is idle, or has its ID in use again.
		if f := &n.flows[id]; f.state == latent && f.due == now {
			n.begun++
			f.since, f.serial = now, n.begun
			n.occupy(id, f)
		}
	}
	n.arriving = n.arriving[:0]
	if n.crowd != nil {
		n.settleCrowd(now)
		return
	}
	if len(n.altered) > 0 {
		n.settleConvoys()
	}
	if n.solver.Unsolved() {
		n.weighSolver(now, n.reshare(now))
	}
}

func (n *fluid) Carried(c topology.Channel) units.Bytes {
	if n.spread != nil && n.spread.holdsLooseBytes {
		n.pourLooseBytes()
	}
	return n.channels[c].carried
}

func (n *fluid) occupy(id network.ID, f *flow) {
	f.state = alone
	if n.spread != nil {
		n.occupySpread(id, f)
		return
	}
	size := f.unmoved()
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
	if contended || len(n.Slowed) > 0 || n.crowd != nil {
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

// finishIfDue also ends those that follow the flow at no distance.
func (n *fluid) finishIfDue(id network.ID) {
	for id != 0 {
		f := &n.flows[id]
		if f.state <= latent || f.due != n.Kernel.Now() {
			return
		}
		next := n.nextToEnd(id, f)
		hasMoved := f.state != empty
		n.vacate(id, f)
		if n.crowds == 0 || !hasMoved || !n.isEarly(id, f) {
			n.Delivered(id)
		}
		id = next
	}
}

func (n *fluid) vacate(id network.ID, f *flow) {
	switch f.state {
	case shared, following:
		if f.convoy == 0 || !n.leaveConvoy(id, f) {
			n.unshare(id)
		}
	case crowded:
		n.leaveCrowd(id)
	case alone:
		channels := n.channels
		for _, c := range n.paths.get(id) {
			channels[c].user = 0
		}
	case idle, latent, empty: // These hold no channel.
	}
	f.state = idle
}

// routes has the channels that each transfer came with.
func (n *fluid) routes() *pathStore {
	if n.spread != nil {
		return &n.spread.routes
	}
	return &n.paths
}

func (n *fluid) Crossing(match func(topology.Channel) bool) (ids []network.ID) {
	routes := n.routes()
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
	n.halt(id, f)
	return f.unmoved()
}

func (f *flow) unmoved() units.Bytes { return units.Bytes(f.left + 0.5) }

func (f *flow) leftAt(now units.Time) float64 { return max(0, f.left-float64(now-f.since)/f.pace) }

// dueFrom is when it ends at its present pace, or now if that has passed.
func (f *flow) dueFrom(now units.Time) units.Time {
	return max(now, f.since.Plus(units.Picoseconds(f.left*f.pace)))
}
