package pattern

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// maxWindow keeps the list of a window's flows small.
const maxWindow = 1 << 16

// bandwidth is one turn of the loop of osu_bw or osu_mbw_mr.
func bandwidth() algos.Algorithm {
	a := inWindows("bandwidth", "Each rank of the first half sends a window of messages to its peer in the second, which acknowledges it", oneWay)
	windows := a.Build
	a.Build = func(j *algos.Job) (schedule.Schedule, error) {
		s, err := windows(j)
		half := schedule.Rank(j.Ranks / 2)
		s.Phases = append(s.Phases, schedule.Once("acknowledge", func(s *schedule.Step, rank schedule.Rank) {
			if rank < half {
				s.Recv(rank+half, schedule.Span{})
			} else if rank < 2*half {
				s.Send(rank-half, schedule.Span{})
			}
		}))
		return s, err
	}
	return a
}

// bibandwidth is one turn of the loop of osu_bibw.
func bibandwidth() algos.Algorithm {
	return inWindows("bibandwidth", "Each rank of the first half and its peer in the second send each other a window of messages", bothWays)
}

func inWindows(name, summary string, flowsOf func(*algos.Job) []algos.Flow) algos.Algorithm {
	a := allAtOnce(name, summary, algos.UsesSize|algos.UsesFanout, flowsOf)
	build := a.Build
	a.Build = func(j *algos.Job) (schedule.Schedule, error) {
		if j.Fanout > maxWindow {
			return schedule.Schedule{}, fmt.Errorf("a window of %d messages is over the limit of %d", j.Fanout, maxWindow)
		}
		return build(j)
	}
	return a
}

func oneWay(j *algos.Job) (flows []algos.Flow) {
	half := schedule.Rank(j.Ranks / 2)
	for from := range half {
		for range cmp.Or(j.Fanout, streamWindow) {
			flows = append(flows, algos.Flow{From: from, To: from + half, Size: j.Size})
		}
	}
	return flows
}

func bothWays(j *algos.Job) []algos.Flow {
	flows := oneWay(j)
	for _, f := range flows {
		flows = append(flows, algos.Flow{From: f.To, To: f.From, Size: f.Size})
	}
	return flows
}

// halo is IMB's Exchange.
func halo(j *algos.Job) (flows []algos.Flow) {
	for from := range schedule.Rank(j.Ranks) {
		flows = append(flows, algos.Flow{From: from, To: j.Around(from, -1), Size: j.Size}, algos.Flow{From: from, To: j.Around(from, 1), Size: j.Size})
	}
	return flows
}
