package hosts

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// memoryBus serves the copies and reductions of each host's ranks in turn. So the last of those that
// work at once ends when all would, had they shared it evenly.
type memoryBus struct {
	rate      units.Rate
	busyUntil map[topology.HostID]units.Time
	bursts    map[schedule.Rank]burst
}

// burst is all that a rank asked for at one instant, and how long that keeps it.
type burst struct{ at, length units.Time }

func newMemoryBus(rate units.Rate) *memoryBus {
	return &memoryBus{rate, map[topology.HostID]units.Time{}, map[schedule.Rank]burst{}}
}

// serve is the time of work that takes a rank so long by itself, and moves size bytes over the bus.
func (b *memoryBus) serve(rank schedule.Rank, host topology.HostID, size units.Bytes, now, start, own units.Time) units.Time {
	if size == 0 {
		return own
	}
	earlier := b.bursts[rank]
	if earlier.at != now {
		earlier = burst{at: now}
	}
	// A rank asks for a whole burst before the next asks for anything, so the bus must not idle within one.
	length := b.rate.TimeFor(size)
	end := max(b.busyUntil[host], start-earlier.length).Plus(length)
	b.busyUntil[host] = end
	taken := max(own, length, end-start)
	b.bursts[rank] = burst{now, earlier.length.Plus(taken)}
	return taken
}
