package flow

import (
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// In a crowd, each flow that starts or ends changes the rates of many. Once that has cost a run dearly,
// such changes are gathered in batches, and solved together. Flows still start and end at their own times.
// The new rates are backdated, those of new flows to their starts and the rest to the mean time of the batch,
// so that what one change is late by another is early by.
const (
	// A run stays exact until it has changed this many rates, beyond a few for each flow that starts or ends.
	costlyChanges, cheapChanges = 1_000_000, 6
	// A batch ends when it has this share of the flows in the solver, or has lasted this share of a flow's usual time.
	batchShare, patienceShare = 1.0 / 4, 1.0 / 10
	// With fewer flows in the solver than this, nothing waits.
	leastCrowd = 128
)

type batch struct {
	// mayWait is set once exactness has cost too much, which excess measures. An exact run never sets it.
	isExact, mayWait bool
	excess           int64
	// crowd counts the flows in the solver.
	crowd int
	// changes counts those of the batch, and delays sums how long after the first they came.
	changes                     int
	delays                      float64
	first, deadline, alarmedFor units.Time
	// frequency is the mean of one over the time, of the last so many flows that ended. Patience is the longest that a batch lasts.
	frequency float64
	ended     int
	patience  units.Time
	// hasNewFlows is set while some flow has yet to get a rate.
	hasNewFlows bool
	onDeadline  event.Kind
}

// noteChange adds to the batch a flow that joins or leaves the solver. The batch then ends within the given time.
func (n *fluid) noteChange(within units.Time) {
	b := &n.batch
	b.changes++
	if !b.mayWait {
		return
	}
	now := n.Kernel.Now()
	if b.changes == 1 {
		b.first, b.deadline, b.delays = now, now.Plus(b.patience), 0
	}
	b.delays += float64(now - b.first)
	b.deadline = min(b.deadline, now.Plus(within))
}

// noteArrival has a flow wait for its first rate, but no longer than it could take.
func (n *fluid) noteArrival(id network.ID, f *flow) {
	f.due, n.hasNewFlows = never, true
	pace := f.pace
	if n.mayWait {
		// Those that leave during the batch may speed up the rest.
		const headroom = 2
		pace = max(pace, 1/(headroom*n.solver.Prospect(maxmin.FlowID(id))))
	}
	n.noteChange(units.Picoseconds(f.left * pace))
}

// noteDeparture keeps the patience in step with the flows' times. Their harmonic mean heeds the short ones, which suffer most from a batch.
func (n *fluid) noteDeparture(f *flow) {
	b := &n.batch
	b.crowd--
	if b.mayWait {
		b.ended = min(b.ended+1, max(b.crowd, leastCrowd))
		b.frequency += (1/float64(1+n.Kernel.Now()-f.began) - b.frequency) / float64(b.ended)
		b.patience = units.Time(patienceShare / b.frequency)
	}
	n.noteChange(units.Forever)
}

// waitsForMore reports whether the batch can stay open beyond this instant.
func (n *fluid) waitsForMore(now units.Time) bool {
	b := &n.batch
	if !b.mayWait || b.changes == 0 || b.crowd < leastCrowd || now >= b.deadline || float64(b.changes) >= batchShare*float64(b.crowd) {
		return false
	}
	if b.deadline != n.alarmedFor {
		n.alarmedFor = b.deadline
		n.Kernel.Schedule(b.deadline, b.onDeadline, 0)
	}
	return true
}

// closeBatch gives the time from which the new rates hold.
func (n *fluid) closeBatch(now units.Time, changedRates int) (from units.Time) {
	b := &n.batch
	from = now
	if b.mayWait && b.changes > 0 {
		from = b.first + units.Time(b.delays/float64(b.changes))
	}
	b.excess = max(0, b.excess+int64(changedRates)-cheapChanges*int64(b.changes))
	b.mayWait = b.mayWait || !b.isExact && b.excess > costlyChanges && b.crowd >= leastCrowd
	b.changes, b.hasNewFlows = 0, false
	return from
}

// isEarly holds back the last flow on a channel that backdating has let carry more than it can.
func (n *fluid) isEarly(id network.ID, f *flow) bool {
	due := f.due
	for _, c := range n.paths.get(id) {
		if ch := &n.channels[c]; ch.user < 0 && int(c) < n.Channels() && len(n.solver.Users(maxmin.ResourceID(-ch.user))) == 1 && !n.isSlowed(c) {
			due = max(due, n.Capacity(c).TimeFor(ch.carried))
		}
	}
	if due == f.due {
		return false
	}
	f.left, f.since, f.due = float64(due-f.due)/f.pace, f.due, due
	n.Kernel.Schedule(due, n.onDue, int32(id))
	return true
}
