// Package pipeline works out how long equal slices take through a pipeline that nothing disturbs.
//
// A hop carries one slice at a time, and the next on its heels. So the slowest hop sets the cycle from one slice
// to the next, unless a window of them does not cover a hop's round trip. The time is that of the longest chain of
// slices that wait for each other: it either moves on a hop with one slice, or stays at the slowest for the next.
//
// With no loop, that is the longest path, and a cycle for each further slice. In a ring a rank sends a few slices
// ahead, so moving on a hop also passes that many. It gains only what the hop's delay exceeds their cycles by, and
// the chain takes the stretch of the ring that gains most. So a ring takes about the larger of its latency and its
// bandwidth terms, and not their sum.
package pipeline

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Cost is that of one slice on one hop. Credit is the time until its sender hears that it was received,
// and Idle the part of Transfer in which no bytes move.
type Cost struct{ Latency, Transfer, Credit, Idle units.Time }

// Timing divides a pipeline's time.
type Timing struct {
	// Flow is the part that sharing a link would stretch, and Fill the rest. Moving is what the bytes need of Flow.
	Fill, Flow, Moving units.Time
}

// Timer times one pipeline after another.
type Timer struct {
	*schedule.Pipeline
	cycle, transfer, busy, longest units.Time
	// ready is, by rank and stage, when the first slice is there.
	ready   []units.Time
	reached []int32
	// sums holds a ring's delays, summed up from its start.
	sums []units.Time
	best []int
}

// Begin starts on a pipeline among so many ranks.
func (t *Timer) Begin(p *schedule.Pipeline, ranks int) {
	t.Pipeline = p
	t.cycle, t.transfer, t.busy, t.longest = 0, 0, 0, 0
	t.sums = append(t.sums[:0], 0)
	for _, index := range t.reached {
		t.ready[index] = 0
	}
	t.reached = t.reached[:0]
	if len(t.ready) < ranks*schedule.Stages {
		t.ready = make([]units.Time, ranks*schedule.Stages)
	}
}

func indexOf(rank schedule.Rank, stage uint8) int32 {
	return int32(rank)*schedule.Stages + int32(stage)
}

// Add takes the pipeline's hops in order.
func (t *Timer) Add(hop *schedule.Hop, groups []schedule.Group, c Cost) {
	delay := c.Latency + c.Transfer
	t.transfer = max(t.transfer, c.Transfer)
	t.busy = max(t.busy, c.Transfer-c.Idle)
	t.cycle = max(t.cycle, c.Transfer)
	if t.Slices > int(hop.Window) {
		t.cycle = max(t.cycle, (delay+c.Credit)/units.Time(hop.Window))
	}
	switch {
	case t.Ahead > 0:
		t.sums = append(t.sums, t.sums[len(t.sums)-1]+delay)
	case hop.IsGroup:
		var start units.Time
		for _, rank := range groups[hop.Group].Sources {
			start = max(start, t.ready[indexOf(rank, hop.FromStage)])
		}
		for _, rank := range groups[hop.Group].Sinks {
			t.reach(indexOf(rank, hop.ToStage), start+delay)
		}
	default:
		t.reach(indexOf(hop.To, hop.ToStage), t.ready[indexOf(hop.From, hop.FromStage)]+delay)
	}
}

func (t *Timer) reach(index int32, at units.Time) {
	t.ready[index] = max(t.ready[index], at)
	t.reached = append(t.reached, index)
	t.longest = max(t.longest, at)
}

// End gives the time, for slices that are at least so far apart.
func (t *Timer) End(leastCycle units.Time) Timing {
	t.cycle = max(t.cycle, leastCycle)
	moving := t.busy.Times(t.Slices)
	if t.Ahead == 0 {
		return Timing{Fill: t.longest - t.transfer, Flow: t.transfer + t.cycle.Times(t.Slices-1), Moving: moving}
	}

	hops, steps := len(t.sums)-1, t.Slices/t.Ahead
	passed := t.cycle.Times(t.Ahead)
	gain := t.bestStretch(min(steps, hops), passed)
	if lap := t.sums[hops] - passed.Times(hops); lap > 0 && steps >= hops {
		laps := steps / hops
		gain = max(gain+lap.Times(laps-1), lap.Times(laps)+max(0, t.bestStretch(steps%hops, passed)))
	}
	total := t.cycle.Times(t.Slices+t.Ahead-1) + gain
	// Sharing a link would not hide the first hop's latency.
	fill := min(total-t.transfer.Times(t.Slices), max(0, t.bestStretch(1, t.transfer)))
	return Timing{Fill: fill, Flow: total - fill, Moving: moving}
}

// bestStretch is the most that from one to so many consecutive hops of the ring gain, if each costs a price.
func (t *Timer) bestStretch(most int, price units.Time) units.Time {
	if most == 0 {
		return 0
	}
	hops := len(t.sums) - 1
	gained := func(i int) units.Time {
		if i > hops {
			return t.sums[hops] + t.sums[i-hops] - price*units.Time(i)
		}
		return t.sums[i] - price*units.Time(i)
	}
	// starts holds the positions within reach from which a stretch may be best, the least gained first.
	t.best = append(t.best[:0], 0)
	starts, first, best := t.best, 0, gained(1)
	for end := 1; end < hops+most; end++ {
		if starts[first] < end-most {
			first++
		}
		own := gained(end)
		best = max(best, own-gained(starts[first]))
		for len(starts) > first && gained(starts[len(starts)-1]) >= own {
			starts = starts[:len(starts)-1]
		}
		starts = append(starts, end)
	}
	t.best = starts
	return best
}
