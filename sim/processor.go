package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

type processor struct {
	rank schedule.Rank
	cpu  uint8
}

// clock is a rank's processor, brought up to the present.
func (j *job) clock(rank schedule.Rank, cpu uint8) *moment {
	clock := &j.clocks[rank]
	if cpu != 0 {
		clock = j.otherClock(processor{rank, cpu})
	}
	clock.at = max(clock.at, j.sim.kernel.Now())
	return clock
}

// clockAfterFirst is a clock that, if it was idle, takes over the causes of the rank's first processor.
func (j *job) clockAfterFirst(rank schedule.Rank, cpu uint8) *moment {
	if first := &j.clocks[rank]; cpu != 0 && first.at == j.sim.kernel.Now() {
		j.otherClock(processor{rank, cpu}).catchUp(first)
	}
	return j.clock(rank, cpu)
}

func (j *job) otherClock(p processor) *moment {
	if j.otherClocks[p] == nil {
		j.otherClocks[p] = new(moment)
	}
	return j.otherClocks[p]
}

// work adds processor time to one of a rank's clocks.
func (j *job) work(rank schedule.Rank, clock *moment, duration units.Time) {
	if j.stragglers != nil {
		duration = j.stragglers.Stretch(j.Hosts[rank], j.sim.kernel.Now(), clock.at, duration)
	}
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
		if len(j.otherClocks) > 0 {
			// What follows may run on another processor, whose clock knows nothing of this cost.
			j.completeWhenIdle(w)
			return
		}
	}
	j.machine.Complete(w.ticket)
}

// completeWhenIdle ends an operation once its processor has done all that it was given.
func (j *job) completeWhenIdle(w waiter) {
	id := j.newPost(w)
	j.inFlight++
	j.sim.kernel.Schedule(j.sim.posts.Items[id].posted.at, j.sim.on.computed, int32(id))
}

func (s *simulation) computed(id postID) {
	p := &s.posts.Items[id]
	j := s.jobs[p.job]
	j.inFlight--
	j.clock(p.rank, 0).catchUp(&p.posted)
	j.machine.Complete(p.ticket)
	s.posts.Give(id)
}
