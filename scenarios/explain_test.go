package scenarios_test

import (
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
)

// The root of a user's own broadcast sends to its three peers at once, through one link of 1 ns a byte.
// The textbook pays the 2 us of latency three times, and the simulation once.
func TestAUsersOwnAlgorithmIsExplained(t *testing.T) {
	catalog := scenarios.StandardCatalog()
	catalog.Algorithms = append(catalog.Algorithms, algos.Algorithm{Operation: algos.Bcast, Name: "star", Build: algos.Always(func(j *algos.Job) schedule.Schedule {
		return schedule.New(j.Ranks, schedule.Once("star", func(s *schedule.Step, rank schedule.Rank) {
			for peer := schedule.Rank(1); rank == 0 && int(peer) < j.Ranks; peer++ {
				s.Send(peer, schedule.Output.First(j.Size))
			}
			if rank > 0 {
				s.Recv(0, schedule.Output.First(j.Size))
			}
		}))
	})})
	document := parse(t, "{fabric: {tree: {down: [4], up: [1]}, link: {rate: 8Gb/s, latency: 1us}}, job: {operation: bcast, algorithm: star, size: 10kB}}")
	answer, err := scenarios.Explain(t.Context(), document, scenarios.Options{Catalog: catalog})
	if err != nil {
		t.Fatal(err)
	}
	e := answer.Results[0]
	near(t, "the textbook's time", e.Textbook, 36e-6, exactly)
	near(t, "the simulated time", e.Simulated, 32e-6, exactly)
	if latency, bytes := e.Terms[0], e.Terms[1]; !strings.Contains(latency.Why, "rounds overlap") || bytes.Why != "" {
		t.Errorf("the terms are %+v", e.Terms)
	}
}

func TestTheTermsOfEveryLessonAddUp(t *testing.T) {
	for _, a := range scenarios.StandardCatalog().AlgorithmsOf(algos.Allreduce) {
		answer, err := scenarios.Explain(t.Context(), parse(t, "job: {operation: allreduce, ranks: 12, ranks_per_host: 3}", "job.algorithm="+a.Name), scenarios.Options{})
		if err != nil {
			t.Fatal(err)
		}
		var sum scenarios.Seconds
		for _, term := range answer.Results[0].Terms {
			sum += term.Simulated
		}
		e := answer.Results[0]
		near(t, a.Name, sum, float64(e.Simulated), exactly)
		sum = e.Textbook
		for _, cause := range e.Causes {
			sum += cause.Amount
		}
		near(t, a.Name+"'s formula with its causes", sum, float64(e.Simulated), 1e-4)
	}
}

