package sim

import (
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// launchWhenReady launches a message at the moment that it has reached, so that NICs and rails see
// messages in order of time.
func (j *job) launchWhenReady(id network.ID, m *message) {
	j.inFlight++
	// The stages of a repaired tree belong to the transfer over it.
	if j.recorder != nil && (m.kind == unicast || m.whole == 0) {
		j.recorder.Launched(id, max(m.when.at, j.sim.kernel.Now()))
	}
	s, at := j.sim, m.when.at
	if at <= s.kernel.Now() {
		j.launch(id, m)
		return
	}
	if s.parking.isOpen {
		id = s.parking.park(id)
	}
	s.kernel.Schedule(at, s.on.ready, int32(id))
}

func (s *simulation) ready(subject int32) {
	id := network.ID(subject)
	if id < 0 {
		if s.staysParked(id) {
			return
		}
		id = s.fetch(id)
	}
	j, m := s.message(id)
	j.launch(id, m)
}

// launch sets a message's data on its way. It may move the messages in memory.
func (j *job) launch(id network.ID, m *message) {
	s := j.sim
	if m.kind == grouped {
		s.groups.launch(id)
		return
	}
	if m.copied {
		j.machine.Complete(m.sender.ticket)
	}
	if m.pace == 0 || j.takeConnection(id, m) {
		j.dispatch(id, m)
	}
}

// dispatch picks a unicast's way.
func (j *job) dispatch(id network.ID, m *message) {
	s := j.sim
	from, to := j.endsOf(m)
	switch {
	case j.isInside(from, to):
		m.from, m.holdsSlot = noNIC, false
		if m.pace == 0 {
			j.routeInside(m)
		} else {
			m.when.travel(j.paceInside(j.paceOf(m.pace), m.sender.rank, m.receiver.rank, m.size))
		}
		s.start(id, m)
	case s.rails != nil:
		s.rails.launch(id, m)
	default:
		m.from = topology.NodeID(from)
		m.to = topology.NodeID(to)
		s.nics.queue(id, m)
	}
}

const noNIC topology.NodeID = -1

// transmit sends a message from its NIC.
func (s *simulation) transmit(id network.ID, m *message) {
	j, t := s.jobs[m.sender.job], &s.transfer
	if m.kind == streamed {
		s.streams.transmit(id)
		return
	}
	routed := s.route(m.from, m.to)
	if s.faults != nil && !s.faults.mayTransmit(id, routed) {
		return
	}
	if !routed {
		s.fail(j.unreachable(m))
		return
	}
	if m.pace != 0 {
		j.transmitPaced(id, m)
		return
	}
	t.Size = s.Link.WireSize(m.unsent())
	if m.kind == stripe {
		s.rails.shapeStripe(m)
	}
	if m.streaming {
		t.Latency = 0
	} else {
		m.when.travel(j.costs.Fetch(m.size).Plus(2 * s.NIC.Latency))
	}
	if j.OnGPU || j.costs.Sockets {
		j.addHostLimits(id, m)
	}
	if s.buses.HasPCI() {
		s.buses.CrossPCI(m.from, hosts.Outward)
		s.buses.CrossPCI(m.to, hosts.Inward)
	}
	s.start(id, m)
}
