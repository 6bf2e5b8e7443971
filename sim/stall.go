package sim

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// stall is a transfer that waits for a path.
type stall struct {
	// retryAt is when it tries next. It is zero if it waits for a change instead.
	retryAt units.Time
	retries int
	// pinnedUntil is when the hosts learn of the fault that stopped it, and may change its rail.
	pinnedUntil units.Time
}

// maxSetbacks ends a transfer whose path flaps faster than anything can cross it.
const maxSetbacks = 1000

// keep credits a stopped message with what had arrived.
func (m *message) keep(left units.Bytes, link *hardware.Link, now units.Time) {
	wire := link.WireSize(m.unsent())
	m.streaming = left < wire
	m.setbacks++
	if m.streaming {
		m.setbacks = 0
		m.kept = m.size - units.Bytes(math.Ceil(float64(m.unsent())*(float64(left)/float64(wire))))
	}
	m.when.at = now
}

// mayTransmit reports whether the transfer being put together can go. If not, it takes the message over.
func (s *simulation) mayTransmit(id network.ID, routed bool) bool {
	j, m := s.message(id)
	dead := j.endIsDead(m)
	if routed && !dead && s.faults.live.PathUp(s.transfer.Channels) {
		return true
	}
	from, to, heldSlot := m.from, m.to, m.holdsSlot
	m.holdsSlot, m.streaming = false, false
	if dead {
		s.abandon(id)
	} else {
		s.stall(id, stall{})
		s.pinToDeadPath(id)
	}
	// A transfer that goes nowhere holds up no other.
	if heldSlot {
		s.freeSlot(from)
	}
	if s.rails.busy != nil {
		s.freeRail(from, to)
	}
	return false
}

// pinToDeadPath keeps a stalled transfer on its rail until the hosts learn of the faults on its path.
func (s *simulation) pinToDeadPath(id network.ID) {
	if s.rails.busy == nil {
		return
	}
	if culprits := s.faults.actual.Silencing(s.transfer.Channels); culprits != nil {
		s.pinToRail(id, culprits[0].At)
	}
}

func (s *simulation) pinToRail(id network.ID, failedAt units.Time) {
	if st, stalled := s.faults.stalls[id]; stalled {
		st.pinnedUntil = failedAt + s.faults.Failover
		s.faults.stalls[id] = st
	}
}

func (s *simulation) stall(id network.ID, st stall) {
	f := s.faults
	f.waited = f.waited || s.messages.Items[id].sender.job == 0
	if f.Timeout > 0 {
		st.retryAt = s.kernel.Now().Plus(f.Timeout)
		s.kernel.Schedule(st.retryAt, f.onRetry, int32(id))
	}
	// Hosts may know already of a better rail, or nothing may be left to wait for.
	f.stalls[id], f.due = st, true
}

func (s *simulation) retry(subject int32) {
	id := network.ID(subject)
	st, stalled := s.faults.stalls[id]
	switch {
	case !stalled || st.retryAt != s.kernel.Now():
	case s.messages.Items[id].kind == grouped:
		s.reviewGroup(id)
	case st.retries >= s.faults.Retries:
		s.giveUp(id)
	case s.pathWorks(&s.messages.Items[id]):
		s.resume(id, true)
	default:
		st.retries++
		s.stall(id, st)
	}
}

func (s *simulation) pathWorks(m *message) bool {
	return s.route(m.from, m.to) && s.faults.live.PathUp(s.transfer.Channels)
}

// reviewStalls looks at each stalled transfer after something has changed.
func (s *simulation) reviewStalls() {
	f, resumed, moved := s.faults, 0, 0
	if len(f.stalls) == 0 {
		return
	}
	for _, id := range slices.Sorted(maps.Keys(f.stalls)) {
		j, m := s.message(id)
		switch {
		case f.over:
		case m.kind == grouped && m.setbacks >= maxSetbacks:
			s.giveUpGroup(id, "a multicast tree breaks before anything has crossed it, time after time")
		case m.kind == grouped:
			s.reviewGroup(id)
		case m.setbacks >= maxSetbacks:
			s.giveUp(id)
		case j.endIsDead(m):
			delete(f.stalls, id)
			s.abandon(id)
		case f.Timeout == 0 && s.pathWorks(m):
			resumed++
			s.resume(id, true)
		case s.kernel.Now() >= f.stalls[id].pinnedUntil && s.mustFailOver(j, m):
			moved++
			s.resume(id, false)
		case f.Timeout == 0 && s.isHopeless(j, m):
			s.giveUp(id)
		}
	}
	if resumed > 0 {
		s.report("transfers resumed: %d", resumed)
	}
	if moved > 0 {
		s.report("transfers moved to another rail: %d", moved)
	}
}

// mustFailOver reports whether the hosts know a message's rail to be dead, and another way to work.
func (s *simulation) mustFailOver(j *job, m *message) bool {
	if s.rails.busy == nil || s.usable(m.from, m.to) {
		return false
	}
	from, to := j.Hosts[m.sender.rank], j.Hosts[m.receiver.rank]
	if len(s.usableRails(from, to)) > 0 {
		return true
	}
	_, _, found := s.acrossRails(from, to)
	return found
}

// resume sends the rest of a stalled message, on its own rail or on those that the policy picks.
func (s *simulation) resume(id network.ID, ownRail bool) {
	delete(s.faults.stalls, id)
	m := &s.messages.Items[id]
	m.when.at = s.kernel.Now()
	switch {
	case s.rails.busy == nil:
		s.queueAtNIC(id, m)
	case ownRail:
		s.takeRail(id, m)
	case m.kind == stripe:
		s.handBack(id)
	default:
		s.launchOnRails(id, m)
	}
}

func (s *simulation) giveUp(id network.ID) {
	delete(s.faults.stalls, id)
	j, m := s.message(id)
	if j.index == 0 {
		s.route(m.from, m.to)
		name := s.fabric.HostName
		s.lose(s.culprits(s.transfer.Channels), fmt.Sprintf("rank %d on %s gave up sending to rank %d on %s",
			m.sender.rank, name(j.Hosts[m.sender.rank]), m.receiver.rank, name(j.Hosts[m.receiver.rank])))
		s.faults.over = s.faults.over || !s.faults.Persevere
	}
	s.abandon(id)
}

// abandon drops a message for good. Its sender learns of that and goes on; its receiver never gets it.
func (s *simulation) abandon(id network.ID) {
	j, m := s.message(id)
	if m.kind == stripe {
		st := s.rails.stripes[m.whole]
		st.undealt, st.lost = 0, true
		s.retireStripe(id)
		return
	}
	j.inFlight--
	if !m.copied {
		j.release(m.sender, m.receiver.rank)
	}
}
