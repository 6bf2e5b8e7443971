package verbs

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/topology/units"
)

func mustReplay(t testing.TB, j job, network *inmemory.Network, c Case) Result {
	t.Helper()
	result, err := j.replay(network, c)
	if err != nil || result.Fault != "" {
		t.Fatalf("error %v, fault %q", err, result.Fault)
	}
	return result
}

func TestAnyAlgorithmLeavesTheRightData(t *testing.T) {
	j := newJob(t, 7, 0)
	rapid.Check(t, func(t *rapid.T) {
		a := algorithms[rapid.IntRange(0, len(algorithms)-1).Draw(t, "algorithm")]
		call := &algos.Job{
			Operation: a.Operation, Ranks: rapid.IntRange(1, len(j)).Draw(t, "ranks"), Size: units.Bytes(rapid.IntRange(0, 3000).Draw(t, "size")),
			Element: 1, Segment: units.Bytes(rapid.SampledFrom([]int{0, 97}).Draw(t, "segment")), Offset: 2, Rails: rapid.IntRange(1, 2).Draw(t, "rails"),
		}
		call.Root = schedule.Rank(rapid.IntRange(0, call.Ranks-1).Draw(t, "root"))
		if call.Ranks%2 == 0 && rapid.Bool().Draw(t, "in two teams") {
			call.Teams = algos.StridedTeams(call.Ranks, call.Ranks/2, 2, call.Root/2)
		}
		s, err := a.Schedule(call)
		if err != nil {
			t.Skip(err)
		}
		c := Case{Call: call, Job: sim.Job{Schedule: s, Iterations: rapid.IntRange(1, 3).Draw(t, "iterations")}, Timed: 2}
		c.Hardware.RailPolicy, c.Hardware.RailWindow = rapid.SampledFrom(hardware.Stripe.Choices()[:5]).Draw(t, "policy"), 300
		c.Hardware.Host.EagerLimit = units.Bytes(rapid.SampledFrom([]int{1, 100, 4000}).Draw(t, "eager"))
		config := small
		config.Seed = rapid.Uint64().Draw(t, "seed")
		config.OwnQueues = rapid.Bool().Draw(t, "own queues")
		if result, err := j.replay(inmemory.New(config), c); err != nil || result.Fault != "" || len(result.Times) == 0 {
			t.Fatalf("%s %s: error %v, result %+v", a.Operation.Name, a.Name, err, result)
		}
	})
}

func TestOnlyRanksThatTalkAreConnected(t *testing.T) {
	j := newJob(t, 7, 0)
	for _, test := range []struct {
		operation, algorithm string
		pairs                int
	}{{"pingpong", "direct", 1}, {"allreduce", "ring", 7}, {"bcast", "binomial", 6}, {"alltoall", "pairwise", 7 * 6 / 2}} {
		network := inmemory.New(small)
		result := mustReplay(t, j, network, caseOf(t, test.operation, test.algorithm, 7, 70))
		if want := 2 * test.pairs; result.QueuePairs != want || network.Usage().Pairs != want {
			t.Errorf("%s reports %d queue pairs and made %d; want %d", test.operation, result.QueuePairs, network.Usage().Pairs, want)
		}
	}
}

func TestRailsAndProtocols(t *testing.T) {
	j := newJob(t, 2, 0)
	// Three runs of a ping-pong are six messages. Only those at or above the eager limit are written.
	for _, test := range []struct {
		size         units.Bytes
		policy       hardware.RailPolicy
		first, total units.Bytes
	}{
		{499, hardware.Stripe, 0, 0},
		{500, hardware.PerRank, 3000, 3000},
		{600, hardware.Stripe, 1800, 3600},     // A window for each rail.
		{9000, hardware.Static, 0, 54000},      // Hosts 0 and 1 share rail 1, in writes of at most 1,000 bytes.
		{800, hardware.RoundRobin, 1600, 4800}, // Each rank takes the second rail, the first, and the second.
	} {
		network, c := inmemory.New(virtual()), caseOf(t, "pingpong", "direct", 2, test.size)
		c.Call.Rails, c.Hardware.RailPolicy, c.Hardware.RailWindow, c.Hardware.Host.EagerLimit = 2, test.policy, 300, 500
		mustReplay(t, j, network, c)
		if got := network.Usage().Written; got[0]+got[1] != test.total || got[0] != test.first {
			t.Errorf("%v by %s wrote %v; want %v, %v of it on the first rail", test.size, test.policy, got[:2], test.total, test.first)
		}
	}
}

