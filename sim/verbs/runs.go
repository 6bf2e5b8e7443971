package verbs

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

const (
	// A run is late if its ranks' starts may lie further apart than this share of the fastest run,
	// or than some readings of the clock if that is more.
	lateShare, lateReadings = 0.05, 4
	// Runs that were late or repaired are made up for, in so many more batches.
	extraBatches = 2
	// moreSlack is the factor by which each of those gives more notice of a start.
	moreSlack = 4
)

// lap is one run, of one rank or of all.
type lap struct {
	// Time is from the agreed start to the end, and Skew bounds how far from that start a rank began.
	Time, Skew time.Duration
	Repaired   bool
}

// Timing is what the timed runs of a case gave.
type Timing struct {
	// Times has, in ascending order, the time from the start of each run that counts until its last rank ended.
	Times []time.Duration
	// Uncertainty is how far the median may be off: half its 95% confidence interval, plus the median skew of the starts.
	Uncertainty time.Duration
	// ByRank has the median time of each rank, over all runs.
	ByRank []time.Duration
	// Discarded counts the other runs, which started late or needed repair. If those are most, the best of them
	// stay in Times, and LateRuns and RepairedRuns count them.
	Discarded, LateRuns, RepairedRuns int
}

// timeRuns gives the leader the timing.
func (r *rank) timeRuns() (timing Timing) {
	wanted := max(r.Timed, 1)
	tolerance := lateReadings * r.clockReading()
	laps := make([][]lap, r.ranks) // by rank, at the leader
	for batch, count := 0, wanted; count > 0 && r.err == nil; batch++ {
		own := make([]lap, count)
		runtime.GC() // Nothing is allocated in a batch, so no collection can fall into a run.
		for i := -r.Warmup; i < count && r.err == nil; i++ {
			own[max(i, 0)] = r.timedRun()
		}
		r.synchronise()
		if r.err != nil {
			break
		}
		r.fail(r.lingering(func(t *team.Team) error {
			ranks, err := team.Gather(t, own)
			if err != nil {
				return err
			}
			more := 0
			if r.self == team.Leader {
				for rank := range laps {
					laps[rank] = append(laps[rank], ranks[rank]...)
				}
				timing, more = judge(together(laps), wanted, tolerance)
				timing.ByRank = medians(laps)
			}
			if batch == extraBatches || r.crowded {
				more = 0
			}
			count, err = team.Broadcast(t, more)
			return err
		}))
		r.start.slack *= moreSlack
	}
	r.start.slack = firstSlack
	return timing
}

// clockReading is the time that it takes to read the clock, or to see that it has moved.
func (r *rank) clockReading() time.Duration {
	const readings, least = 64, 25 * time.Nanosecond
	first := r.now()
	for range readings - 1 {
		r.now()
	}
	return max((r.now()-first)/readings, least)
}

// together is each run as its worst rank had it.
func together(ranks [][]lap) []lap {
	runs := slices.Clone(ranks[0])
	for _, laps := range ranks {
		for i, own := range laps {
			runs[i] = lap{max(runs[i].Time, own.Time), max(runs[i].Skew, own.Skew), runs[i].Repaired || own.Repaired}
		}
	}
	return runs
}

func byTime(a, b lap) int { return cmp.Compare(a.Time, b.Time) }

func medians(ranks [][]lap) (times []time.Duration) {
	for _, laps := range ranks {
		times = append(times, slices.SortedFunc(slices.Values(laps), byTime)[(len(laps)-1)/2].Time)
	}
	return times
}

// judge picks the runs that count, and says how many more to try.
func judge(all []lap, wanted int, tolerance time.Duration) (t Timing, more int) {
	fastest := slices.MinFunc(all, byTime).Time
	tolerance = max(tolerance, time.Duration(lateShare*float64(fastest)))
	isFlawed := func(l lap) bool { return l.Repaired || l.Skew > tolerance }
	kept := slices.DeleteFunc(slices.Clone(all), isFlawed)
	more = min(2*(wanted-len(kept)), wanted)
	if 2*len(kept) < wanted {
		flawed := slices.DeleteFunc(slices.Clone(all), func(l lap) bool { return !isFlawed(l) })
		slices.SortStableFunc(flawed, func(a, b lap) int { return cmp.Compare(a.Skew, b.Skew) })
		kept = append(kept, flawed...)
	}
	kept = kept[:min(len(kept), wanted)]
	var skews []time.Duration
	for _, l := range kept {
		t.Times = append(t.Times, l.Time)
		skews = append(skews, l.Skew)
		if l.Skew > tolerance {
			t.LateRuns++
		}
		if l.Repaired {
			t.RepairedRuns++
		}
	}
	slices.Sort(t.Times)
	slices.Sort(skews)
	t.Discarded = len(all) - len(kept)
	t.Uncertainty = medianError(t.Times) + skews[len(skews)/2]
	return t, max(more, 0)
}

// medianError is half the width of a 95% confidence interval for the median. How many samples lie below
// the true median is binomial whatever their distribution, with a standard deviation of half the root of their number.
func medianError(sorted []time.Duration) time.Duration {
	const deviations = 1.96
	n := float64(len(sorted))
	outside := max(int(math.Round((n-deviations*math.Sqrt(n))/2))-1, 0)
	return (sorted[len(sorted)-1-outside] - sorted[outside]) / 2
}
