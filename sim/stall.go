package sim

import (
	"fmt"
	"maps"
	"math"
	"slices"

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
func (s *simulation) keep(id network.ID, left units.Bytes) {
	j, m := s.message(id)
	wire := s.Link.WireSize(m.unsent())
	switch {
	case m.kind == streamed:
		wire = m.unsent()
		s.streams.pipes[id].pause(s.kernel.Now())
	case m.pace != 0:
		wire = s.Link.WireSize(j.paceOf(m.pace).Protocol.Framed(m.unsent()))
	}
	m.streaming = left < wire
	m.setbacks++
	if m.streaming {
		m.setbacks = 0
		m.kept = m.size - units.Bytes(math.Ceil(float64(m.unsent())*(float64(left)/float64(wire))))
	}
	m.when.at = s.kernel.Now()
	j.noteKept(id)
}

// mayTransmit reports whether the transfer being put together can go. If not, it takes the message over.
func (d *disturbance) mayTransmit(id network.ID, routed bool) bool {
	j, m := d.message(id)
	dead := j.endIsDead(m)
	if routed && !dead && d.Live.PathUp(d.transfer.Channels) {
		return true
	}
	from, to, kind := m.from, m.to, m.kind
	heldSlot := m.holdsSlot
	m.holdsSlot, m.streaming = false, false
	if dead {
		d.abandon(id)
	} else {
		d.stall(id, stall{})
		d.pinToDeadPath(id)
	}
	// A transfer that goes nowhere holds up no other.
	if heldSlot {
		d.nics.freeSlot(from)
	}
	if d.rails != nil && kind != streamed {
		d.rails.free(from, to)
	}
	return false
}

// pinToDeadPath keeps a stalled transfer on its rail until the hosts learn of the faults on its path.
func (d *disturbance) pinToDeadPath(id network.ID) {
	if d.rails == nil {
		return
	}
	if culprits := d.Actual.Silencing(d.transfer.Channels); culprits != nil {
		d.pinToRail(id, culprits[0].At)
	}
}

func (d *disturbance) pinToRail(id network.ID, failedAt units.Time) {
	if st, stalled := d.stalls[id]; stalled {
		st.pinnedUntil = failedAt + d.Failover
		d.stalls[id] = st
	}
}

func (d *disturbance) stall(id network.ID, st stall) {
	d.jobs[d.messages.Items[id].sender.job].waited = true
	if d.Timeout > 0 {
		st.retryAt = d.kernel.Now().Plus(d.Timeout)
		d.kernel.Schedule(st.retryAt, d.onRetry, int32(id))
	}
	d.holdUp(id, st)
}

// holdUp has a transfer looked at within the instant. Hosts may know already of a better rail, or
// nothing may be left to wait for.
func (d *disturbance) holdUp(id network.ID, st stall) {
	d.stalls[id] = st
	d.fresh = append(d.fresh, id)
	d.due = true
}

// stallsToReview lists those that anything has happened to. A sender that runs ahead may stall thousands, one by one.
func (d *disturbance) stallsToReview() []network.ID {
	ids := d.fresh
	if d.changed {
		ids = slices.Collect(maps.Keys(d.stalls))
	}
	d.changed, d.fresh = false, nil
	slices.Sort(ids)
	return slices.DeleteFunc(slices.Compact(ids), func(id network.ID) bool {
		_, stalled := d.stalls[id]
		return !stalled
	})
}

func (d *disturbance) retry(subject int32) {
	id := network.ID(subject)
	st, stalled := d.stalls[id]
	switch {
	case !stalled || st.retryAt != d.kernel.Now():
	case d.messages.Items[id].kind == grouped:
		d.groups.review(id)
	case st.retries >= d.Retries:
		d.giveUp(id)
	case d.pathWorks(&d.messages.Items[id]):
		d.resume(id, true)
	default:
		st.retries++
		d.stall(id, st)
	}
}

func (d *disturbance) pathWorks(m *message) bool {
	return d.route(m.from, m.to) && d.Live.PathUp(d.transfer.Channels)
}

// reviewStalls looks at each stalled transfer after something has changed.
func (d *disturbance) reviewStalls() {
	var resumed, moved int
	for _, id := range d.stallsToReview() {
		j, m := d.message(id)
		switch {
		case d.isAborted():
		case m.kind == grouped && m.setbacks >= maxSetbacks:
			d.groups.giveUp(id, "a multicast tree breaks before anything has crossed it, time after time")
		case m.kind == grouped:
			d.groups.review(id)
		case m.kind == streamed && d.streams.review(id):
		case m.setbacks >= maxSetbacks:
			d.giveUp(id)
		case j.endIsDead(m):
			delete(d.stalls, id)
			d.abandon(id)
		case d.Timeout == 0 && d.pathWorks(m):
			resumed++
			d.resume(id, true)
		case d.kernel.Now() >= d.stalls[id].pinnedUntil && d.mustFailOver(j, m):
			moved++
			d.resume(id, false)
		case d.Timeout == 0 && (d.isSettled() || !d.MayEverJoin(j.endsOf(m))):
			d.giveUp(id)
		}
	}
	if resumed > 0 {
		d.report("transfers resumed: %d", resumed)
	}
	if moved > 0 {
		d.report("transfers moved to another rail: %d", moved)
	}
}

// mustFailOver reports whether the hosts know a message's rail to be dead, and another way to work.
func (d *disturbance) mustFailOver(j *job, m *message) bool {
	if d.rails == nil || j.atConnection != nil || d.usable(m.from, m.to) {
		return false
	}
	from, to := j.endsOf(m)
	if len(d.rails.usableRails(from, to)) > 0 {
		return true
	}
	_, _, found := d.acrossRails(from, to)
	return found
}

// resume sends the rest of a stalled message, on its own rail or on those that the policy picks.
func (d *disturbance) resume(id network.ID, ownRail bool) {
	delete(d.stalls, id)
	m := &d.messages.Items[id]
	m.when.at = d.kernel.Now()
	switch {
	case m.kind == streamed:
		d.streams.transmit(id)
	case d.rails == nil:
		d.nics.queue(id, m)
	case ownRail:
		d.rails.take(id, m)
	case m.kind == stripe:
		d.rails.handBack(id)
	default:
		d.rails.launch(id, m)
	}
}

func (d *disturbance) giveUp(id network.ID) {
	delete(d.stalls, id)
	j, m := d.message(id)
	from, to := j.endsOf(m)
	d.route(m.from, m.to)
	j.giveUp(d.Culprits(d.transfer.Channels), fmt.Sprintf("rank %d on %s gave up sending to rank %d on %s",
		m.sender.rank, d.fabric.HostName(from), m.receiver.rank, d.fabric.HostName(to)))
	d.abandon(id)
}

// abandon drops a message for good. Its sender learns of that and goes on; its receiver never gets it.
func (d *disturbance) abandon(id network.ID) {
	j, m := d.message(id)
	if m.kind == stripe {
		st := d.rails.stripes[m.whole]
		st.undealt = 0
		st.lost = true
		d.rails.retireStripe(id)
		return
	}
	j.inFlight--
	if !m.copied && m.kind != streamed && m.pace == 0 { // NCCL waits for ever.
		j.release(m.sender, m.receiver.rank)
	}
}
