package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (s *simulation) expectSlowings() {
	f := s.faults
	f.slowings = map[topology.HostID][]*Fault{}
	for i := range f.List {
		for n := 0; f.List[i].Slowdown > 0 && n < len(f.List[i].Hosts); n++ {
			host := f.List[i].Hosts[n]
			f.slowings[host] = append(f.slowings[host], &f.List[i])
		}
	}
	for _, j := range s.jobs {
		j.hindered = len(f.slowings) > 0
	}
}

// stretched is how long a rank needs for work that it starts at a given time. Clocks run ahead of the
// present, so it looks at the faults to come. Even no work waits for a freeze to end.
func (j *job) stretched(rank schedule.Rank, start, work units.Time) units.Time {
	slowings, at := j.sim.faults.slowings[j.Hosts[rank]], start
	// What ended before the present can matter no more.
	for len(slowings) > 0 && slowings[0].Until <= j.sim.kernel.Now() {
		slowings = slowings[1:]
		j.sim.faults.slowings[j.Hosts[rank]] = slowings
	}
	for left := float64(work); at < units.Forever; {
		factor, until := slowdownAt(slowings, at)
		if factor < Frozen && left*factor <= float64(until-at) {
			return at.Plus(units.Picoseconds(left*factor)) - start
		}
		left, at = left-float64(until-at)/factor, until
	}
	return units.Forever
}

// slowdownAt is the worst slowdown at a time, and until when it holds.
func slowdownAt(slowings []*Fault, at units.Time) (factor float64, until units.Time) {
	factor, until = 1, units.Forever
	for _, f := range slowings {
		if f.At > at {
			return factor, min(until, f.At)
		}
		if f.Until > at {
			factor, until = max(factor, f.Slowdown), min(until, f.Until)
		}
	}
	return factor, until
}
