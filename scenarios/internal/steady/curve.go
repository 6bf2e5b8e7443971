// Package steady times a job of many iterations by simulating a few.
//
// Iterations overlap: each rank starts its next as soon as it has ended the last. After a transient,
// every rank's end grows in proportion to the number of iterations. Find simulates longer and longer
// runs until they agree on that growth, and extends it.
package steady

import (
	"math"
	"sort"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Curve is a job's time against its number of iterations.
type Curve struct {
	// Iterations is the number that was asked about, and Time how long they take.
	Iterations int
	Time       units.Seconds
	// Longer is the longest run that was simulated, and Shorter the one before it. Longer has all the
	// iterations if no steady state was found in fewer, or if it met with a loss.
	Shorter, Longer Run
	// Doubt is zero, unless the search ended at the limit of its effort. It is then the share by which
	// the last estimates differed.
	Doubt float64
	// Effort is that of all its runs together.
	Effort int64
	job    Job
}

// Run is one simulation.
type Run struct {
	Iterations int
	sim.Result
}

// IsExtended reports whether some iterations were not simulated.
func (c *Curve) IsExtended() bool { return c.Longer.Iterations < c.Iterations }

// Simulated is about how many messages its longest run carried one by one, and not as streams or folded calls.
func (c *Curve) Simulated() int64 { return min(c.Longer.Effort, c.Longer.Messages) }

// Holds reports whether every iteration went through, with no wait for the fabric to respond.
func (c *Curve) Holds() bool { return c.Longer.holds() }

func (r *Run) holds() bool { return !r.Waited && r.Loss.SparesSurvivors() }

// Period is what one more iteration costs.
func (c *Curve) Period() units.Seconds {
	if c.IsExtended() {
		return (c.Time - units.SecondsOf(c.Longer.Time)) / units.Seconds(c.Iterations-c.Longer.Iterations)
	}
	return (c.Time + c.job.skippedCompute()) / units.Seconds(c.Iterations)
}

// At is when so many iterations have ended.
func (c *Curve) At(iterations int) units.Seconds {
	ends, simulated := c.Longer.Laps.Ends, c.Longer.Iterations
	switch {
	case iterations == 0:
		return 0
	case iterations == c.Iterations:
		return c.Time
	case iterations <= len(ends):
		return units.SecondsOf(ends[iterations-1])
	case iterations < simulated: // Dead ranks leave no laps.
		return units.SecondsOf(c.Longer.Time) - units.Seconds(simulated-iterations)*c.Period()
	}
	return units.SecondsOf(c.Longer.Time) + units.Seconds(iterations-simulated)*c.Period()
}

// Span is how long a count of iterations takes after so many.
func (c *Curve) Span(after, count int) units.Seconds { return c.At(after+count) - c.At(after) }

// Fitting is how many iterations, after so many and up to a limit, end within a time.
func (c *Curve) Fitting(after, limit int, within units.Seconds) int {
	return sort.Search(limit, func(count int) bool { return c.Span(after, count+1) > within })
}

// Lead is how much longer iterations take when they start on an idle fabric, each with its compute, than
// when they follow on others. Overlap would have hidden that much.
func (c *Curve) Lead(after, count int) units.Seconds {
	if after == 0 {
		return 0
	}
	return c.At(count) + c.job.skippedCompute() - c.Span(after, count)
}

// EffortOf estimates that of simulating so many iterations. Where transfers pile up, it grows as their square.
func (c *Curve) EffortOf(iterations int) float64 {
	long, short := &c.Longer, &c.Shorter
	each := float64(long.Effort) / float64(long.Iterations)
	const enoughToTell = 16 // In fewer, a cheaper first iteration looks like growth.
	if short.Iterations > 0 && long.Iterations >= enoughToTell && iterations > long.Iterations {
		growth := (each - float64(short.Effort)/float64(short.Iterations)) / float64(long.Iterations-short.Iterations)
		// A transient costs a little more or less too.
		if growth*float64(long.Iterations) > each/8 {
			each += growth * float64(iterations-long.Iterations)
		}
	}
	return each * float64(iterations)
}

// isLoneStep reports whether nothing carries over from one iteration to the next, so that one tells of all.
func (c *Curve) isLoneStep() bool {
	return c.job.Alike && !c.job.Remembers && !c.Longer.Lossy && c.Longer.Laps.BackgroundRounds < 0
}

// Slack bounds the error of ending a simulation between two iterations, and starting the next afresh.
func (c *Curve) Slack() units.Seconds {
	if c.Longer.Lossy || c.job.Noisy { // A fresh start would repeat the draws of the first.
		return c.Time
	}
	if c.isLoneStep() {
		return 0
	}
	run := &c.Longer
	slack := units.SecondsOf(run.Spread()) + c.drift()*units.Seconds(c.Iterations-run.Iterations)
	slack = max(slack, units.Seconds(math.Abs(float64(c.At(1)+c.job.skippedCompute()-c.Period()))))
	communication := c.Period() - units.SecondsOf(c.job.Compute)
	if rounds := run.Laps.BackgroundRounds; rounds >= 0 {
		return max(slack, communication*units.Seconds(max(1, run.Iterations/max(rounds, 1))))
	}
	if c.job.Remembers {
		return max(slack, communication)
	}
	return slack
}

// Spread is the time from the earliest end of a rank that communicates to the end of the run.
func (r *Run) Spread() units.Time {
	earliest := r.Time
	for _, rank := range r.Laps.Ranks {
		if rank.Talks && int(rank.Count) == r.Iterations {
			earliest = min(earliest, rank.Latest[0])
		}
	}
	return r.Time - earliest
}

// Unevenness is how far the last two iterations of the ranks that communicate differ in length.
func (r *Run) Unevenness() units.Time {
	if r.Iterations < 3 {
		return r.Time
	}
	shortest, longest := r.Time, units.Time(0)
	for _, rank := range r.Laps.Ranks {
		if int(rank.Count) < r.Iterations {
			continue
		}
		last := rank.Latest[0] - rank.Latest[1]
		before := rank.Latest[1] - rank.Latest[2]
		longest = max(longest, last, before)
		if rank.Talks {
			shortest = min(shortest, last, before)
		}
	}
	return max(0, longest-shortest)
}

// drift is how far the ranks' ends spread out in each iteration.
func (c *Curve) drift() units.Seconds {
	long, short := &c.Longer, &c.Shorter
	growth := long.Spread()
	if short.Iterations > 0 {
		growth -= short.Spread()
	}
	return max(0, min(units.SecondsOf(growth)/units.Seconds(long.Iterations-short.Iterations), units.SecondsOf(long.Unevenness())))
}
