package scenarios_test

import (
	"fmt"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// A chain of 16 hosts that passes on small messages: a call takes 15 us, but one follows another after 0.2 us.
const chain = `
fabric: {preset: edr, tree: {down: [17], up: [1]}}
job: {operation: bcast, algorithm: pipeline, size: 64, ranks: 16}`

func everyIteration(t *testing.T, text string, settings ...string) scenarios.Result {
	t.Helper()
	answer, err := scenarios.Run(t.Context(), parse(t, text, settings...), scenarios.Options{EveryIteration: true})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results[0]
}

func TestAnIterationMeansOneThing(t *testing.T) {
	// An inner rank receives for 80 ns, sends for 120 ns, and copies 64 B three times at 16 GB/s.
	const period = 212e-9
	for _, settings := range [][]string{
		nil, {"recovery.mode=shrink"}, {"recovery={mode: checkpoint, interval: 1ms}"}, {"failures={hosts: 16, at: 10us}"}, {"failures={hosts: 3, at: 1d}"},
	} {
		for _, count := range []int{1000, 100_000, 100_000_000} {
			time := func(iterations int) scenarios.Seconds {
				return run(t, chain, append(settings, fmt.Sprint("job.iterations=", iterations))...).Time
			}
			near(t, fmt.Sprint("one more than ", count, " with ", settings), time(count+1)-time(count), period, 0.01)
			near(t, fmt.Sprint(count, " with ", settings), time(count), 15e-6+float64(count)*period, 0.01)
		}
	}
}

func TestASteadyStateGivesWhatEveryIterationDoes(t *testing.T) {
	const text = `
fabric: {preset: edr, tree: {down: [4, 3], up: [1, 2]}}
job: {size: 32KiB, iterations: 3000, placement: random}
recovery: {detection: 2ms, recompute: 1ms, install: 0, timeout: 1ms}`
	for _, job := range []string{"allreduce", "alltoall", "bcast", "reduce", "gather"} {
		for _, failures := range []string{"", "{switch: s2.0, at: 9ms, until: 20ms}", "{hosts: 5, slowdown: 3, at: 5ms, until: 15ms}"} {
			settings := []string{"job.operation=" + job, "failures=" + failures}
			got, want := run(t, text, settings...), everyIteration(t, text, settings...)
			near(t, fmt.Sprint(settings), got.Time, float64(want.Time), 0.001)
			if got.Messages != want.Messages {
				t.Errorf("%v: %d messages; want %d", settings, got.Messages, want.Messages)
			}
		}
	}
}

func TestABackgroundJobThatComesRoundSeldomIsSeen(t *testing.T) {
	const text = `
fabric: {tree: {down: [4], up: [1]}}
job: {operation: flows, hosts: "0,1", flows: [{from: 0, to: 1, size: 12500}], iterations: 400000}
background: {operation: flows, hosts: "2,1", flows: [{from: 0, to: 1, size: 12.5MB}], compute: 3ms}`
	// In each 5 ms the link carries 1 ms of the background's, so the job's 400 ms take 500.
	near(t, "the time", run(t, text).Time, 0.5, 0.001)
}

func TestSurvivorsRunAllTheirIterations(t *testing.T) {
	text := oneSwitch(8, "operation: bcast, algorithm: binomial, iterations: 20000, compute: 1ms")
	settings := []string{"failures={hosts: 1, at: 1s}", "recovery.mode=none"}
	got, want := run(t, text, settings...), everyIteration(t, text, settings...)
	near(t, "the time", got.Time, float64(want.Time), 0.001)
	if got.Fates != want.Fates || got.Fates.Finished != "0,2,4,6" {
		t.Errorf("got %+v; want %+v", got.Fates, want.Fates)
	}
}

func BenchmarkIterations(b *testing.B) {
	document := parse(b, "{fabric: {preset: edr, fat_tree: {radix: 64, hosts: 1024}}, job: {operation: allreduce, algorithm: rabenseifner, iterations: 10000}}")
	for b.Loop() {
		results(b, document)
	}
}

func TestAFailureMayLeaveRanksOutOfStep(t *testing.T) {
	// After the stall, two iterations share the slow links, and each takes nearly twice as long.
	const text = `
fabric: {preset: edr, routing: balanced, tree: {down: [3, 2, 2], up: [1, 2, 1]}}
job: {operation: alltoall, hosts: [h1, h5, h7, h8], size: 4KiB, iterations: 4000}
failures: [{link: [s1.1, s2.0]}, {switch: s2.1, rate: 1Gb/s}, {link: [s2.1, s3.1], at: 3982us}]`
	few, more := run(t, text, "job.iterations=200").Time, run(t, text, "job.iterations=400").Time
	near(t, "the time", run(t, text).Time, float64(more+18*(more-few)), 2e-3)
}

func TestARankWithNothingToDoMayDie(t *testing.T) {
	const text = `
fabric: {preset: edr, tree: {down: [8], up: [1]}}
job: {operation: pingpong, size: 8, iterations: 1000000}`
	near(t, "the time", run(t, text, "failures={hosts: 5, at: 1ms}").Time, float64(run(t, text).Time), 1e-4)
}
