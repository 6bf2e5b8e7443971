package scenarios_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
)

func oneSwitch(hosts int, job string) string {
	return fmt.Sprintf("fabric: {tree: {down: [%d], up: [1]}}\njob: {%s}", hosts, job)
}

const twoLeaves = `
fabric: {tree: {down: [4, 2], up: [1, 4]}}
job:
  operation: flows
  flows: [{from: 0, to: 4, size: 125MB}, {from: 1, to: 5, size: 125MB}, {from: 2, to: 6, size: 125MB}, {from: 3, to: 7, size: 125MB}]`

func TestTimesThatFollowFromTheRate(t *testing.T) {
	ring, gigabyte := oneSwitch(4, "operation: allreduce, algorithm: ring, size: 100MB"), oneSwitch(2, "operation: pingpong, size: 1GB")
	for _, c := range []struct {
		name, text string
		settings   []string
		seconds    float64
		messages   int64
	}{
		// A ring takes 2(P-1) steps of size/P, and 100 Gb/s moves 12.5 MB in a millisecond.
		{"ring", ring, nil, 12e-3, 24},
		{"ring at half the rate", ring, []string{"fabric.link.rate=50Gb/s"}, 24e-3, 24},
		{"long ring", oneSwitch(1024, "operation: allreduce, algorithm: ring, size: 1.024GB"), nil, 163.68e-3, 2095104},
		{"bits", gigabyte, nil, 80e-3, 2},
		{"bytes", gigabyte, []string{"fabric.link.rate=100GB/s"}, 10e-3, 2},
		{"huge", gigabyte, []string{"job.size=12935233536"}, 1.03481868288, 2},
		{"four uplinks", twoLeaves, nil, 10e-3, 4},
		{"one uplink", twoLeaves, []string{"fabric.tree.up=[1, 1]"}, 40e-3, 4},
		{"slow uplinks", twoLeaves, []string{"fabric.level_rates=[400Gb/s, 100Gb/s]"}, 10e-3, 4},
		// Two ranks fold in, four swap twice, and two get the sum.
		{"six ranks", oneSwitch(6, "operation: allreduce, algorithm: recursive_doubling, size: 12.5MB"), nil, 4e-3, 12},
		{"stream", oneSwitch(2, "operation: stream, size: 12.5MB"), nil, 64e-3, 64},
		{"incast", oneSwitch(7, "operation: incast, size: 12.5MB, root: 3"), nil, 6e-3, 6},
		{"permutation", oneSwitch(7, "operation: permutation, size: 12.5MB"), nil, 1e-3, 7},
		{"shift", twoLeaves, []string{"fabric.tree.up=[1, 1]", "job={operation: shift, offset: -2, size: 12.5MB}"}, 2e-3, 8},
		{"barrier", oneSwitch(5, "operation: barrier, algorithm: bruck"), []string{"fabric.link.latency=1us"}, 3 * 2e-6, 15},
		{"in switches", oneSwitch(8, "operation: allreduce, algorithm: in_network, size: 100MB"), nil, 8e-3, 8},
		{"round the switch", oneSwitch(8, "operation: allreduce, algorithm: ring, size: 100MB"), nil, 14e-3, 112},
	} {
		r := run(t, c.text, c.settings...)
		near(t, c.name, r.Time, c.seconds, exactly)
		if r.Messages != c.messages || r.LowerBound > r.Time {
			t.Errorf("%s: %+v", c.name, r)
		}
	}
}

func TestNoLinkOfAnInSwitchAllreduceIsAboveItsRate(t *testing.T) {
	if r := run(t, oneSwitch(8, "operation: allreduce, algorithm: in_network, size: 100MB")); r.Busiest.Bytes != 100e6 {
		t.Errorf("%s carries %v in 8 ms", r.Busiest.Link, r.Busiest.Bytes)
	}
}

