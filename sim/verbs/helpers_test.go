package verbs

import (
	"cmp"
	"errors"
	"flag"
	"runtime"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	patterns "github.com/fabricsim/fabricsim/algos/pattern"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/ibverbs"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/sim/verbs/team/teamtest"
	"github.com/fabricsim/fabricsim/topology/units"
)

var onDevices = flag.Bool("devices", false, "test allocation on this host's RDMA devices, and not in memory")

// small has limits that small messages exceed.
var small = inmemory.Config{Rails: 2, MTU: 256, MaxMessage: 1000, HostMemory: units.GiB}

const latency = 10 * time.Microsecond

// virtual is small, in time that only the wire takes.
func virtual() inmemory.Config {
	config := small
	config.Latency = latency
	return config
}

var algorithms = slices.Concat(collective.Algorithms(), patterns.Algorithms())

// sharedProcess lets ranks that are goroutines take turns on real devices.
type (
	sharedProcess  struct{ ibverbs.Provider }
	sharedEndpoint struct{ device.Endpoint }
)

func (p sharedProcess) Open(config device.Config) (device.Endpoint, error) {
	e, err := p.Provider.Open(config)
	return sharedEndpoint{e}, err
}

func (e sharedEndpoint) Yield(idle, limit time.Duration) {
	runtime.Gosched()
	e.Endpoint.Yield(idle, limit)
}

// job is a team whose processes are goroutines.
type job []*team.Team

func newJob(t testing.TB, size int, patience time.Duration) job {
	return teamtest.Join(t, size, patience)
}

// each runs one function in every process, and returns their errors. A process that fails leaves.
func (j job) each(provider device.Provider, do func(*Process) error) error {
	ports, err := provider.Ports()
	errs := make([]error, len(j))
	var group sync.WaitGroup
	for i := 0; i < len(j) && err == nil; i++ {
		group.Go(func() {
			errs[i] = do(&Process{Team: j[i], Provider: provider, Rails: slices.Clone(ports)})
			if errs[i] != nil {
				j[i].Leave(errs[i])
			}
		})
	}
	group.Wait()
	return cmp.Or(err, errors.Join(errs...))
}

// replay first makes the changes to each process.
func (j job) replay(provider device.Provider, c Case, changes ...func(*Process)) (result Result, err error) {
	err = j.each(provider, func(p *Process) error {
		for _, change := range changes {
			change(p)
		}
		own, err := p.Replay(c)
		if p.Team.Rank == team.Leader {
			result = own
		}
		return err
	})
	return result, err
}

func caseOf(t testing.TB, operation, name string, ranks int, size units.Bytes) Case {
	t.Helper()
	a := algorithms[slices.IndexFunc(algorithms, func(a algos.Algorithm) bool { return a.Operation.Name == operation && a.Name == name })]
	call := &algos.Job{Operation: a.Operation, Ranks: ranks, Size: size, Element: 1, Offset: 1}
	s, err := a.Build(call)
	if err != nil {
		t.Fatal(err)
	}
	return Case{Call: call, Job: sim.Job{Schedule: s}}
}

// custom is a case with a schedule of one step.
func custom(operation *algos.Operation, ranks int, size units.Bytes, emit func(s *schedule.Step, rank schedule.Rank)) Case {
	return Case{Call: &algos.Job{Operation: operation, Ranks: ranks, Size: size, Element: 1}, Job: sim.Job{Schedule: schedule.New(ranks, schedule.Once("test", emit))}}
}

// multicastCase has rank 0 multicast its vector to all the others.
func multicastCase(ranks int, size units.Bytes) Case {
	c := custom(algos.Bcast, ranks, size, func(s *schedule.Step, rank schedule.Rank) {
		if rank == 0 {
			s.GroupSend(0, schedule.Output.First(size))
		} else {
			s.GroupRecv(0, schedule.Output.First(size))
		}
	})
	group := schedule.Group{Sources: []schedule.Rank{0}}
	for sink := range schedule.Rank(ranks - 1) {
		group.Sinks = append(group.Sinks, sink+1)
	}
	c.Job.Schedule.Groups = []schedule.Group{group}
	return c
}
