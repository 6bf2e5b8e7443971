package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
)

// rails is what the rail policies remember. It is empty if every host has one NIC.
type rails struct {
	// busy counts the messages that each NIC is sending or receiving.
	busy []int32
	// turn and waiting are by host.
	turn    []int32
	waiting []queue
	stripes map[network.ID]*striping
	usable  []int
}

func newRails(f *topology.Fabric) rails {
	return rails{
		busy: make([]int32, f.NICs()), turn: make([]int32, f.Hosts()), waiting: make([]queue, f.Hosts()),
		stripes: map[network.ID]*striping{},
	}
}

func (s *simulation) commonRails(a, b topology.HostID) int {
	return min(s.fabric.Rails(a), s.fabric.Rails(b))
}

// usable reports whether one NIC reaches another, as far as hosts know.
func (s *simulation) usable(from, to topology.NodeID) bool {
	return s.route(from, to) && (s.faults == nil || s.faults.rails.Health().PathUp(s.transfer.Channels))
}

// usableRails lists the rails on which one host reaches another. It is valid until the next call.
func (s *simulation) usableRails(from, to topology.HostID) []int {
	s.rails.usable = s.rails.usable[:0]
	for rail := range s.commonRails(from, to) {
		if s.usable(s.fabric.NIC(from, rail), s.fabric.NIC(to, rail)) {
			s.rails.usable = append(s.rails.usable, rail)
		}
	}
	return s.rails.usable
}

func (s *simulation) launchOnRails(id network.ID, m *message) {
	j := s.jobs[m.sender.job]
	from, to := j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	usable := s.usableRails(from, to)
	if len(usable) == 0 {
		s.launchOnDeadRail(id, m, from, to)
		return
	}
	pick, large := int(j.Seats[m.sender.rank]), m.unsent() > s.RailWindow
	switch policy := s.RailPolicy; {
	case m.rail > 0:
		pick = int(m.rail - 1)
	case policy == hardware.Static:
		pick = int(from + to)
	case policy == hardware.RoundRobin:
		pick = int(s.rails.turn[from])
		s.rails.turn[from] = int32((pick + 1) % s.fabric.Rails(from))
	case policy == hardware.Dynamic || policy == hardware.Hybrid && large:
		s.reserveRail(id)
		return
	case policy == hardware.LocalDynamic || policy == hardware.Hybrid:
		pick = usable[s.leastBusy(from, usable)]
	case policy != hardware.PerRank && large && s.RailWindow > 0 && (len(usable) > 1 || s.railMayReturn(from, to)):
		s.beginStriping(id, usable, pick)
		return
	}
	rail := railAmong(usable, pick, s.commonRails(from, to))
	m.from, m.to = s.fabric.NIC(from, rail), s.fabric.NIC(to, rail)
	if s.RailPolicy == hardware.PerRank && m.rail == 0 {
		if own := j.ownNIC(m.receiver.rank); s.usable(m.from, own) {
			m.to = own
		}
	}
	s.takeRail(id, m)
}

// railAmong is the rail that was picked, counting round. Those who picked a dead one spread over the usable.
func railAmong(usable []int, pick, rails int) int {
	if len(usable) == rails || slices.Contains(usable, pick%rails) {
		return pick % rails
	}
	return usable[pick%len(usable)]
}

// railMayReturn reports whether several rails would join two hosts, but for the faults of the run.
func (s *simulation) railMayReturn(from, to topology.HostID) bool {
	if s.faults == nil {
		return false
	}
	joining := 0
	for rail := range s.commonRails(from, to) {
		if len(s.faults.intact.Route(s.transfer.Channels[:0], s.fabric.NIC(from, rail), s.fabric.NIC(to, rail))) > 0 {
			joining++
		}
	}
	return joining > 1
}

// launchOnDeadRail has a message that no rail can carry cross between rails, stall, or fail the run.
func (s *simulation) launchOnDeadRail(id network.ID, m *message, from, to topology.HostID) {
	m.from, m.to, _ = s.acrossRails(from, to)
	s.takeRail(id, m)
}

// acrossRails finds two NICs that reach each other where no rail joins their hosts, as when one host
// lacks a NIC. Failing that, it gives those of the first rail.
func (s *simulation) acrossRails(from, to topology.HostID) (a, b topology.NodeID, found bool) {
	f := s.fabric
	for sending := range f.Rails(from) {
		for receiving := range f.Rails(to) {
			a, b = f.NIC(from, sending), f.NIC(to, receiving)
			if s.usable(a, b) {
				return a, b, true
			}
		}
	}
	return f.NIC(from, 0), f.NIC(to, 0), false
}

func (j *job) ownNIC(rank schedule.Rank) topology.NodeID {
	f, host := j.sim.fabric, j.Hosts[rank]
	return f.NIC(host, int(j.Seats[rank])%f.Rails(host))
}

func (s *simulation) leastBusy(host topology.HostID, usable []int) (pick int) {
	for i, rail := range usable {
		if s.rails.busy[s.fabric.NIC(host, rail)] < s.rails.busy[s.fabric.NIC(host, usable[pick])] {
			pick = i
		}
	}
	return pick
}

// reserveRail sends a message on a rail that is idle at both ends. Failing that, the message waits
// at an end that is busy, which will look at it again.
func (s *simulation) reserveRail(id network.ID) {
	j, m := s.message(id)
	from, to := j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	busyEnd, usable := from, s.usableRails(from, to)
	if len(usable) == 0 {
		s.launchOnDeadRail(id, m, from, to)
		return
	}
	for _, rail := range usable {
		m.from, m.to = s.fabric.NIC(from, rail), s.fabric.NIC(to, rail)
		if s.rails.busy[m.from] > 0 {
			continue
		}
		if s.rails.busy[m.to] == 0 {
			m.when.at = s.kernel.Now()
			m.when.travel(j.controlLatency(m).Times(2))
			s.takeRail(id, m)
			return
		}
		busyEnd = to
	}
	s.push(&s.rails.waiting[busyEnd], id)
}

func (s *simulation) takeRail(id network.ID, m *message) {
	s.rails.busy[m.from]++
	s.rails.busy[m.to]++
	s.queueAtNIC(id, m)
}

// leaveRail frees the rail of a message that was delivered.
func (s *simulation) leaveRail(id network.ID) {
	j, m := s.message(id)
	from, to := m.from, m.to
	if m.kind == stripe {
		s.stripeDelivered(id)
	} else {
		j.arrive(id, m)
	}
	s.freeRail(from, to)
}

func (s *simulation) freeRail(from, to topology.NodeID) {
	s.rails.busy[from]--
	s.rails.busy[to]--
	if s.RailPolicy == hardware.Dynamic || s.RailPolicy == hardware.Hybrid {
		s.offerRail(s.fabric.HostOf(from), from)
		s.offerRail(s.fabric.HostOf(to), to)
	}
}

// offerRail lets the messages that wait at a host try again, until the NIC is taken.
func (s *simulation) offerRail(host topology.HostID, nic topology.NodeID) {
	// The line is taken aside, since those who try may join it again.
	line := s.rails.waiting[host]
	s.rails.waiting[host] = queue{}
	for line.first != 0 && s.rails.busy[nic] == 0 {
		s.reserveRail(s.pop(&line))
	}
	if again := s.rails.waiting[host]; line.first != 0 {
		if again.first != 0 {
			s.messages.Items[line.last].behind, line.last = again.first, again.last
		}
		s.rails.waiting[host] = line
	}
}
