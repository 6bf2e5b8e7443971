// Package chain bounds the time of a run from below, by following one chain of messages through its schedule.
//
// The chain passes from a send to the rank that waits for it, and on to that rank's next send. Each rank on the way
// pays for its own work, but nothing contends, and every other message arrives at once.
package chain

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// slack is the share of a time by which an engine's rounding and approximate sharing may shorten it.
const slack = 0.01

// Bound is a time that a run cannot beat. With a deadline, it stops once it has passed that or is unlikely to.
// It knows only MPI's unicasts between hosts' memories, without faults, and gives zero for anything else.
func Bound(c *sim.Config) units.Time {
	s := &c.Job.Schedule
	if c.Faults != nil || c.Job.OnGPU || s.Wildcards || s.Graph != nil || s.Groups != nil || s.Paces != nil {
		return 0
	}
	w := &walk{schedule: s, prices: newPrices(c), deadline: c.Deadline}
	w.followFrom(w.origin())
	return w.bound()
}

// walk follows the ranks that a chain meets, each only as far as the chain needs.
type walk struct {
	schedule *schedule.Schedule
	prices
	deadline units.Time
	ranks    map[schedule.Rank]*follower
	// latest is the latest time that a rank is known to reach.
	latest  units.Time
	emitted schedule.Step
}

func (w *walk) bound() units.Time { return w.latest - units.Time(slack*float64(w.latest)) }

func (w *walk) isOverdue() bool { return w.deadline > 0 && w.bound() > w.deadline }

// isFutile reports whether a long chain, at its pace so far, would end before the deadline. Each rank that it
// meets is followed from the start, so the rest would be the costliest part.
func (w *walk) isFutile(last *follower) bool {
	const manySteps = 256
	done, all := last.stepsDone(w.schedule)
	return done > manySteps && float64(w.bound())/float64(done) < float64(w.deadline)/float64(all)
}

// origin is where data is likely to start: at the first rank, unless that begins by waiting as the root of a gather does.
func (w *walk) origin() schedule.Rank {
	if w.newFollower(0).sendsBeforeItWaits() {
		return 0
	}
	return schedule.Rank(w.schedule.Ranks - 1)
}

func (w *walk) followFrom(origin schedule.Rank) {
	w.ranks = map[schedule.Rank]*follower{}
	first := w.follower(origin)
	previous, last := first, first
	for !w.isOverdue() && !w.isFutile(last) {
		m, sends := last.nextSend()
		if !sends {
			break
		}
		previous = last
		last = w.follower(m.to)
		if !last.await(m) {
			break
		}
	}
	// In a pipeline the ranks at either end still have most of their work to do.
	for _, f := range []*follower{previous, first} {
		f.finish()
	}
}

func (w *walk) follower(rank schedule.Rank) *follower {
	if w.ranks[rank] == nil {
		w.ranks[rank] = w.newFollower(rank)
	}
	return w.ranks[rank]
}
