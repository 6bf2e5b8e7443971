package sim

import (
	"fmt"

	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// launchWhenReady launches a message at the moment that it has reached, so that NICs and rails see
// messages in order of time.
func (j *job) launchWhenReady(id network.ID, m *message) {
	if j.inFlight++; j.recorder != nil {
		j.recorder.launched(id, m)
	}
	if s := j.sim; m.when.at > s.kernel.Now() {
		s.kernel.Schedule(m.when.at, s.on.ready, int32(id))
	} else {
		j.launch(id, m)
	}
}

func (s *simulation) ready(id int32) {
	j, m := s.message(network.ID(id))
	j.launch(network.ID(id), m)
}

// launch sets a message's data on its way. It may move the messages in memory.
func (j *job) launch(id network.ID, m *message) {
	s := j.sim
	if m.kind == grouped {
		s.launchGroup(id)
		return
	}
	if m.copied {
		j.machine.Complete(m.sender.ticket)
	}
	from, to := j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	switch {
	case from == to:
		m.from, m.holdsSlot = noNIC, false
		j.routeInside(m)
		s.start(id, m)
	case s.rails.busy != nil:
		s.launchOnRails(id, m)
	default:
		m.from, m.to = topology.NodeID(from), topology.NodeID(to)
		s.queueAtNIC(id, m)
	}
}

const noNIC topology.NodeID = -1

// transmit sends a message from its NIC.
func (s *simulation) transmit(id network.ID, m *message) {
	j, t := s.jobs[m.sender.job], &s.transfer
	routed := s.route(m.from, m.to)
	if s.faults != nil && !s.mayTransmit(id, routed) {
		return
	}
	if !routed {
		s.fail(j.unreachable(m))
		return
	}
	t.Size = s.Link.WireSize(m.unsent())
	if m.kind == stripe {
		s.shapeStripe(m)
	}
	if m.streaming {
		t.Latency = 0
	} else {
		m.when.travel(j.protocol.Fetch(m.size).Plus(2 * s.NIC.Latency))
	}
	if j.OnGPU || j.sockets {
		j.addHostLimits(id, m)
	}
	if len(s.buses.pci) > 0 {
		s.crossPCI(m.from, outward)
		s.crossPCI(m.to, inward)
	}
	s.start(id, m)
}

// addHostLimits slows the transfer being put together for GPU buffers and for sockets.
func (j *job) addHostLimits(id network.ID, m *message) {
	s := j.sim
	unhindered := s.transfer.Rate.TimeFor(s.transfer.Size)
	if j.sockets {
		s.transfer.Rate = min(s.transfer.Rate, hardware.Limit(s.Host.IPoIB.Rate))
	}
	if j.OnGPU {
		delay := j.reachGPUs(id, m)
		if !m.streaming {
			m.when.work(delay)
		}
	}
	// The slowing is the host's doing, though it lengthens the transfer.
	slowing := s.transfer.Rate.TimeFor(s.transfer.Size) - unhindered
	m.when.host += slowing
	m.when.transfer -= slowing
}

// route begins a transfer over the path between two NICs, and reports whether there is one.
func (s *simulation) route(from, to topology.NodeID) bool {
	s.transfer.Channels = s.router.Route(s.transfer.Channels[:0], from, to)
	if len(s.transfer.Channels) == 0 {
		return false
	}
	s.transfer.Rate, s.transfer.Latency = s.pathCost(s.transfer.Channels)
	return true
}

func (s *simulation) pathCost(path []topology.Channel) (units.Rate, units.Time) {
	spec := s.fabric.PathSpec(path)
	return spec.Rate, spec.Latency.Plus(s.Switch.Latency.Times(max(len(path)-1, 0)))
}

// controlLatency is the time that a handshake takes from a message's sender to its receiver.
// Handshakes are too small to contend.
func (j *job) controlLatency(m *message) units.Time {
	s := j.sim
	from, to := j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	if from == to {
		j.routeInside(m)
		return s.transfer.Latency
	}
	for rail := range s.commonRails(from, to) {
		if s.route(s.fabric.NIC(from, rail), s.fabric.NIC(to, rail)) {
			return s.transfer.Latency.Plus(2 * s.NIC.Latency)
		}
	}
	if _, _, found := s.acrossRails(from, to); found {
		return s.transfer.Latency.Plus(2 * s.NIC.Latency)
	}
	if s.faults == nil { // Otherwise the data will stall in the handshake's place.
		s.fail(j.unreachable(m))
	}
	return 0
}

func (j *job) unreachable(m *message) error {
	name := j.sim.fabric.HostName
	return fmt.Errorf("there is no route from %s (rank %d) to %s (rank %d)",
		name(j.Hosts[m.sender.rank]), m.sender.rank, name(j.Hosts[m.receiver.rank]), m.receiver.rank)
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
	m.when.at = s.kernel.Now()
	if m.kind == grouped {
		s.groupDelivered(id)
		return
	}
	if m.holdsSlot {
		s.freeSlot(m.from)
	}
	if s.rails.busy != nil && m.from != noNIC {
		s.leaveRail(id)
		return
	}
	j.arrive(id, m)
}
