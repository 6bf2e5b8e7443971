package calibrate_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
)

// A hop takes 1 us, and nothing else takes any time.
const hops = "fabric: {tree: {down: [8], up: [1]}, link: {rate: 1000000Gb/s, latency: 500ns}}"

func hasNote(notes []string, text string) bool {
	return slices.ContainsFunc(notes, func(note string) bool { return strings.Contains(note, text) })
}

func TestABenchmarksBarrierIsInItsTime(t *testing.T) {
	const (
		table = "operation,algorithm,ranks,size_bytes,time_us\n%s,binomial,8,8,1"
		imb   = "# Benchmarking Bcast\n# #processes = 8\n#bytes #repetitions t_min[usec] t_max[usec]\n8 9 1 1"
		eager = "fabric.host.eager_limit=1KiB"
		job   = "job={algorithm: binomial, ranks_per_host: 1}"
	)
	// Rank 7 ends a bcast last, and so leaves the barrier first. Word of that takes three hops to the
	// root, and the data three back. In a reduce, the root and rank 7 change places.
	for _, c := range []struct {
		log      string
		settings []string
		hops     float64
	}{
		{fmt.Sprintf(table, "bcast"), []string{eager}, 3},
		{fmt.Sprintf(table, "bcast"), []string{eager, "job.barrier=true"}, 6},
		{fmt.Sprintf(table, "reduce"), []string{eager, "job.barrier=true"}, 6},
		{imb, []string{eager, job}, 6},
		{imb, []string{eager, job, "job.barrier=false"}, 3},
	} {
		got := 1e6 * float64(validate(t, scenario(t, hops, c.settings...), parsed(t, c.log)).Results[0].Simulated)
		if math.Abs(got-c.hops) > 1e-3 {
			t.Errorf("with %v, %q takes %v hops; want %v", c.settings, c.log, got, c.hops)
		}
	}
}

func TestAFitFindsOutWhetherATableHadABarrier(t *testing.T) {
	for treeHops, want := range map[int]bool{3: false, 6: true} {
		table := "operation,algorithm,ranks,size_bytes,time_us\n"
		for size := 4; size <= 32; size *= 2 {
			table += fmt.Sprintf("pingpong,,2,%d,1\nbcast,binomial,8,%[1]d,%d\nreduce,binomial,8,%[1]d,%[2]d\n", size, treeHops)
		}
		c := fit(t, scenario(t, hops, "fabric.host.eager_limit=1KiB"), parsed(t, table))
		if found := c.Fitted.Get("job.barrier") != nil; found != want || hasNote(c.Notes, "job.barrier") != want || c.P90 > 0.02 {
			t.Errorf("with trees of %d hops it finds a barrier: %v, with the errors %+v and the notes %q", treeHops, found, c.Errors, c.Notes)
		}
	}
}

func TestAFitNeverRaisesALinkAboveItsLineRate(t *testing.T) {
	log := simulated(t, scenario(t, "fabric: {tree: {down: [2], up: [1]}, link: {rate: 127Gb/s}}\njob: {operation: pingpong, size: 64KiB..64MiB}"))
	for setting, want := range map[string]string{"fabric.link.rate=100Gb/s": "100Gb/s", "fabric.preset=edr": "100Gb/s", "fabric.link.rate=200Gb/s": "127Gb/s", "fabric.preset=ideal": "127Gb/s"} {
		c := fit(t, scenario(t, "fabric: {tree: {down: [2], up: [1]}}", setting), log)
		rate := c.Costs[slices.IndexFunc(c.Costs, func(c calibrate.Cost) bool { return c.Key == "fabric.link.rate" })]
		if !strings.HasPrefix(rate.Value, want[:2]) || hasNote(c.Notes, "never raises") != (want == "100Gb/s") || want == "100Gb/s" && rate.Value != want {
			t.Errorf("with %s the rate is %s, and the notes are %q; want %s", setting, rate.Value, c.Notes, want)
		}
	}
}

