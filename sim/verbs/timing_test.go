package verbs

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/inmemory"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/affinity"
	"github.com/fabricsim/fabricsim/topology/units"
)

func wantTimes(t *testing.T, name string, result Result, want time.Duration) {
	t.Helper()
	if slowest := slices.Max(result.Times); slices.Min(result.Times) < want*95/100 || slowest > want*105/100 {
		t.Errorf("%s took %v; want %v", name, result.Times, want)
	}
}

// The hosts' clocks are up to an hour apart, and each drifts.
func TestARunTakesOnlyItsOwnTrips(t *testing.T) {
	j := newJob(t, 8, 0)
	for _, test := range []struct {
		operation, algorithm string
		ranks                int
		trips                time.Duration
	}{
		{"bcast", "binomial", 2, 1}, {"bcast", "binomial", 8, 3}, {"bcast", "pipeline", 7, 6},
		{"gather", "basic_linear", 8, 1}, {"barrier", "bruck", 5, 3}, {"pingpong", "direct", 2, 2},
	} {
		for _, loss := range []float64{0, 0.002} { // A start that waits for a lost datagram has drifted, and is discarded.
			config, c := virtual(), caseOf(t, test.operation, test.algorithm, test.ranks, 8)
			config.Loss, c.Timed = loss, 8
			result := mustReplay(t, j, inmemory.New(config), c)
			wantTimes(t, test.operation+" "+test.algorithm, result, test.trips*latency)
			if result.LateRuns > 0 || loss == 0 && (len(result.Times) != 8 || result.Discarded > 0) || loss == 0 && result.Uncertainty > test.trips*latency/20 {
				t.Errorf("with a loss of %v, %s gave %+v", loss, test.operation, result.Timing)
			}
		}
	}
}

func TestLateRunsAreDiscarded(t *testing.T) {
	j, c := newJob(t, 2, 0), caseOf(t, "bcast", "binomial", 2, 8)
	c.Timed = 10
	network := inmemory.New(virtual())
	network.Inject(inmemory.Faults{Absences: []time.Duration{0, 0, 0, 0, 0, 3 * latency}}) // Once in three runs.
	result := mustReplay(t, j, network, c)
	wantTimes(t, "a bcast", result, latency)
	if len(result.Times) != 10 || result.Discarded < 3 || result.LateRuns != 0 {
		t.Errorf("with some late starts the timing is %+v", result.Timing)
	}

	network.Inject(inmemory.Faults{Absences: []time.Duration{3 * latency}})
	result = mustReplay(t, j, network, c)
	if result.LateRuns != 10 || result.Discarded != 10*extraBatches || result.Uncertainty < 3*latency*99/100 {
		t.Errorf("with only late starts the timing is %+v", result.Timing)
	}
}

func TestMedianErrorIsThatOfTheSignTest(t *testing.T) {
	// From the binomial distribution: the 95% interval runs from the 6th to the 15th of 20, and from the 40th to the 61st of 100.
	for count, want := range map[int]time.Duration{1: 0, 5: 4, 20: 15 - 6, 100: 61 - 40} {
		var samples []time.Duration
		for i := range count {
			samples = append(samples, time.Duration(2*i))
		}
		if got := medianError(samples); got != want {
			t.Errorf("of %d samples that are 2 apart it is %d; want %d", count, got, want)
		}
	}
}

func TestMulticastWaitsToBeRouted(t *testing.T) {
	config, c := virtual(), multicastCase(5, 100)
	config.RoutingDelay, c.Timed = time.Second, 3
	result := mustReplay(t, newJob(t, 5, 0), inmemory.New(config), c)
	wantTimes(t, "a multicast", result, latency)
	if result.Repaired != 0 || result.Unreached != "" || result.Handshakes {
		t.Errorf("the result is %+v", result)
	}
}

func TestMulticastThatIsNeverRoutedIsRepaired(t *testing.T) {
	config, c := virtual(), multicastCase(3, 100)
	config.RoutingDelay, c.Timed = 1000*time.Hour, 2
	result := mustReplay(t, newJob(t, 3, 0), inmemory.New(config), c)
	if result.Multicast != 0 || result.RepairedRuns != 2 || result.Unreached != "no multicast from rank 0 reached rank 1 within 5s" {
		t.Errorf("the result is %+v", result)
	}
}

func TestAGroupSuitsItsWeakestMember(t *testing.T) {
	config := virtual()
	config.Rate = 100 * units.Gbps
	weaken := func(slow, narrow int) func(*Process) {
		return func(p *Process) {
			if p.Team.Rank == slow {
				p.Rails[0].Rate /= 4
			}
			if p.Team.Rank == narrow {
				p.Rails[0].MTU /= 2
			}
		}
	}
	j, c := newJob(t, 4, 0), multicastCase(4, 1000)
	for _, weak := range [][2]int{{2, -1}, {-1, 3}, {1, 1}} {
		if result, err := j.replay(inmemory.New(config), c, weaken(weak[0], weak[1])); err != nil || result.Fault != "" || result.Repaired != 0 {
			t.Errorf("with the weak ranks %v: %v, %+v", weak, err, result)
		}
	}
	if _, err := j.replay(inmemory.New(config), c, weaken(1, 2)); err == nil || !strings.Contains(err.Error(), "no multicast group suits both") {
		t.Errorf("the error is %v", err)
	}
}

func TestRanksArePinnedUnlessTheLauncherHas(t *testing.T) {
	all := affinity.Parse("0-3")
	type seen struct {
		cpus         string
		by           Pinner
		crowded, far bool
	}
	for name, test := range map[string]struct {
		bound []string
		pins  bool
		want  []seen
	}{
		"free":         {[]string{"0-3", "0-3"}, true, []seen{{"1", ByReplay, false, false}, {"0", ByReplay, false, false}}},
		"not asked":    {[]string{"0-3", "0-3"}, false, []seen{{"0-3", "", false, false}, {"0-3", "", false, false}}},
		"bound":        {[]string{"0-1", "2-3"}, true, []seen{{"0-1", ByLauncher, false, false}, {"2-3", ByLauncher, false, true}}},
		"bound to one": {[]string{"0", "0"}, true, []seen{{"0", ByLauncher, true, false}, {"0", ByLauncher, true, false}}},
		"too many":     {slices.Repeat([]string{"0-3"}, 5), true, slices.Repeat([]seen{{"0-3", "", true, false}}, 5)},
	} {
		var applicants []applicant
		for _, bound := range test.bound {
			applicants = append(applicants, applicant{Station{Ports: []device.Port{{NearCPUs: "0-1"}}}, affinity.Host{Allowed: all, Bound: affinity.Parse(bound)}, test.pins})
		}
		for rank, s := range place(applicants) {
			if got := (seen{s.CPUs, s.PinnedBy, s.Crowded, s.Far}); got != test.want[rank] {
				t.Errorf("%s: rank %d has %+v; want %+v", name, rank, got, test.want[rank])
			}
		}
	}
}
