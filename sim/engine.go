package sim

import (
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// connectEngine makes the network, for about so many transfers at once.
func (s *simulation) connectEngine(c *Config, transfers int) {
	s.setting = network.Setting{
		Kernel: &s.kernel, Fabric: s.fabric, Hardware: &s.Spec, HostRates: s.buses.Rates, PCI: s.buses.PCI(),
		Health: c.Health, Slowed: map[topology.LinkID]units.Rate{}, Needs: new(network.Needs), Transfers: transfers,
		Delivered: s.delivered, Departed: s.departed, Owner: s.owner, Fail: s.fail, Feedback: s.feedback,
	}
	if c.Health != nil && c.Faults != nil {
		s.setting.Health = c.Health.Clone()
	}
	if len(s.jobs) > len(s.awaited) {
		s.setting.Own = make([]units.Bytes, s.setting.Channels())
	}
	for _, j := range s.jobs {
		s.setting.Lanes = max(s.setting.Lanes, int(j.Lane)+1)
	}
	engine := c.Engine
	if engine == nil {
		engine = flow.New
	}
	s.network = engine(s.setting)
}

// owner tells an engine about the job of a transfer.
func (s *simulation) owner(id network.ID) network.Owner {
	j, m := s.message(id)
	followed := m.holdsSlot || m.holdsConnection || m.kind == stripe || m.kind == grouped && s.groups.inFlight[id].group.Exclusive && m.size > 0
	return network.Owner{Lane: j.Lane, Background: j.repeats, Followed: followed}
}

// departed starts what waited for a transfer to leave its NIC. Without it, that happens on delivery.
func (s *simulation) departed(id network.ID) {
	if m := &s.messages.Items[id]; m.holdsSlot {
		m.holdsSlot = false
		s.nics.freeSlot(m.from)
	}
	if j, m := s.message(id); m.holdsConnection {
		j.freeConnection(m)
	}
	switch s.messages.Items[id].kind {
	case stripe:
		s.rails.relieve(id)
	case grouped:
		s.groups.departed(id)
	case unicast, streamed:
	}
}

// start hands the transfer that was put together to the network.
func (s *simulation) start(id network.ID, m *message) {
	t := &s.transfer
	if t.Rate == units.Unlimited {
		t.Size, t.Rate = 0, 1
	}
	at := max(m.when.at, s.kernel.Now())
	m.when.latency += t.Latency
	m.when.transfer += t.Rate.TimeFor(t.Size)
	// One that has queued until another was delivered really left on its heels, and is on its way.
	t.Latency = max(0, t.Latency-(at-m.when.at))
	s.network.Start(id, at, t)
}

// delivered is called by the network.
func (s *simulation) delivered(id network.ID) {
	j, m := s.message(id)
	s.flight += s.kernel.Now() - m.when.at
	m.when.at = s.kernel.Now()
	switch m.kind {
	case grouped:
		s.groups.delivered(id)
		return
	case streamed:
		s.streams.delivered(id)
		return
	case unicast, stripe:
	}
	if m.holdsConnection {
		j.freeConnection(m)
		m = &s.messages.Items[id]
	}
	if m.holdsSlot {
		s.nics.freeSlot(m.from)
		m = &s.messages.Items[id]
	}
	if s.rails != nil && m.from != noNIC {
		s.rails.leave(id)
		return
	}
	j.arrive(id, m)
}

func (s *simulation) feedback() network.Feedback {
	if len(s.jobs) > 1 {
		return network.InRounds
	}
	only := s.jobs[0]
	switch load := typicalLoad(only.Schedule, true); {
	case load.Peers > load.Sends:
		return network.InRounds
	case load.Sent > load.Sends, only.Iterations > 1:
		return network.Repeated
	default:
		return network.NoFeedback
	}
}