func TestRanksLieOnTheHostsThatAFileLists(t *testing.T) {
	const table = "operation,ranks,size_bytes,time_us,host_list\npingpong,2,0,1,\"0,1\"\npingpong,2,0,1,\"0,%d\""
	twoLeaves := scenario(t, hops, "fabric.tree={down: [4, 2], up: [1, 1]}")
	if r := validate(t, twoLeaves, parsed(t, fmt.Sprintf(table, 4))).Results; math.Abs(r[0].Error) > 1e-6 || math.Abs(r[1].Error-1) > 1e-6 {
		t.Errorf("on one leaf and on two they take %v and %v; want 1 us and 2", r[0].Simulated, r[1].Simulated)
	}
	if _, err := calibrate.Validate(t.Context(), twoLeaves, parsed(t, fmt.Sprintf(table, 8)), scenarios.Options{}); err == nil || !strings.Contains(err.Error(), "line 3: host_list: there is no host 8") {
		t.Errorf("the error is %v", err)
	}
}

func TestOnlySoundReplaysCountAndByTheirOwnProtocol(t *testing.T) {
	const csv = "operation,ranks,size_bytes,time_s,verified,runs,late_runs,repaired_runs,repaired_bytes,multicast_handshakes,eager_limit_bytes,host_list\n"
	var rows, results []string
	for _, flaws := range [][4]string{{"0", "0", "9", "false"}, {"1", "0", "0", "false"}, {"0", "1", "9", "false"}, {"0", "0", "0", "true"}} {
		rows = append(rows, "pingpong,2,1000,1e-6,true,5,"+strings.Join(flaws[:], ",")+",1000,real[1-2]")
		results = append(results, fmt.Sprintf(`{"operation": "pingpong", "ranks": 2, "size_bytes": 1000, "time_s": 1e-6, "runs": 5, "host_list": "real[1-2]",
			"late_runs": %s, "repaired_runs": %s, "repaired_bytes": %s, "multicast_handshakes": %s, "eager_limit_bytes": 1000}`, flaws[0], flaws[1], flaws[2], flaws[3]))
	}
	for _, text := range []string{csv + strings.Join(rows, "\n"), `{"results": [` + strings.Join(results, ",") + "]}"} {
		v := validate(t, scenario(t, hops, "fabric.host={eager_limit: 1MiB, registration: 1ms}"), parsed(t, text))
		// A rendezvous is three hops.
		if v.Points != 1 || math.Abs(v.Bias-2) > 1e-3 || !hasNote(v.Notes, "needed repair") || !hasNote(v.Notes, "started late") || !hasNote(v.Notes, "handshakes") {
			t.Errorf("the errors are %+v, and the notes %q", v.Errors, v.Notes)
		}
	}
	const earlier = `{"operation": "pingpong", "ranks": 2, "size_bytes": 8, "time_s": 1e-6, "runs": 5, "repaired_bytes": %d}`
	v := validate(t, scenario(t, hops), parsed(t, fmt.Sprintf(`{"results": [`+earlier+","+earlier+"]}", 0, 9)))
	if v.Points != 1 || !hasNote(v.Notes, "an earlier release") {
		t.Errorf("of an earlier release's results %d count, and the notes are %q", v.Points, v.Notes)
	}
}

func TestAFitReachesAMachineFarFromItsPreset(t *testing.T) {
	const text = "fabric: {preset: edr, tree: {down: [2], up: [1]}}\njob: {operation: [pingpong, allreduce], size: [8, 1KiB, 64KiB, 2MiB]}"
	c := fit(t, scenario(t, text), simulated(t, scenario(t, text, "fabric.link.rate=300Mb/s", "fabric.nic.latency=1ms")))
	if c.P90 > 0.05 {
		t.Errorf("the errors are %+v, with %+v", c.Errors, c.Costs)
	}
}
