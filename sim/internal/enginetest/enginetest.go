// Package enginetest drives an engine by itself, without ranks, for tests.
package enginetest

import (
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Rig is an engine with a clock. Change its Setting, then call Use.
type Rig struct {
	network.Setting
	network.Network
	Router routing.Router
	// Deliveries holds the times at which each ID was delivered.
	Deliveries map[network.ID][]units.Time
	LaneOf     map[network.ID]uint8
	err        error
	actions    []func()
	onAction   event.Kind
}

// New makes a rig with packets of 1,000 bytes, which take 80 ns at 100 Gb/s.
func New(f *topology.Fabric) *Rig {
	r := &Rig{Deliveries: map[network.ID][]units.Time{}, LaneOf: map[network.ID]uint8{}}
	r.Setting = network.Setting{
		Kernel: new(event.Kernel), Fabric: f, Health: topology.NewHealth(f), Hardware: &hardware.Spec{Link: hardware.Link{MTU: 1000}},
		Slowed:    map[topology.LinkID]units.Rate{},
		Delivered: func(id network.ID) { r.Deliveries[id] = append(r.Deliveries[id], r.Kernel.Now()) },
		Fail:      func(err error) { r.err = err },
		Owner:     func(id network.ID) network.Owner { return network.Owner{Lane: r.LaneOf[id]} },
	}
	r.onAction = r.Kernel.Handle(func(i int32) { r.actions[i]() })
	return r
}

// OnTree makes a rig on a fat tree, which must be valid.
func OnTree(down, up []int, specs ...topology.LinkSpec) *Rig {
	tree, err := fattree.New(fattree.Shape{Down: down, Up: up}, specs...)
	if err != nil {
		panic(err)
	}
	r := New(tree.Fabric)
	r.Router = routing.DModK(tree, r.Health)
	return r
}

// Use makes the engine.
func (r *Rig) Use(engine network.Engine) *Rig {
	r.Network = engine(r.Setting)
	return r
}

// Path is the route between two NICs.
func (r *Rig) Path(from, to int) []topology.Channel {
	return r.Router.Route(nil, topology.NodeID(from), topology.NodeID(to))
}

// Over is a transfer over a path, or over a tree whose longest path has the given number of links.
func (r *Rig) Over(channels []topology.Channel, longest int, size units.Bytes) *network.Transfer {
	t := &network.Transfer{Channels: channels, Size: size, Rate: units.Unlimited}
	t.Latency = r.Fabric.PathSpec(channels[:longest]).Latency + r.Hardware.Switch.Latency.Times(longest-1)
	for _, c := range channels {
		t.Rate = min(t.Rate, r.Capacity(c))
	}
	return t
}

// Send starts a unicast now.
func (r *Rig) Send(id network.ID, from, to int, size units.Bytes) {
	path := r.Path(from, to)
	r.Start(id, r.Kernel.Now(), r.Over(path, len(path), size))
}

// At does something at a given time.
func (r *Rig) At(at units.Time, do func()) {
	r.actions = append(r.actions, do)
	r.Kernel.Schedule(at, r.onAction, int32(len(r.actions)-1))
}

// Run goes on until nothing is left to happen, or the engine fails.
func (r *Rig) Run() error {
	for more := true; more; more = r.Kernel.Advance() {
		r.Kernel.Fire()
		if r.err != nil {
			break
		}
		r.Settle()
	}
	return r.err
}