func lessons(t testing.TB, document *scenarios.Document) []scenarios.Explained {
	t.Helper()
	answer, err := scenarios.Explain(t.Context(), document, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results
}

// Each case adds one cost to a fabric on which the formula is exact: 1 ns a byte, and 2 us a message. The ring
// of 4 ranks has 6 rounds of 25 kB.
func TestACauseIsNamedOnlyIfItOccursAndWithItsAmount(t *testing.T) {
	const exact = "{fabric: {tree: {down: [4], up: [1]}, link: {rate: 8Gb/s, latency: 1us}}, job: {operation: allreduce, algorithm: ring, size: 100kB}}"
	for _, c := range []struct {
		settings []string
		cause    string
		amount   float64
	}{
		{nil, "", 0},
		// Two more trips of 2 us in each round.
		{[]string{"fabric.host={eager_limit: 1kB, handshakes: 2}"}, "handshake", 6 * 4e-6},
		{[]string{"fabric.host={eager_limit: 1MB, handshakes: 2}"}, "", 0},
		// 25 packets a message, where alpha has paid for one.
		{[]string{"fabric.link.mtu=1000", "fabric.link.header=50"}, "header", 6 * 24 * 50e-9},
		// The vector is over the limit, but the ring's buffers hold only a block.
		{[]string{"fabric.host.scratch={fault_rate: 1GB/s, map_limit: 60kB}"}, "", 0},
		// Doubling receives a whole vector into one.
		{[]string{"fabric.host.scratch={fault_rate: 1GB/s, map_limit: 60kB}", "job.algorithm=recursive_doubling"}, "page faults", 0},
	} {
		causes := lessons(t, parse(t, exact, c.settings...))[0].Causes
		switch {
		case c.cause == "" && len(causes) == 0:
		case len(causes) != 1 || c.cause == "" || !strings.Contains(causes[0].What, c.cause):
			t.Errorf("%v: the causes are %+v; want %q", c.settings, causes, c.cause)
		case c.amount > 0:
			near(t, c.cause, causes[0].Amount, c.amount, 1e-6)
		}
	}
}

func TestALessonDescribesTheAlgorithmThatRan(t *testing.T) {
	both := lessons(t, parse(t, "job: {operation: allreduce, algorithm: [ring, recursive_doubling], size: 8}"))
	if ring := both[0]; ring.Ran != "recursive_doubling" || ring.Summary != both[1].Summary || ring.Why == "" {
		t.Errorf("the ring ran as %q because %q, and is described as %q", ring.Ran, ring.Why, ring.Summary)
	}
}

func TestAMulticastLessonHasARoundForEachStep(t *testing.T) {
	job := []string{"job.operation=bcast", "job.algorithm=multicast"}
	for i, e := range lessons(t, builtIn(t, "multicast-example", job...)) {
		if want := []int{3, 2, 2}[i]; len(e.Rounds) != want {
			t.Errorf("%s has %d rounds; want %d", e.Planner, len(e.Rounds), want)
		}
	}
	for _, rule := range []string{"any-root", "broadcast-tree"} {
		const damaged = "{fabric: {tree: {down: [4, 4, 4], up: [1, 2, 2]}}, multicast: {planner: [greedy, backtracking]}, failures: [{random_hosts: 9}], trials: 16}"
		for _, e := range lessons(t, parse(t, damaged, append(job, "multicast.rule="+rule)...)) {
			if len(e.Rounds) != e.Steps {
				t.Errorf("%s under %s, trial %d: %d rounds for %d steps", e.Planner, rule, e.Trial, len(e.Rounds), e.Steps)
			}
		}
	}
}

// With 10 us a message and 1 ns a byte, each of the ring's rounds of 10 kB takes 20 us.
func TestALessonsTransfersHaveTheirSimulatedTimes(t *testing.T) {
	e := lessons(t, parse(t, "{fabric: {tree: {down: [4], up: [1]}, link: {rate: 8Gb/s, latency: 5us}}, job: {operation: allgather, algorithm: ring, size: 10kB}}"))[0]
	if len(e.Flights) != 3 {
		t.Fatalf("the flights are %v", e.Flights)
	}
	for round, flights := range e.Flights {
		for _, f := range flights {
			near(t, "a start", f.Start, float64(round)*20e-6, exactly)
			near(t, "an end", f.End, float64(round+1)*20e-6, exactly)
		}
	}
}

// Fixed routes would put some of these messages on one link, and adaptive ones do not.
func TestOnlyThePacketEngineBlamesPackets(t *testing.T) {
	const text = "{fabric: {tree: {down: [4, 4], up: [1, 4]}}, job: {operation: allreduce, algorithm: recursive_doubling, placement: random}}"
	for _, routing := range []string{"adaptive", "hash"} {
		for _, cause := range lessons(t, parse(t, text, "fabric.routing="+routing))[0].Causes {
			if strings.Contains(cause.What, "packets") {
				t.Errorf("under %s, a cause is %+v", routing, cause)
			}
		}
	}
}

func TestTheDefaultFabricHoldsEveryLesson(t *testing.T) {
	const ring = "job: {operation: allreduce, algorithm: ring}\n"
	for text, hosts := range map[string]int{
		ring: 8,
		// Eight ranks and their servers, on leaves of four.
		"job: {operation: io}":                                                 12,
		"job: {operation: io, io: {hosts: 5}}":                                 16,
		"job: {operation: io, io: {shared: true}}":                             8,
		ring + "sweep: [{key: job.ranks, values: [4, 18]}]":                    20,
		ring + "sweep: [{key: job.operation, values: [allreduce, allgather]}]": 8,
		ring + "taken: {random: 3}":                                            16,
	} {
		if got := lessons(t, parse(t, text))[0].Site.Hosts(); got != hosts {
			t.Errorf("%s: the fabric has %d hosts; want %d", text, got, hosts)
		}
	}
}

// A launch of 5 us is part of alpha, so the formula has it in each of the ring's 6 rounds. The run pays it once.
func TestACostThatAlphaOvercountsSaysSo(t *testing.T) {
	const text = "{fabric: {tree: {down: [4], up: [1]}, gpu: {launch: 5us}}, job: {operation: allreduce, algorithm: ring, size: 100kB, buffers: gpu}}"
	cause := lessons(t, parse(t, text))[0].Causes[0]
	near(t, cause.What, -cause.Amount, 5*5e-6, 1e-6)
	if !strings.Contains(cause.What, "the run pays less often") {
		t.Error(cause.What)
	}
}
