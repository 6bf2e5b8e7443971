package checkup

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	smallSize, largeSize units.Bytes = 8, 2 * units.MiB
	// A pair is slow if it takes so many times as long as is usual. Latency also grows with distance.
	slowSmall, slowLarge = 2, 1.2
	// mostRetests limits the slow pairs that are timed again by themselves.
	mostRetests = 32
)

// Pair is a ping-pong between two stations, over one rail.
type Pair struct {
	Ranks [2]int `json:"ranks"`
	Rail  int    `json:"rail"`
	// Small and Large are half the round trips of 8 B and of 2 MiB.
	Small units.Seconds `json:"small_s"`
	Large units.Seconds `json:"large_s"`
	// Alone is set if no other pair ran meanwhile.
	Alone bool `json:"alone"`
	Slow  bool `json:"slow"`
}

// pairings gives each of so many ranks its two neighbours and one from the other half, in rounds in which none has two partners.
func pairings(ranks int) (rounds [][]Pair) {
	seen := map[[2]int]bool{}
	round := func(first, step, distance, count int) {
		var pairs []Pair
		for i := range count {
			a := first + i*step
			b := (a + distance) % ranks
			ends := [2]int{min(a, b), max(a, b)}
			if !seen[ends] {
				seen[ends] = true
				pairs = append(pairs, Pair{Ranks: ends})
			}
		}
		if pairs != nil {
			rounds = append(rounds, pairs)
		}
	}
	half := ranks / 2
	round(0, 2, 1, half)
	round(1, 2, 1, half)
	round(0, 1, ranks-half, half)
	return rounds
}

// comparePairs times many pairs at once, and then the slow ones alone, since pairs may have shared a link.
func (e *examination) comparePairs() error {
	for rail := range e.process.Rails {
		for _, pairs := range pairings(e.process.Team.Size) {
			for i := range pairs {
				pairs[i].Rail = rail
			}
			if err := e.time(pairs); err != nil {
				return err
			}
			e.Pairs = append(e.Pairs, pairs...)
		}
	}
	usual := usualOf(e.Pairs)
	var suspects []int
	for i := range e.Pairs {
		if usual.excess(&e.Pairs[i]) > 1 {
			suspects = append(suspects, i)
		}
	}
	slices.SortStableFunc(suspects, func(a, b int) int { return cmp.Compare(usual.excess(&e.Pairs[b]), usual.excess(&e.Pairs[a])) })
	if len(suspects) > mostRetests {
		e.note("%d pairs were slow while others ran, and only the slowest %d are timed alone and judged", len(suspects), mostRetests)
	}
	suspects, err := team.Broadcast(e.process.Team, suspects[:min(len(suspects), mostRetests)])
	if err != nil {
		return err
	}
	for _, i := range suspects {
		if err := e.time(e.Pairs[i : i+1]); err != nil {
			return err
		}
		e.Pairs[i].Slow = usual.excess(&e.Pairs[i]) > 1
	}
	if e.leads() {
		e.blame(usual)
	}
	return nil
}

// roundTrips has no data to check.
var roundTrips = &algos.Operation{Name: "pingpong", Contract: func(*algos.Job) algos.Contract { return algos.Contract{} }}

// time runs pairs of one rail at once. Only the leader gets their times.
func (e *examination) time(pairs []Pair) error {
	onRail := *e.process
	onRail.Rails = onRail.Rails[pairs[0].Rail:][:1]
	for _, size := range []units.Bytes{smallSize, largeSize} {
		call := &algos.Job{Operation: roundTrips, Ranks: onRail.Team.Size, Size: size, Element: 1}
		result, err := onRail.Replay(verbs.Case{Call: call, Job: sim.Job{Schedule: pingPongs(call, pairs)}, Warmup: e.Warmup, Timed: e.Timed})
		if err != nil {
			return err
		}
		if !e.leads() {
			continue
		}
		for i := range pairs {
			p := &pairs[i]
			half := units.Seconds(result.ByRank[p.Ranks[0]].Seconds() / 2)
			if size == smallSize {
				p.Small = half
			} else {
				p.Large = half
			}
			p.Alone = len(pairs) == 1
		}
	}
	return nil
}

func pingPongs(call *algos.Job, pairs []Pair) schedule.Schedule {
	data := schedule.Untracked.First(call.Size)
	one := schedule.New(2, schedule.Rounds("pingpong", 2, func(s *schedule.Step, rank schedule.Rank, leg int) {
		if int(rank) == leg {
			s.Send(1-rank, data)
		} else {
			s.Recv(1-rank, data)
		}
	}))
	var parts []schedule.Part
	for _, p := range pairs {
		parts = append(parts, schedule.Part{Communicator: schedule.Communicator{schedule.Rank(p.Ranks[0]), schedule.Rank(p.Ranks[1])}, Schedule: one})
	}
	return schedule.SideBySide(call.Ranks, parts...)
}

// norm is the times of a sound pair.
type norm struct{ small, large units.Seconds }

// usualOf takes the times that a third of the pairs beat. The median would not do: one slow host of three is in two of the three pairs.
func usualOf(pairs []Pair) norm {
	var small, large []float64
	for _, p := range pairs {
		small = append(small, float64(p.Small))
		large = append(large, float64(p.Large))
	}
	slices.Sort(small)
	slices.Sort(large)
	return norm{units.Seconds(units.Quantile(1.0/3, small, nil)), units.Seconds(units.Quantile(1.0/3, large, nil))}
}

// excess is above one for a pair that is slow.
func (n norm) excess(p *Pair) float64 {
	if n.small == 0 {
		return 0
	}
	return float64(max(p.Small/n.small/slowSmall, p.Large/n.large/slowLarge))
}
