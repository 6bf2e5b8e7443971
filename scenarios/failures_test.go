package scenarios_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
)

// One gigabyte takes 80 ms, over spine s2.0 if it works.
const acrossSpines = `
fabric: {tree: {down: [2, 2], up: [1, 2]}}
job: {operation: flows, flows: [{from: 0, to: 2, size: 1GB}]}`

func TestTheFabricResponds(t *testing.T) {
	const (
		spineDies = "failures={switch: s2.0, at: 10ms}"
		outage    = "failures={nic: h2, at: 10ms, until: 30ms}"
		railOut   = "failures={nic: h0.1, at: 10ms, until: 30ms}"
	)
	for _, c := range []struct {
		name     string
		ms       float64
		status   scenarios.Status
		settings []string
	}{
		{"instant rerouting", 80, "ok", []string{spineDies}},
		{"slow rerouting", 80 + 1 + 2 + 3, "ok", []string{spineDies, "recovery={detection: 1ms, recompute: 2ms, install: 3ms}"}},
		{"the next retry", 80 + 2*4, "ok", []string{spineDies, "recovery={detection: 6ms, timeout: 4ms, retries: 2}"}},
		{"too few retries", 10 + 2*4, "failed", []string{spineDies, "recovery={detection: 6ms, timeout: 4ms, retries: 1}"}},
		{"an outage", 80 + 20, "ok", []string{outage}},
		{"no path left", 10, "failed", []string{"failures={switch: s1.1, at: 10ms}"}},
		{"flapping", 80 + 9*2, "ok", []string{"failures={link: h0-s1.0, at: 12ms, until: 14ms, every: 10ms}"}},
		{"one lane of four", 80 + 20*0.75, "ok", []string{"failures={link: s1.0-s2.0, rate: 1xEDR, at: 10ms, until: 30ms}"}},
		{"slow from the start", 160, "ok", []string{"failures={switch: s2.0, rate: 50Gb/s}"}},
		{"a frozen receiver", 80 + 5, "ok", []string{"failures={hosts: 2, freeze: true, at: 0, until: 5ms}"}},
		{"a straggler", 2*80 + 10 + 10*0.75, "ok", []string{"failures={hosts: 0, slowdown: 4, at: 0, until: 90ms}", "job.iterations=2", "job.compute=10ms"}},
		{"a death", 10 + 3, "failed", []string{"failures={hosts: 2, at: 10ms}", "recovery.detection=3ms"}},
		{"a finished host's death", 80, "ok", []string{"failures={hosts: 3, at: 10ms}"}},
		{"a delivery at the instant of a failure", 80, "ok", []string{"failures=[{nic: h2, at: 80ms}, {hosts: 0, at: 80ms}]"}},
		// Two rails move 250 MB, one 250 MB, and two the other 500 MB.
		{"failover and back", 10 + 20 + 20, "ok", []string{railOut, "fabric.rails=2"}},
		{"failover of one message", 80 + 3, "ok", []string{"failures={nic: h0.0, at: 10ms}", "fabric.rails=2", "fabric.rail_policy=per_rank", "recovery.failover=3ms"}},
	} {
		for _, engine := range []string{"flow", "packet"} {
			r := run(t, acrossSpines, append(c.settings, "engine="+engine, "fabric.link.mtu=64KiB")...)
			near(t, c.name+" on "+engine, 1000*r.Time, c.ms, 1e-3)
			if r.Status != c.status {
				t.Errorf("%s on %s: %s: %s", c.name, engine, r.Status, r.Reason)
			}
		}
	}
}

func TestInfiniBandSurvivesAnOutageOrALostPath(t *testing.T) {
	for failure, want := range map[string]scenarios.Status{
		"{switch: s2.0, at: 10ms}": "ok", "{nic: h2, at: 10ms, until: 3s}": "ok", "{nic: h2, at: 10ms, until: 1min}": "failed",
	} {
		if r := run(t, acrossSpines, "fabric.preset=edr", "failures="+failure); r.Status != want || r.Time < 1 || r.Time > 9 {
			t.Errorf("%s: %s at %v", failure, r.Status, r.Time)
		}
	}
}

func TestFatesAndTheRootCause(t *testing.T) {
	for _, c := range []struct {
		job, mode string
		want      scenarios.Fates
	}{
		{"operation: bcast, algorithm: binomial", "none", scenarios.Fates{Finished: "0,2,4,6", Died: "1", MissedData: "3,5,7"}},
		{"operation: bcast, algorithm: binomial", "abort", scenarios.Fates{Died: "1", Aborted: "0,2-7"}},
		{"operation: gather, algorithm: basic_linear", "none", scenarios.Fates{Died: "1", MissedData: "0", Waiting: "2-7"}},
		{"operation: allreduce, algorithm: in_network", "none", scenarios.Fates{Died: "1", MissedData: "0,2-7"}},
	} {
		r := run(t, oneSwitch(8, c.job), "failures={hosts: 1, at: 0s}", "recovery.mode="+c.mode)
		if r.Status != scenarios.Failed || r.Fates != c.want || r.Cause != "h1 failed at 0ns" || r.Reason != "rank 1 on h1 died" {
			t.Errorf("%s, %s: %s, %+v", c.job, c.mode, r.Reason, r.Disturbance)
		}
	}
}

