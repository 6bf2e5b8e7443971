package chain_test

import (
	"math/rand/v2"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/chain"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

const hostCount = 8

// onTree spreads the ranks over links without latency, which the bound leaves out. At 8 Gb/s a byte takes a nanosecond.
func onTree(t *testing.T, s schedule.Schedule, perHost int) sim.Config {
	tree, err := fattree.New(fattree.Shape{Down: []int{hostCount}, Up: []int{1}}, topology.LinkSpec{Rate: 8 * units.Gbps})
	if err != nil {
		t.Fatal(err)
	}
	hosts := make([]topology.HostID, s.Ranks)
	for rank := range hosts {
		hosts[rank] = topology.HostID(rank / perHost % hostCount)
	}
	return sim.Config{Fabric: tree.Fabric, Router: routing.DModK(tree, topology.NewHealth(tree.Fabric)), Job: sim.Job{Schedule: s, Hosts: hosts}}
}

func timeOf(t *testing.T, c sim.Config) units.Time {
	t.Helper()
	result, err := sim.Run(t.Context(), c)
	if err != nil {
		t.Fatal(err)
	}
	return result.Time
}

// drawHardware leaves each cost out half the time, so that no cost which the bound ignores hides a mistake in another.
func drawHardware(random *rand.Rand) (spec hardware.Spec) {
	time := func() units.Time { return units.Time(random.IntN(2)*random.IntN(2000)) * units.Nanosecond }
	rate := func() units.Rate { return units.Rate(random.IntN(2)*random.IntN(40)) * units.Gbps }
	size := func() units.Bytes { return units.Bytes(random.IntN(2) << random.IntN(16)) }
	spec.NIC.Latency = time()
	spec.NIC.Concurrency = random.IntN(3)
	spec.Host = hardware.Host{
		SendOverhead: time(), RecvOverhead: time(), EagerLimit: 4 * size(), Handshakes: random.IntN(3), MemoryRate: rate(),
		Protocol: hardware.Protocol{
			InlineLimit: size(), FetchLatency: time(), FetchRate: rate(), EagerRate: rate(), Fragment: size(),
			ZeroCopyLimit: size(), NonblockingEagerLimit: size(), Registration: time(), Acknowledged: random.IntN(2) == 0,
		},
		Memory:       hardware.Memory{CopyRate: rate(), ReduceRate: rate(), Cache: size(), CacheRate: rate()},
		SharedMemory: hardware.SharedMemory{Latency: time(), Rate: rate()},
	}
	return spec
}

func TestNoRunBeatsItsBound(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	runs, tight := 0, 0
	for range 40 {
		for _, algorithm := range collective.Algorithms() {
			size := units.Bytes(4 << random.IntN(14))
			job := algos.Job{Operation: algorithm.Operation, Ranks: 2 + random.IntN(11), Size: size, Element: 4, Segment: size >> random.IntN(4), OpenMPI: 4}
			job.Root = schedule.Rank(random.IntN(2) * random.IntN(job.Ranks))
			s, err := algorithm.Schedule(&job)
			if err != nil { // It needs two ranks, or a later library.
				continue
			}
			c := onTree(t, s, 1<<random.IntN(5))
			c.Hardware = drawHardware(random)
			bound, time := chain.Bound(&c), timeOf(t, c)
			if bound > time {
				t.Fatalf("%s takes %v, under its bound of %v\n%+v\n%+v", algorithm.Name, time, bound, job, c.Hardware)
			}
			runs++
			if 10*bound > 9*time {
				tight++
			}
		}
	}
	if tight < runs/10 {
		t.Errorf("only %d of %d bounds are within a tenth", tight, runs)
	}
}

// A token of 100 bytes goes round 8 hosts 5 times. Each hop costs 100 ns on the wire, and 30 and 20 at its ends.
func TestARelayIsBoundedByAllItsHops(t *testing.T) {
	token := schedule.Untracked.First(100)
	c := onTree(t, schedule.New(hostCount, schedule.Rounds("relay", 5, func(s *schedule.Step, rank schedule.Rank, _ int) {
		if rank == 0 {
			s.Send(1, token)
		}
		s.Recv((rank+hostCount-1)%hostCount, token)
		s.Wait()
		if rank != 0 {
			s.Send((rank+1)%hostCount, token)
		}
	})), 1)
	c.Hardware.Host.SendOverhead = 30 * units.Nanosecond
	c.Hardware.Host.RecvOverhead = 20 * units.Nanosecond
	const whole = 5 * hostCount * 150 * units.Nanosecond
	if bound, time := chain.Bound(&c), timeOf(t, c); time != whole || bound != whole*99/100 {
		t.Errorf("the bound is %v and the time %v; want 1%% under %v, and that", bound, time, whole)
	}
	c.Deadline = whole / 2
	if bound := chain.Bound(&c); bound <= c.Deadline || bound > whole*6/10 {
		t.Errorf("with a deadline of %v it stops at %v", c.Deadline, bound)
	}
}
