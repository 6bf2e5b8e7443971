package sim

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (s *simulation) commonRails(a, b topology.HostID) int {
	return min(s.fabric.Rails(a), s.fabric.Rails(b))
}

// usable reports whether one NIC reaches another, as far as hosts know.
func (s *simulation) usable(from, to topology.NodeID) bool {
	return s.route(from, to) && (s.faults == nil || s.faults.Rails.Health().PathUp(s.transfer.Channels))
}

// acrossRails finds two NICs that reach each other where no rail joins their hosts, as when one host
// lacks a NIC. Failing that, it gives those of the first rail.
func (s *simulation) acrossRails(from, to topology.HostID) (a, b topology.NodeID, found bool) {
	f := s.fabric
	for sending := range f.Rails(from) {
		for receiving := range f.Rails(to) {
			a = f.NIC(from, sending)
			b = f.NIC(to, receiving)
			if s.usable(a, b) {
				return a, b, true
			}
		}
	}
	return f.NIC(from, 0), f.NIC(to, 0), false
}

// route begins a transfer over the path between two NICs, and reports whether there is one.
func (s *simulation) route(from, to topology.NodeID) bool {
	s.transfer.Channels = s.router.Route(s.transfer.Channels[:0], from, to)
	if len(s.transfer.Channels) == 0 {
		return false
	}
	s.transfer.Routed = len(s.transfer.Channels)
	s.transfer.Rate, s.transfer.Latency = s.pathCost(s.transfer.Channels)
	if s.setting.Needs.Spreads {
		s.transfer.Rate = s.endRate(s.transfer.Channels)
	}
	return true
}

// endRate is that of the slower of a path's first and last links.
func (s *simulation) endRate(path []topology.Channel) units.Rate {
	return min(s.fabric.Spec(path[0].Link()).Rate, s.fabric.Spec(path[len(path)-1].Link()).Rate)
}

func (s *simulation) pathCost(path []topology.Channel) (units.Rate, units.Time) {
	spec := s.fabric.PathSpec(path)
	return spec.Rate, spec.Latency.Plus(s.Switch.Latency.Times(max(len(path)-1, 0)))
}

// controlLatency is the time that a handshake takes from a message's sender to its receiver.
// Handshakes are too small to contend.
func (j *job) controlLatency(m *message) units.Time {
	s := j.sim
	from, to := j.endsOf(m)
	if j.isInside(from, to) {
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
