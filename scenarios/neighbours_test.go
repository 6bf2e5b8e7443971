package scenarios_test

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestEachJobHasItsSlowdown(t *testing.T) {
	// Two flows share the one link between the leaves until the longer has ended, and a third job keeps to a leaf.
	r := run(t, `
fabric: {tree: {down: [4, 2], up: [1, 1]}}
job: {operation: flows, hosts: "0,4", flows: [{from: 0, to: 1, size: 125MB}]}
background:
  - {operation: flows, hosts: "1,5", flows: [{from: 0, to: 1, size: 375MB}]}
  - {operation: shift, hosts: "2,3", size: 12.5MB}`)
	for i, want := range [][2]float64{{0.020, 0.010}, {0.060, 0.030}, {0.001, 0.001}} {
		job := r.Jobs[i]
		near(t, job.Job, job.Time, want[0], 1e-6)
		near(t, job.Job+" alone", job.Alone, want[1], 1e-6)
		near(t, job.Job+", slowdown", scenarios.Seconds(job.Slowdown), want[0]/want[1], 1e-6)
	}
}

func TestPackingTakesTheBestFit(t *testing.T) {
	// The leaves have 3, 4, 2, 4 | 1, 4, 4, 4 hosts free, in two pods.
	const machine = "{fabric: {tree: {down: [4, 4, 2], up: [1, 1, 1]}}, taken: {hosts: '0,8,9,16-18'}, job: {operation: barrier, placement: packed}}"
	for ranks, want := range map[int]string{
		1: "[19]", 2: "[10 11]", 3: "[1 2 3]", 4: "[4 5 6 7]", 6: "[4 5 6 7 10 11]", 8: "[4 5 6 7 12 13 14 15]",
		14: "[1 2 3 4 5 6 7 10 11 12 13 14 15 19]",
	} {
		d := parse(t, machine, fmt.Sprint("job.ranks=", ranks))
		watched, err := scenarios.Watch(t.Context(), d, scenarios.Options{}, new(scenarios.Result))
		if err != nil || fmt.Sprint(watched.Hosts) != want {
			t.Errorf("%d ranks get %v, %v; want %s", ranks, watched.Hosts, err, want)
		}
	}
}

func TestHalosHaveTheirNeighbours(t *testing.T) {
	for job, want := range map[string][]int64{
		"operation: halo2d":                   {1, 5, 6, 30},       // 6 x 6
		"operation: halo3d":                   {1, 2, 3, 6, 9, 27}, // 4 x 3 x 3
		"operation: halo3d, grid: [1, 2, 18]": {1, 17, 18},
	} {
		answer, err := scenarios.Run(t.Context(), parse(t, "fabric: {tree: {down: [36], up: [1]}}", "job={"+job+"}"), scenarios.Options{Traffic: true})
		if err != nil {
			t.Fatal(err)
		}
		var peers []int64
		for _, pair := range answer.Results[0].Traffic {
			if pair[0] == 0 {
				peers = append(peers, pair[1])
			}
		}
		if !slices.Equal(peers, want) {
			t.Errorf("with %s, rank 0 sends to %v; want %v", job, peers, want)
		}
	}
}
