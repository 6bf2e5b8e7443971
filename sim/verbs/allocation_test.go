package verbs

import (
	"cmp"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

// allocationsPerRun counts those of all ranks together.
func allocationsPerRun(t *testing.T, j job, provider device.Provider, c Case) (count float64) {
	const runs = 10
	counted := make(chan struct{})
	err := j.each(provider, func(p *Process) error {
		if p.Team.Rank >= c.Call.Ranks {
			return nil
		}
		p.crowded = true
		r := newRank(p, c)
		defer r.close()
		if err := r.connect(); err != nil {
			return err
		}
		run := func() {
			r.timedRun()
			r.synchronise()
		}
		run()
		if r.self == team.Leader {
			count = testing.AllocsPerRun(runs, run)
			close(counted)
		} else {
			for range 1 + runs {
				run()
			}
			r.linger(counted)
		}
		return cmp.Or(r.lingering(team.Meet), r.err)
	})
	if err != nil {
		t.Fatal(err)
	}
	return count
}

func TestTimedRunsAllocateNothing(t *testing.T) {
	const ranks = 5
	cases := map[string]Case{"goal": goalCase(t), "multicast": multicastCase(ranks, 20_000), "large": caseOf(t, "allreduce", "ring", ranks, 100*units.KiB)}
	var provider device.Provider = sharedProcess{}
	if !*onDevices {
		provider = inmemory.New(small)
		for _, a := range algorithms {
			call := &algos.Job{Operation: a.Operation, Ranks: ranks, Size: 1200, Element: 4, Segment: 400, Offset: 1, Rails: 2}
			if s, err := a.Build(call); err == nil {
				cases[a.Operation.Name+" "+a.Name] = Case{Call: call, Job: sim.Job{Schedule: s, Iterations: 2, Compute: units.Microsecond}}
			}
		}
	}
	j := newJob(t, ranks, 0)
	for name, c := range cases {
		// The count is the whole process's, so heartbeats and the runtime add to some. A run's own are in all.
		count := allocationsPerRun(t, j, provider, c)
		for tries := 1; count > 0 && tries < 5; tries++ {
			count = allocationsPerRun(t, j, provider, c)
		}
		if count > 0 {
			t.Errorf("%s allocates %v times a run", name, count)
		}
	}
}