func TestAgreementWithSimGrid(t *testing.T) {
	// SimGrid 3.32's pure model, in microseconds.
	for _, c := range []struct {
		down, up, operation, algorithm, size string
		want                                 float64
	}{
		{"4,4,8", "1,4,4", "allreduce", "ring", "1MiB", 1690.7866},
		{"4,4,8", "1,4,4", "allreduce", "recursive_doubling", "1MiB", 617.2115},
		{"4,4,8", "1,4,4", "allreduce", "rabenseifner", "1MiB", 226.4794},
		{"4,4,8", "1,2,2", "allreduce", "recursive_doubling", "1MiB", 1539.9725},
		{"4,4,8", "1,2,2", "allreduce", "rabenseifner", "1MiB", 285.4899},
		{"4,4,8", "1,2,2", "alltoall", "mpich_pairwise", "64KiB", 3216.9760},
		{"8,8,16", "1,8,8", "allreduce", "ring", "1MiB", 12446.2272},
		{"8,8,16", "1,8,8", "bcast", "mpich_binomial", "1MiB", 880.8736},
		{"8,8,16", "1,8,8", "alltoall", "mpich_pairwise", "4KiB", 6334.5261},
		{"16,16,16", "1,16,16", "allreduce", "rabenseifner", "1MiB", 263.7619},
		{"8,8,4", "1,4,4", "alltoall", "linear", "64KiB", 4033.5149},
	} {
		r := run(t, fmt.Sprintf("fabric: {tree: {down: [%s], up: [%s]}, link: {latency: 1us}}\njob: {operation: %s, algorithm: %s, size: %s}", c.down, c.up, c.operation, c.algorithm, c.size))
		near(t, fmt.Sprint(c), 1e6*r.Time, c.want, 0.001)
	}
}

func TestHashedRoutingCollidesAsBallsInBins(t *testing.T) {
	// The fullest of 4 bins that get 4 balls holds 2.125 on average.
	summary := scenarios.SummariseRuns(results(t, parse(t, twoLeaves, "fabric.routing=hash", "trials=4000")))[0]
	near(t, "the mean", summary.Time.Value, 21.25e-3, 0.02)
}

func TestAResultSaysWhy(t *testing.T) {
	r := run(t, twoLeaves, "fabric.tree.up=[1, 1]", "fabric.link.latency=1us")
	if r.Bottleneck != "s1.0 -> s2.0" || r.Parts != (scenarios.Parts{Latency: 4e-6, Transfer: 10e-3, Contention: 30e-3}) || r.LowerBound != 40e-3 {
		t.Errorf("got %+v", r)
	}
	r = run(t, oneSwitch(4, "operation: allreduce, algorithm: ring, size: 100MB"))
	near(t, "the algorithm bandwidth", r.AlgorithmBandwidth, 100e6/12e-3, exactly)
	near(t, "the bus bandwidth", r.BusBandwidth, 12.5e9, exactly)
	r = run(t, oneSwitch(4, "operation: allreduce, size: 8"), "fabric.link.latency=1us")
	if r.Bottleneck != "latency" {
		t.Errorf("the bottleneck of 8 bytes is %s", r.Bottleneck)
	}
	r = run(t, oneSwitch(128, "operation: bcast, algorithm: scatter_allgather, size: 508"))
	if r.Ran != "basic_linear" || r.Why == "" {
		t.Errorf("127 elements on 128 ranks ran %q: %q", r.Ran, r.Why)
	}
}

func TestPlacements(t *testing.T) {
	for placement, want := range map[string]string{
		"ranks: 3":                          "[0 1 3]",
		`hosts: "7,2-4", ranks_per_host: 2`: "[7 7 3 3 4 4]",
		"ranks: 5, ranks_per_host: 2, placement: cyclic": "[0 1 3 0 1]",
		"hosts: [h6, 1]": "[6 1]",
	} {
		built, err := scenarios.Schedules(t.Context(), parse(t, oneSwitch(8, "operation: barrier, "+placement), "failures={hosts: 2}"), scenarios.Options{})
		if err != nil || fmt.Sprint(built.Results[0].Job.Hosts) != want {
			t.Errorf("%s: %+v, %v; want %s", placement, built, err, want)
		}
	}
}

const chancy = `
fabric: {preset: edr, tree: {down: [4, 4, 2], up: [1, 2, 2]}, routing: hash}
job: {operation: [allreduce, permutation], algorithm: [ring, rabenseifner], size: 1KiB..64KiB, placement: random, ranks: 21}
failures: [{random_hosts: 10%}, {random_links: 2}]
trials: 4
sweep: [{key: fabric.link.rate, values: [QDR, EDR]}]`

func TestWorkersChangeNothing(t *testing.T) {
	var outputs []string
	for _, workers := range []int{1, 16} {
		answer, err := scenarios.Run(t.Context(), parse(t, chancy), scenarios.Options{Workers: workers})
		text, _ := json.Marshal(answer)
		outputs = append(outputs, string(text))
		if err != nil || len(answer.Results) != 2*4*3*7 {
			t.Fatalf("%d results, %v", len(answer.Results), err)
		}
	}
	if outputs[0] != outputs[1] {
		t.Error("1 and 16 workers give different bytes")
	}
}

