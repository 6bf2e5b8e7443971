package scenarios_test

import (
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// On these links a shift of 125 MB takes 10 ms.
const fourOnASwitch = "fabric: {tree: {down: [4], up: [1]}}"

func TestStepsOverlapAndContend(t *testing.T) {
	const shift = "operation: shift, size: 125MB"
	for _, c := range []struct {
		name, steps   string
		time, exposed float64
	}{
		{"in turn", "{compute: 4ms}, {" + shift + "}, {compute: 6ms}", 0.020, 0.010},
		{"partly hidden", "{name: a, compute: 4ms}, {" + shift + "}, {compute: 6ms, after: a}", 0.014, 0.004},
		{"hidden", "{" + shift + "}, {compute: 16ms, after: []}", 0.016, 0},
		{"two calls share the links", "{" + shift + "}, {" + shift + ", after: []}", 0.020, 0.020},
		{"two computes share the processor", "{compute: 4ms}, {compute: 6ms, after: []}", 0.010, 0},
		{"a join waits for the later", "{name: a, " + shift + "}, {name: b, compute: 3ms, after: []}, {compute: 1ms, after: [a, b]}", 0.011, 0.007},
		{"the smaller of two calls ends first", "{" + shift + "}, {operation: shift, size: 12.5MB, after: []}, {compute: 20ms}", 0.022, 0.002},
		{"groups", "{operation: allreduce, algorithm: ring, size: 125MB, group: {size: 2}}", 0.010, 0.010},
	} {
		for _, iterations := range []struct {
			setting string
			count   float64
		}{{"job.iterations=1", 1}, {"job.iterations=100000", 100000}} {
			r := run(t, fourOnASwitch, "job.steps=["+c.steps+"]", iterations.setting)
			near(t, c.name, r.Time, iterations.count*c.time, 1e-6)
			near(t, c.name+", exposed", r.Time-r.Exposed, iterations.count*(c.time-c.exposed), 1e-6)
		}
	}
}

func TestAStepTakesAsLongAsItsCallAlone(t *testing.T) {
	for _, preset := range []string{"edr", "h100"} {
		for _, call := range []string{"operation: allreduce, size: 64MiB", "operation: reduce, size: 1MiB", "operation: allgather, size: 32MiB, group: {stride: 2}", "operation: alltoall, size: 64KiB"} {
			fabric := "fabric: {preset: " + preset + ", tree: {down: [4], up: [1]}}"
			alone := run(t, fabric, "job={"+call+"}")
			near(t, preset+" "+call, run(t, fabric, "job.steps=[{compute: 1ms}, {"+call+"}, {compute: 1ms}]").Time, float64(alone.Time)+0.002, 1e-6)
		}
	}
}

func TestBadStepsAreNamed(t *testing.T) {
	for steps, want := range map[string]string{
		"[]":                                   "job.steps: the list is empty",
		"[{name: a}]":                          "job.steps[0]: a step has either",
		"[{compute: 1ms, after: b}]":           `job.steps[0].after: no earlier step is named "b"`,
		"[{compute: 1ms, size: 8}]":            "job.steps[0]: a step of compute",
		"[{operation: barrier, size: 8}]":      "job.steps[0].size: it does not apply",
		"[{operation: bcast, root: 4}]":        "job.steps[0].root: there is no rank 4",
		"[{operation: bcast, algorithm: all}]": "job.steps[0].algorithm: a step has one",
		"[{operation: bcast}, {operation: bcast, algorithm: nccl}]": "job.steps[1].algorithm: the calls of a job are all",
	} {
		_, err := scenarios.Run(t.Context(), parse(t, fourOnASwitch, "job.steps="+steps), scenarios.Options{})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v; want %s", steps, err, want)
		}
	}
}