func TestTheJobResponds(t *testing.T) {
	// The barrier takes no time, so iteration k ends at k seconds. Host 1 dies 0.5 s into the 51st
	// second, which is noticed at 50.75 s.
	const text = `
fabric: {tree: {down: [5], up: [1]}}
job: {operation: barrier, ranks: 4, iterations: 101, compute: 1s}
failures: [{hosts: 1, at: 50.5s}]
recovery: {detection: 250ms, notify: 2s, respawn: 10s, interval: 20s, restart: 7s}`
	for _, c := range []struct {
		mode          string
		seconds, work float64
		settings      []string
	}{
		{"blank", 50.75 + 2 + 50, (51 + 50*0.75) / 101, nil},
		{"shrink", 50.75 + 2 + 50*4.0/3, 1, nil},
		{"respawn", 50.75 + 2 + 10 + 50, 1, nil},
		{"respawn", 60 + 2 + 10 + 50, 1, []string{"job.ranks=5", "failures.0.until=60s"}},
		{"respawn", 70 + 2 + 10 + 50, 1, []string{"job.ranks=5", "failures=[{hosts: 1, at: 50.5s, until: 60s}, {hosts: 2, at: 55s, until: 70s}]"}},
		// The last checkpoint holds 40 iterations, and ended at 39 s.
		{"checkpoint", 50.75 + 7 + 61, 1, nil},
		{"logging", 50.75 + 7 + 11 + 50, 1, nil},
		// With checkpoints of 6 s the second is being written, from 45 to 51 s, and is lost.
		{"checkpoint", 50.75 + 7 + 81 + 4*6, 1, []string{"recovery.checkpoint=6s"}},
	} {
		r := run(t, text, append(c.settings, "recovery.mode="+c.mode)...)
		near(t, fmt.Sprint(c.mode, c.settings), r.Time, c.seconds, exactly)
		near(t, c.mode+": the goodput", r.Goodput, c.work*100/c.seconds, exactly)
		near(t, c.mode+": the time lost", r.TimeLost, c.seconds-100, exactly)
	}
	if r := run(t, text, "recovery.mode=respawn", "job.ranks=5"); r.Status != scenarios.Failed || !strings.Contains(r.Reason, "no spare") {
		t.Errorf("with no spare: %+v", r)
	}
}

func TestMulticastTreesAreRebuiltOrRepaired(t *testing.T) {
	// 125 MB take 10 ms. A rebuild starts again at 4 + 1 + 2 ms.
	const text = `
fabric: {tree: {down: [4, 4], up: [1, 2]}}
job: {operation: bcast, algorithm: multicast, size: 125MB}
multicast: {rule: table}
failures: [{switch: s2.0, at: 4ms}]
recovery: {detection: 1ms, recompute: 2ms}`
	for _, planner := range []string{"greedy", "backtracking"} {
		for _, c := range []struct {
			ms       float64
			settings []string
		}{
			{7 + 10, nil},
			{10 + 1 + 2, []string{"recovery.multicast=repair"}}, // Every switch of the tree changes.
			{10 + 1, []string{"recovery.multicast=repair", "multicast.rule=any-root"}},
			{10, []string{"failures=[{hosts: 5, at: 4ms}]", "recovery.mode=none"}}, // Datagrams wait for nobody.
			{7 + 10, []string{"failures=[{hosts: 15, at: 4ms}]", "recovery.mode=none", "multicast.rule=any-root"}},
			{10 + 1, []string{"failures=[{hosts: 15, at: 4ms}]", "recovery.mode=none", "multicast.rule=any-root", "recovery.multicast=repair"}},
			{10 + 1 + 2, []string{"recovery.multicast=repair", "job.operation=allreduce", "job.algorithm=in_network"}},
		} {
			r := run(t, text, append(c.settings, "multicast.planner="+planner)...)
			near(t, fmt.Sprint(planner, c.settings), 1000*r.Time, c.ms, exactly)
			if r.Status != scenarios.OK {
				t.Errorf("%v: %s", c.settings, r.Reason)
			}
		}
	}
}

