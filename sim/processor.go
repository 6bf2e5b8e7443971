package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// clock is a rank's processor, brought up to the present.
func (j *job) clock(rank schedule.Rank, cpu uint8) *moment {
	clock := &j.clocks[rank]
	if cpu != 0 {
		clock = j.otherClock(rank, cpu)
	}
	clock.at = max(clock.at, j.sim.kernel.Now())
	return clock
}

// clockAfterFirst is a clock that, if it was idle, takes over the causes of the rank's first processor.
func (j *job) clockAfterFirst(rank schedule.Rank, cpu uint8) *moment {
	if first, now := j.clocks[rank], j.sim.kernel.Now(); cpu != 0 && first.at >= now {
		first.host -= min(first.host, first.at-now) // What that has yet to do does not hold this one up.
		first.at = now
		j.otherClock(rank, cpu).catchUp(&first)
	}
	return j.clock(rank, cpu)
}

func (j *job) otherClock(rank schedule.Rank, cpu uint8) *moment {
	if j.otherClocks == nil {
		j.otherClocks = make([][]moment, len(j.clocks))
	}
	own := &j.otherClocks[rank]
	for len(*own) < int(cpu) {
		*own = append(*own, moment{})
	}
	return &(*own)[cpu-1]
}

// stretched is how long work takes on a host that faults may have slowed.
func (j *job) stretched(rank schedule.Rank, clock *moment, duration units.Time) units.Time {
	if j.stragglers == nil {
		return duration
	}
	return j.stragglers.Stretch(j.Hosts[rank], j.sim.kernel.Now(), clock.at, duration)
}

// work adds processor time to one of a rank's clocks.
func (j *job) work(rank schedule.Rank, clock *moment, duration units.Time) {
	duration = j.stretched(rank, clock, duration)
	if j.recorder != nil {
		j.recorder.Worked(rank, clock.at, duration)
	}
	clock.work(duration)
}

// waiter is an operation that a rank waits for.
type waiter struct {
	ticket progress.Ticket
	rank   schedule.Rank
	job    uint16
	cpu    uint8
}

func (j *job) waiter(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) waiter {
	return waiter{ticket: ticket, rank: rank, job: j.index, cpu: op.CPU}
}

// complete ends an operation at a moment that is not in the future, at a cost to its processor.
func (j *job) complete(w waiter, when *moment, cost units.Time) {
	clock := j.clock(w.rank, w.cpu)
	clock.catchUp(when)
	if cost > 0 {
		j.work(w.rank, clock, cost)
		if j.otherClocks != nil {
			// What follows may run on another processor, whose clock knows nothing of this cost.
			j.completeWhenIdle(w)
			return
		}
	}
	j.machine.Complete(w.ticket)
}

// completeWhenIdle ends an operation once its processor has done all that it was given.
func (j *job) completeWhenIdle(w waiter) { j.completeAt(w, j.clock(w.rank, w.cpu)) }

// completeAt ends an operation at a moment that is not in the past.
func (j *job) completeAt(w waiter, when *moment) {
	id := j.sim.posts.Take()
	j.sim.posts.Items[id] = post{waiter: w, posted: *when}
	j.inFlight++
	j.sim.kernel.Schedule(when.at, j.sim.on.computed, int32(id))
}

func (s *simulation) computed(id postID) {
	p := &s.posts.Items[id]
	j := s.jobs[p.job]
	j.inFlight--
	j.clock(p.rank, 0).catchUp(&p.posted)
	j.machine.Complete(p.ticket)
	s.posts.Give(id)
}