func TestMulticastRepairsLoss(t *testing.T) {
	j := newJob(t, 4, 0)
	for _, size := range []units.Bytes{0, 1, 200, 201, 40_000} { // A piece holds 200 bytes.
		for _, loss := range []float64{0, 0.1} {
			config, c := virtual(), multicastCase(4, size)
			config.Loss, c.Timed = loss, 2
			result := mustReplay(t, j, inmemory.New(config), c)
			runs := units.Bytes(2 + len(result.Times) + result.Discarded)
			want := []sim.Traffic{{To: 1, Messages: 1, Bytes: size}, {To: 2, Messages: 1, Bytes: size}, {To: 3, Messages: 1, Bytes: size}}
			if result.Multicast+result.Repaired != 3*runs*size || result.Messages != 1 || !slices.Equal(result.Traffic, want) {
				t.Errorf("%d runs of %v to three sinks gave %+v", runs, size, result)
			}
			if size > 1000 && (result.Multicast == 0 || loss > 0 && result.Repaired == 0) {
				t.Errorf("with a loss of %v, %v came as datagrams and %v as repairs", loss, result.Multicast, result.Repaired)
			}
		}
	}
}

const wildcardGoal = `num_ranks 3
rank 0 {
a: recv 9000b from -1 tag -1
b: recv 9000b from -1 tag -1
c: calc 3000000 cpu 1
d: calc 2000000 cpu 1
e: send 0b to 2 tag 7
e requires a
e requires b
}
rank 1 {
send 8000b to 0 tag 1
}
rank 2 {
a: send 10b to 0 tag 2
b: recv 0b from 0 tag 7
b requires a
}
`

func goalCase(t testing.TB) Case {
	file, err := goal.Parse(wildcardGoal)
	if err != nil {
		t.Fatal(err)
	}
	return Case{Call: &file.Job, Job: sim.Job{Schedule: file.Schedule()}}
}

func TestGoalWithWildcardsAndComputation(t *testing.T) {
	result := mustReplay(t, newJob(t, 3, 0), inmemory.New(small), goalCase(t))
	want := []sim.Traffic{{From: 1, To: 0, Messages: 1, Bytes: 8000}, {From: 2, To: 0, Messages: 1, Bytes: 10}}
	want = slices.Insert(want, 0, sim.Traffic{To: 2, Messages: 1})
	if !slices.Equal(result.Traffic, want) {
		t.Errorf("the traffic is %v; want %v", result.Traffic, want)
	}
	if result.Times[0] < 5*time.Millisecond {
		t.Errorf("3 ms and 2 ms on one processor took %v", result.Times[0])
	}
}

func TestWrongDataIsFound(t *testing.T) {
	j, vector := newJob(t, 2, 0), schedule.Output.First(16)
	corrupting := inmemory.New(small)
	corrupting.Inject(inmemory.Faults{Corrupt: true})
	for _, test := range []struct {
		network *inmemory.Network
		c       Case
		want    string
	}{
		{corrupting, caseOf(t, "bcast", "binomial", 2, 1000), "rank 1 ends wrong: byte 999 of output"},
		{inmemory.New(small), custom(algos.Bcast, 2, 16, func(*schedule.Step, schedule.Rank) {}), "rank 1 ends wrong: byte 0 of output"},
		{inmemory.New(small), custom(algos.Barrier, 2, 0, func(*schedule.Step, schedule.Rank) {}), "rank 0 ends wrong: it finished without having heard from rank 1"},
		{inmemory.New(small), custom(algos.Allreduce, 2, 16, func(s *schedule.Step, _ schedule.Rank) {
			s.Copy(vector, vector.In(schedule.Input))
			s.Reduce(vector, vector.In(schedule.Input))
		}), "rank 0 ends wrong"},
	} {
		if result, err := j.replay(test.network, test.c); err != nil || !strings.HasPrefix(result.Fault, test.want) {
			t.Errorf("error %v, fault %q; want %q", err, result.Fault, test.want)
		}
	}
}