func TestTheChanceOfFinishingFollowsFromTheMTBF(t *testing.T) {
	// 8 hosts, or 2 racks, all last 100 s with probability exp(-100 x 8 / 1000), or exp(-100 x 2 / 1000).
	for failure, parts := range map[string]float64{"{mtbf: 1000s}": 8, "{mtbf: 1000s, of: racks, rack_size: 4}": 2} {
		document := parse(t, oneSwitch(8, "operation: barrier, iterations: 101, compute: 1s"), "failures="+failure, "trials=1500")
		if got, want := scenarios.SummariseRuns(results(t, document))[0].Finishing, math.Exp(-0.1*parts); math.Abs(got.Value-want) > got.High-got.Low {
			t.Errorf("%s: %+v; want %v", failure, got, want)
		}
	}
}

func TestTheBestIntervalAgreesWithYoungAndDaly(t *testing.T) {
	// 64 hosts with an eighth of the built-in's MTBF fail as often as its 512.
	const mtbf, write, restart = 0.25 * 365.25 * 86400 / 64, 300, 300
	summaries := scenarios.SummariseRuns(results(t, builtIn(t, "checkpoint-interval", "job.ranks=64", "fabric.fat_tree.hosts=64", "failures.0.mtbf=0.25y", "trials=100")))
	for i, hours := range []float64{0.6, 1.2, 2.4, 4.8, 9.6} {
		// Daly's expected time for each interval of work.
		slowdown := mtbf * math.Exp(restart/mtbf) * (math.Exp((3600*hours+write)/mtbf) - 1) / (3600 * hours)
		near(t, fmt.Sprint(hours, " h"), summaries[i].Time.Value/(30*86400), slowdown, 0.01)
	}
	best := slices.MinFunc(summaries, func(a, b scenarios.RunSummary) int { return int(a.Time.Value - b.Time.Value) })
	if young := math.Sqrt(2*write*mtbf) / 3600; best.Sweep[0].Text() != fmt.Sprintf("%.1fh", young) {
		t.Errorf("the best is %v; Young's is %.2f h", best.Sweep, young)
	}
}

func TestEveryFailureIsTriedAndRanked(t *testing.T) {
	// Two flows have a spine each. Without any of their four uplinks they share one, and the third leaf's are unused.
	const text = `
fabric: {tree: {down: [2, 3], up: [1, 2]}}
job: {operation: flows, flows: [{from: 0, to: 2, size: 1GB}, {from: 1, to: 3, size: 1GB}]}`
	for each, want := range map[string]string{
		"{each: links}":                           "[fatal fatal fatal fatal 2 2 2 2 1 1 1 1]",
		"{each: switches, at: 40ms}":              "[fatal fatal 1.5 1.5 1]",
		"{each: switches, level: 2, together: 2}": "[fatal fatal]",
	} {
		var got []string
		for _, harm := range scenarios.SummariseRuns(results(t, parse(t, text, "failures="+each)))[0].Harm {
			got = append(got, map[bool]string{true: "fatal", false: fmt.Sprintf("%.4g", harm.MeanSlowdown)}[harm.Fatal == 1])
		}
		if fmt.Sprint(got) != want {
			t.Errorf("%s: %v; want %s", each, got, want)
		}
	}
}

func TestTheFailureBuiltIns(t *testing.T) {
	all := results(t, builtIn(t, "broadcast-failure", "multicast.rule=any-root"))
	if software, rebuilt, repaired := all[0], all[1], all[3]; software.Fates.MissedData != "13,21,29" || rebuilt.Status != scenarios.OK || repaired.Time > 0.7*rebuilt.Time {
		t.Errorf("software: %+v; rebuilt: %v; repaired: %v", software.Fates, rebuilt.Time, repaired.Time)
	}
	for _, s := range scenarios.SummariseRuns(results(t, builtIn(t, "recovery-modes", "trials=10"))) {
		if aborts := s.Sweep[0].Text() == "abort"; aborts != (s.Finishing.Value < 1) {
			t.Errorf("%v finishes %v of its trials", s.Sweep, s.Finishing.Value)
		}
	}
	if r := results(t, builtIn(t, "spine-failure"))[0]; r.Status != scenarios.OK || r.TimeLost < 1.07 {
		t.Errorf("a spine's failure costs %v, less than one timeout", r.TimeLost)
	}
}

