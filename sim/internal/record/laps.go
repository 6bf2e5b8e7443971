package record

import (
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Laps says when the iterations of the measured job ended.
type Laps struct {
	// Ends has the time at which the last rank ended each iteration that all ranks ended.
	Ends  []units.Time
	Ranks []RankLaps
	// BackgroundRounds is the fewest times that any background job finished, of those that still repeat.
	// It is negative if none does.
	BackgroundRounds int
}

// RankLaps is one rank's share of Laps.
type RankLaps struct {
	// Latest has the ends of its last three iterations, the very last first.
	Latest [3]units.Time
	Count  int32
	// Talks is set if it ever sent or received.
	Talks bool
}

// LapTimer makes the Laps of a job.
type LapTimer struct {
	ends  []units.Time
	ranks []RankLaps
	// most is the fewest iterations that a dead rank had ended, and so the most that all can have.
	most int32
}

// NewLapTimer is for a job of so many ranks.
func NewLapTimer(ranks int) *LapTimer {
	return &LapTimer{ranks: make([]RankLaps, ranks), most: math.MaxInt32}
}

// Stop takes back an iteration that a dying rank's clock had run ahead to end.
func (t *LapTimer) Stop(rank schedule.Rank, now units.Time) {
	r := &t.ranks[rank]
	ended := r.Count
	if r.Latest[0] > now {
		ended--
	}
	t.most = min(t.most, ended)
}

// Talks is told that a rank sends or receives.
func (t *LapTimer) Talks(rank schedule.Rank) { t.ranks[rank].Talks = true }

// Lap is told when a rank ends an iteration.
func (t *LapTimer) Lap(rank schedule.Rank, at units.Time) {
	r := &t.ranks[rank]
	if int(r.Count) == len(t.ends) {
		t.ends = append(t.ends, at)
	}
	t.ends[r.Count] = max(t.ends[r.Count], at)
	r.Latest = [3]units.Time{at, r.Latest[0], r.Latest[1]}
	r.Count++
}

// Finish gives the laps of a job that stopped at a time. It leaves BackgroundRounds to the caller.
func (t *LapTimer) Finish(end units.Time) *Laps {
	ended := t.most
	for i := range t.ranks {
		ended = min(ended, t.ranks[i].Count)
	}
	for ended > 0 && t.ends[ended-1] > end {
		ended--
	}
	return &Laps{Ends: t.ends[:ended], Ranks: t.ranks}
}
