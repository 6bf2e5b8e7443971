package sim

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

type lapTimer struct {
	ends  []units.Time
	ranks []RankLaps
	// most is the iterations that the dead had ended.
	most int32
}

func newLapTimer(ranks int) *lapTimer {
	return &lapTimer{ranks: make([]RankLaps, ranks), most: math.MaxInt32}
}

func (j *job) lap(rank schedule.Rank) {
	if j.laps == nil {
		return
	}
	t, at := j.laps, j.clock(rank, 0).at
	r := &t.ranks[rank]
	if int(r.Count) == len(t.ends) {
		t.ends = append(t.ends, at)
	}
	t.ends[r.Count] = max(t.ends[r.Count], at)
	r.Latest = [3]units.Time{at, r.Latest[0], r.Latest[1]}
	r.Count++
}

// stop takes back an iteration that a dying rank's clock had run ahead to end.
func (t *lapTimer) stop(rank schedule.Rank, now units.Time) {
	r := &t.ranks[rank]
	ended := r.Count
	if r.Latest[0] > now {
		ended--
	}
	t.most = min(t.most, ended)
}

func (s *simulation) laps(end units.Time) *Laps {
	t := s.jobs[0].laps
	ended := t.most
	for i := range t.ranks {
		ended = min(ended, t.ranks[i].Count)
	}
	for ended > 0 && t.ends[ended-1] > end {
		ended--
	}
	laps := &Laps{Ends: t.ends[:ended], Ranks: t.ranks, BackgroundRounds: -1}
	for _, j := range s.jobs[1:] {
		if j.repeats() && (laps.BackgroundRounds < 0 || j.rounds < laps.BackgroundRounds) {
			laps.BackgroundRounds = j.rounds
		}
	}
	return laps
}

// repeats reports whether a background job is running, or will run again.
func (j *job) repeats() bool {
	return j.noticeAt == nil && (!j.resting || j.rounds > 0 && j.machine.Running() == 0)
}