func TestRivalsFaceTheSameTrials(t *testing.T) {
	all, drawn := results(t, parse(t, chancy)), map[string]int{}
	for _, r := range all {
		drawn[fmt.Sprint(r.Trial)]++
	}
	if len(drawn) != 4 {
		t.Errorf("4 trials drew %d sets of failures", len(drawn))
	}
	alone, err := scenarios.Run(t.Context(), parse(t, chancy), scenarios.Options{Trial: new(2)})
	want := slices.DeleteFunc(all, func(r scenarios.Result) bool { return r.Number != 2 })
	if err != nil || !slices.EqualFunc(alone.Results, want, func(a, b scenarios.Result) bool { return a.Time == b.Time }) {
		t.Errorf("trial 2 differs when it runs alone: %v", err)
	}
}

func TestAnInterruptionKeepsFinishedCases(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	// The second case would take minutes.
	document := parse(t, oneSwitch(65536, "operation: allreduce, algorithm: ring, ranks: [4, 65536]"))
	answer, err := scenarios.Run(ctx, document, scenarios.Options{Workers: 2, Progress: func(more, _ int) {
		if more > 0 {
			cancel()
		}
	}})
	if !errors.Is(err, context.Canceled) || !answer.Incomplete || len(answer.Results) != 1 {
		t.Errorf("got %+v, %v", answer, err)
	}
}

func TestFailuresBeforeTheRun(t *testing.T) {
	const text = "fabric: {tree: {down: [4, 4], up: [1, 2]}}\njob: {operation: shift, offset: 4, size: 12.5MB}"
	for failure, want := range map[string]struct {
		ranks       int
		unreachable string
		seconds     float64
	}{
		"{hosts: 12-15}":       {12, "", 2e-3},
		"{subtree: s1.3}":      {12, "", 2e-3},
		"{random_subtrees: 1}": {12, "", 2e-3},
		"{switch: s1.1}":       {12, "4-7", 2e-3},
		"{switch: s2.0}":       {16, "", 4e-3},
		"{link: s1.0-s2.1}":    {16, "", 4e-3},
		"[{link: [s1.0, s2.0]}, {link: [s2.1, s1.0]}]": {12, "0-3", 2e-3},
	} {
		r := run(t, text, "failures="+failure)
		near(t, failure, r.Time, want.seconds, exactly)
		if r.Ranks != want.ranks || r.Unreachable != want.unreachable {
			t.Errorf("%s: %d ranks, and %q unreachable", failure, r.Ranks, r.Unreachable)
		}
	}
	if r := run(t, text, "failures={random_hosts: 1}", "job.ranks=16"); r.Status != scenarios.Failed || !strings.Contains(r.Reason, "15 of 16") {
		t.Errorf("a job with no room: %+v", r)
	}
}

func TestEveryPresetRunsEveryAlgorithm(t *testing.T) {
	for _, preset := range builtin.Presets.Names() {
		text := oneSwitch(3, "operation: [barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall], algorithm: all, ranks_per_host: 2, size: 300KiB")
		for _, r := range results(t, parse(t, text, "fabric.preset="+preset, "sweep={key: job.buffers, values: [host, gpu]}")) {
			if p := r.Parts; r.Status != scenarios.OK || r.LowerBound > r.Time || min(p.Latency, p.Transfer, p.Contention, p.Host) < 0 {
				t.Errorf("%s: %+v", preset, r)
			} else {
				near(t, preset+" "+r.Operation+" "+r.Algorithm+": the sum of the parts", p.Latency+p.Transfer+p.Contention+p.Host, float64(r.Time), 1e-6)
			}
		}
	}
}

// A researcher adds an algorithm from their own module, and runs it through the same scenarios.
func ExampleCatalog() {
	catalog := scenarios.StandardCatalog()
	catalog.Algorithms = append(catalog.Algorithms, algos.Algorithm{
		Operation: algos.Bcast, Name: "relay",
		Build: algos.Always(func(job *algos.Job) schedule.Schedule {
			vector := schedule.Output.First(job.Size)
			return schedule.New(job.Ranks, schedule.Once("relay", func(s *schedule.Step, rank schedule.Rank) {
				if rank != job.Root {
					s.Recv(job.Around(rank, -1), vector)
					s.Wait()
				}
				if next := job.Around(rank, 1); next != job.Root {
					s.Send(next, vector)
				}
			}))
		}),
	})
	document, _ := scenarios.Parse("example", `
fabric: {tree: {down: [8], up: [1]}}
job: {operation: bcast, algorithm: [relay, mpich_binomial], size: 12.5MB}`)
	answer, _ := scenarios.Run(context.Background(), document, scenarios.Options{Catalog: catalog})
	for _, result := range answer.Results {
		fmt.Println(result.Algorithm, result.Time)
	}
	// Output:
	// relay 7ms
	// mpich_binomial 3ms
}
