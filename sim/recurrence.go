package sim

import (
	"context"
	"hash/maphash"
	"math"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// recurrence skips the steps of a long phase, such as a ring's, once they repeat.
//
// If the whole run is in the state that it had a period ago, and the steps to come are those of that period, then
// each further period must go as the last did. So the ranks jump over them, and their time and bytes are added at the end.
// The period is found as in Brent's search for a cycle: each state is compared with one mark, which is moved at doubling distances.
type recurrence struct {
	*job
	seed maphash.Seed
	// seen is where rank 0 was last. The run is looked at only when that takes a step.
	seen progress.Place
	mark mark
	// reach is for how many steps the mark stays.
	reach int32
}

// mark is an earlier state of the run.
type mark struct {
	// isOpen is unset once it is not worth comparing with.
	isOpen bool
	now    units.Time
	places []progress.Place
	clocks []moment
	digest uint64
	// These are the run's sums so far.
	messages int64
	flight   units.Time
	// A mark that ends a period has that period, and what each channel had carried.
	period  period
	carried []units.Bytes
}

type period struct {
	length moment
	// flight sums the times of its transfers. It shows a backlog that grows before any rank feels it.
	flight   units.Time
	messages int64
}

const (
	// stepsPerLook spans the turns that buffers and waits take.
	stepsPerLook = 4
	// leastStepsLeft is the fewest that are worth a mark.
	leastStepsLeft = 48
)

// newRecurrence gives nil for a run that has state which a mark does not show, or that wants to see every message.
func newRecurrence(s *simulation) *recurrence {
	j := s.jobs[0]
	isUndisturbed := len(s.jobs) == 1 && !j.repeats && s.faults == nil
	isPlain := s.setting.Needs.Recurs && s.rails == nil && !s.parking.isOpen && j.Schedule.IsPlain() && !j.Schedule.Wildcards
	isWatched := j.recorder != nil || j.receipts != nil || j.sent.Pairs != nil
	if !isUndisturbed || !isPlain || isWatched {
		return nil
	}
	return &recurrence{job: j, seed: maphash.MakeSeed()}
}

// look is called at the end of each instant.
func (r *recurrence) look(ctx context.Context) {
	place, seen := r.machine.PlaceOf(0), r.seen
	r.seen = place
	if !place.InPhaseOf(seen) {
		r.forget()
	}
	if place.Step == seen.Step || r.otherClocks != nil {
		return
	}
	if r.reach == 0 {
		r.moveMark(2 * stepsPerLook)
		return
	}
	steps := place.Step - r.mark.places[0].Step
	switch {
	case r.mark.isOpen && steps%stepsPerLook == 0 && r.ranksRecur():
		r.endPeriod(ctx)
	case steps >= r.reach:
		r.moveMark(2 * min(r.reach, math.MaxInt32/2))
	}
}

func (r *recurrence) forget() { r.reach, r.mark.isOpen = 0, false }

// moveMark puts it at the present.
func (r *recurrence) moveMark(reach int32) {
	m := &r.mark
	m.isOpen = r.machine.StepsLeft(0) >= leastStepsLeft
	if !m.isOpen {
		return
	}
	r.reach = reach
	m.now, m.digest = r.sim.kernel.Now(), r.digest()
	m.messages, m.flight = r.sent.Messages, r.sim.flight
	m.period = period{}
	m.clocks = append(m.clocks[:0], r.clocks...)
	m.places = m.places[:0]
	for rank := range schedule.Rank(len(r.clocks)) {
		m.places = append(m.places, r.machine.PlaceOf(rank))
	}
}

func (r *recurrence) sinceMark() period {
	m := &r.mark
	return period{length: r.clocks[0].since(&m.clocks[0]), flight: r.sim.flight - m.flight, messages: r.sent.Messages - m.messages}
}

// ranksRecur reports whether all have gone on since the mark, by the same time and for the same causes.
func (r *recurrence) ranksRecur() bool {
	length := r.sinceMark().length
	if length.at == 0 || length.at != r.sim.kernel.Now()-r.mark.now {
		return false
	}
	for rank, earlier := range r.mark.places {
		if r.clocks[rank].since(&r.mark.clocks[rank]) != length || !r.machine.PlaceOf(schedule.Rank(rank)).Follows(earlier) {
			return false
		}
	}
	return true
}

// digest sums up all that is under way, as it lies to the clock of rank 0.
func (r *recurrence) digest() uint64 {
	type underWay struct {
		when                        moment
		from, to                    schedule.Rank
		size                        units.Bytes
		tag                         schedule.Tag
		matched, arrived, holdsSlot bool
	}
	s, origin := r.sim, &r.clocks[0]
	sum := r.digestBacklogs()
	for m := range s.messages.Taken() {
		sum += maphash.Comparable(r.seed, underWay{m.when.since(origin), m.sender.rank, m.receiver.rank, m.size, m.tag, m.matched, m.arrived, m.holdsSlot})
	}
	for p := range s.posts.Taken() {
		sum += maphash.Comparable(r.seed, underWay{when: p.posted.since(origin), from: schedule.AnyRank, to: p.rank})
	}
	return sum
}

// digestBacklogs shows the queues at memories and NICs, which can grow for long before any message feels them.
func (r *recurrence) digestBacklogs() (sum uint64) {
	add := func(place int, until units.Time) {
		if wait := until - r.sim.kernel.Now(); wait > 0 {
			sum += maphash.Comparable(r.seed, [2]int64{int64(place), int64(wait)})
		}
	}
	for host, until := range r.costs.BusyUntil() {
		add(int(host), until)
	}
	for i, port := range r.sim.nics.each {
		add(-1-i, port.nextStart)
	}
	return sum
}

// endPeriod skips ahead after the second of two equal periods.
func (r *recurrence) endPeriod(ctx context.Context) {
	m, latest := &r.mark, r.sinceMark()
	switch {
	case r.digest() != m.digest:
		m.isOpen = false
	case m.period == period{}:
		r.moveMark(r.reach)
		m.period = latest
		m.carried = m.carried[:0]
		for c := range topology.Channel(r.sim.setting.Channels()) {
			m.carried = append(m.carried, r.sim.network.Carried(c))
		}
	case m.period == latest && r.skip(r.repeatsToCome(ctx)):
		r.forget()
	default:
		m.isOpen = false
	}
}

// repeatsToCome counts how often all ranks will take the period's steps again.
func (r *recurrence) repeatsToCome(ctx context.Context) int {
	s := r.sim
	times := int(min((s.deadline-s.elapsed())/r.mark.period.length.at, math.MaxInt32))
	alike := r.footprint.CostsAlike
	for rank, since := range r.mark.places {
		if times == 0 || ctx.Err() != nil {
			return 0
		}
		times = r.machine.Repeats(schedule.Rank(rank), since, times, alike)
	}
	return times
}

// skip accounts for so many periods, and reports whether there are any.
func (r *recurrence) skip(times int) bool {
	if times == 0 {
		return false
	}
	s, m := r.sim, &r.mark
	for rank, since := range m.places {
		r.machine.Skip(schedule.Rank(rank), since, times)
	}
	for c, before := range m.carried {
		if bytes := s.network.Carried(topology.Channel(c)) - before; bytes > 0 {
			s.spared[topology.Channel(c)] += units.Bytes(times) * bytes
		}
	}
	r.skipped.extend(&m.period.length, times)
	messages := int64(times) * m.period.messages
	r.sent.Messages += messages
	r.sent.Skipped += messages
	s.fired += messages / 4 // Reading a step costs a fraction of an event.
	return true
}