func TestFailuresEndAllRanksAndAreNamed(t *testing.T) {
	for want, test := range map[string]struct {
		faults inmemory.Faults
		c      Case
	}{
		"the link of memory0:1 is down":                         {inmemory.Faults{Down: true}, caseOf(t, "incast", "direct", 2, 8)},
		"a send to rank 0 over rail 0 (memory0:1) failed":       {inmemory.Faults{Broken: true}, caseOf(t, "incast", "direct", 2, 8)},
		"gets no answer from rank 1 over rail 0":                {inmemory.Faults{Stalled: true}, caseOf(t, "bcast", "binomial", 2, 8)},
		"need 2GiB or more for their buffers":                   {c: caseOf(t, "bcast", "binomial", 2, 2*units.GiB)},
		"waits for a message from rank":                         {c: custom(algos.Barrier, 2, 0, func(s *schedule.Step, rank schedule.Rank) { s.Recv(1-rank, schedule.Span{}) })},
		"the schedule uses output[-1:0], which no buffer holds": {c: custom(algos.Barrier, 2, 0, func(s *schedule.Step, _ schedule.Rank) { s.Send(0, schedule.Output.At(-1, 1)) })},
		"meets a receive of 4": {c: custom(algos.Barrier, 2, 0, func(s *schedule.Step, rank schedule.Rank) {
			s.Send(1-rank, schedule.Input.First(5))
			s.Recv(1-rank, schedule.Output.First(4))
		})},
	} {
		t.Run(want, func(t *testing.T) {
			t.Parallel()
			network := inmemory.New(small)
			network.Inject(test.faults)
			if _, err := newJob(t, 2, 2*time.Second).replay(network, test.c); err == nil || strings.Count(err.Error(), want) != 2 {
				t.Errorf("the errors are %v; want both to say %q", err, want)
			}
		})
	}
}

func TestInSwitchReductionIsRefused(t *testing.T) {
	for size, want := range []error{nil, ErrInSwitchReduction} {
		c := custom(algos.Reduce, 3, 0, func(s *schedule.Step, _ schedule.Rank) {
			s.GroupRecv(0, schedule.Output.First(units.Bytes(size)))
		})
		c.Job.Schedule.Groups = []schedule.Group{{Sources: []schedule.Rank{1, 2}, Sinks: []schedule.Rank{0}}}
		if err := Supports(c.Job.Schedule); !errors.Is(err, want) {
			t.Errorf("combining %d bytes gives %v; want %v", size, err, want)
		}
	}
}

func TestPatternsAddUp(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		ranks, position := rapid.IntRange(1, 300).Draw(t, "ranks"), units.Bytes(rapid.IntRange(0, 99).Draw(t, "position"))
		sum, part := make([]byte, 37), make([]byte, 37)
		team := algos.StridedTeams(2*ranks, ranks, 2, 0)[1].Ranks
		for _, rank := range team {
			patternOf(rank, team).fill(part, position)
			for i := range sum {
				sum[i] ^= part[i]
			}
		}
		if everyone := patternOf(algos.Everyone, team); everyone.firstWrong(sum, position) >= 0 || everyone.firstWrong(sum, position+8) < 0 {
			t.Fatalf("the sum %x is not that of its own position alone", sum)
		}
	})
}