func TestRandomScriptsEndAndRepeat(t *testing.T) {
	for seed := range uint64(1000) {
		random := rand.New(rand.NewPCG(seed, 1))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		failure := func() string {
			at := random.IntN(300)
			return pick(
				fmt.Sprintf("{%s: 1, at: %dus%s}", pick("random_hosts", "random_links", "random_switches", "random_subtrees"), at, pick("", fmt.Sprintf(", until: %dus", at+40))),
				fmt.Sprintf("{mtbf: 3ms, of: %s%s}", pick("hosts", "links", "switches", "nics", "racks"), pick("", ", repair: 0", ", repair: 100us")))
		}
		settings := []string{
			fmt.Sprint("seed=", seed), "engine=" + pick("flow", "packet"), "failures=[" + failure() + "," + failure() + "]",
			"fabric={tree: {down: [2, 2, 3], up: [1, 2, 2]}, preset: " + pick("ideal", "edr", "qsnet1") + ", rails: " + pick("1", "2") + "}",
			"job={size: 16KiB, ranks: 9, iterations: 5, compute: 50us, " + pick("operation: allreduce", "operation: bcast, root: 2", "operation: permutation",
				"operation: bcast, algorithm: multicast", "operation: allreduce, algorithm: in_network", "operation: barrier, algorithm: multicast") + "}",
			"background=" + pick("", "{operation: shift, size: 64KiB}"),
			fmt.Sprintf("recovery={mode: %s, multicast: %s, interval: 100us, checkpoint: 10us, restart: 20us, notify: 5us, detection: %s, recompute: 9us, install: 0, failover: 4us, timeout: %s, retries: 3}",
				recovery.Abort.Choices()[random.IntN(7)], pick("rebuild", "repair"), pick("0", "15us"), pick("0", "20us")),
		}
		var outputs [2][]byte
		for i := range outputs {
			answer, err := attempt(t.Context(), "test.yaml", "{}", settings...)
			if err != nil {
				t.Fatalf("%q: %v", settings, err)
			}
			r := answer.Results[0]
			if outputs[i], err = json.Marshal(r); err != nil || (r.Status == scenarios.OK) != (r.Fates.Aborted+r.Fates.MissedData+r.Fates.Waiting+r.Reason == "") {
				t.Fatalf("%q: %v: %s", settings, err, outputs[i])
			}
		}
		if !slices.Equal(outputs[0], outputs[1]) {
			t.Fatalf("%q gives two answers", settings)
		}
	}
}

func TestAPatientJobOutlivesAnyOutageOfTheFabric(t *testing.T) {
	for seed := range uint64(300) {
		random := rand.New(rand.NewPCG(seed, 2))
		pick := func(choices ...string) string { return choices[random.IntN(len(choices))] }
		at := random.IntN(30_000)
		settings := []string{
			fmt.Sprint("seed=", seed), "engine=" + pick("flow", "packet"), "fabric.preset=" + pick("ideal", "edr", "qsnet2"),
			fmt.Sprintf("failures={%s, at: %dns, until: %dns}", pick("random_switches: 1", "random_links: 1, level: 0", "random_links: 1"), at, at+1+random.IntN(5000)),
			"job={size: 64KiB, iterations: 3, " + pick("operation: allreduce", "operation: bcast, algorithm: multicast", "operation: allreduce, algorithm: in_network") + "}",
			fmt.Sprintf("recovery={multicast: %s, detection: %s, recompute: 0, install: %s, timeout: 0}", pick("rebuild", "repair"), pick("0", "1.5us"), pick("0", "7us")),
		}
		if r := run(t, "fabric: {tree: {down: [3, 3], up: [1, 2]}}", settings...); r.Status != scenarios.OK {
			t.Fatalf("%q: %s", settings, r.Reason)
		}
	}
}

func BenchmarkFailures(b *testing.B) {
	const large, small = "{down: [32, 32, 64], up: [1, 32, 32]}", "{down: [8, 8, 16], up: [1, 8, 8]}"
	for _, c := range [][4]string{
		{"none-of-65536", large, "recursive_doubling", ""},
		{"one-of-65536", large, "recursive_doubling", "{switch: s2.0, at: 600us}"},
		{"each-link-of-1024-rabenseifner", small, "rabenseifner", "{each: links}"},
		{"each-link-of-1024-ring", small, "ring", "{each: links}"},
	} {
		b.Run(c[0], func(b *testing.B) {
			document := parse(b, "fabric: {link: {latency: 1us}}\njob: {operation: allreduce}", "fabric.tree="+c[1], "job.algorithm="+c[2], "failures="+c[3])
			for b.Loop() {
				results(b, document)
			}
		})
	}
}

// A rank dies while all compute between two broadcasts. The root has nothing to send until that is over.
func TestOrphansWaitForTheRootsCompute(t *testing.T) {
	r := run(t, `
fabric: {tree: {down: [3], up: [1]}}
job: {operation: bcast, algorithm: pipeline, size: 256, iterations: 2, compute: 100us}
failures: [{hosts: h1, at: 50us}]
recovery: {mode: none, adopt_orphans: true}`)
	if r.Status != scenarios.OK || r.Time < 100e-6 || r.Time > 101e-6 {
		t.Errorf("it is %s at %v", r.Status, r.Time)
	}
}
