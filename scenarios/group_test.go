package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestTheCheckerProvesEveryAlgorithmInGroups(t *testing.T) {
	const text = `
fabric: {tree: {down: [4, 2], up: [1, 2]}, rails: 2}
job:
  operation: [barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall]
  algorithm: all
  size: 240
  ranks_per_host: 3
  root: 1`
	// Groups of 4 lie on hosts in three different ways, so their schedules differ in shape.
	for _, group := range []string{"{size: 4}", "{stride: 3}", "{size: 3, stride: 2}"} {
		answer, err := scenarios.Check(t.Context(), parse(t, text, "job.group="+group), scenarios.Options{})
		if err != nil || len(answer.Results) < 60 {
			t.Fatalf("%s: %d verdicts: %v", group, len(answer.Results), err)
		}
		for _, v := range answer.Results {
			if !v.Correct {
				t.Errorf("%s: %s %s: %s", group, v.Operation, v.Algorithm, v.Fault)
			}
		}
	}
}

func TestGroupsRunAtOnceAndContend(t *testing.T) {
	// A ring of 4 moves 150 MB over each host's link, which takes 12 ms. Groups of neighbours stay under
	// their leaves. Groups with a host under each leaf send 4 flows over each leaf's one uplink.
	const text = `
fabric: {tree: {down: [4, 4], up: [1, 1]}}
job: {operation: allreduce, algorithm: ring, size: 100MB}`
	near(t, "neighbours", run(t, text, "job.group.size=4").Time, 0.012, exactly)
	near(t, "across leaves", run(t, text, "job.group.stride=4").Time, 0.048, exactly)
}

func TestEachGroupHasItsOwnRail(t *testing.T) {
	const text = `
fabric: {tree: {down: [4], up: [1]}, rails: 4, rail_policy: per_rank}
job: {operation: allreduce, size: 100MB, ranks_per_host: 4, buffers: gpu, group: {stride: 4}}`
	for algorithm, seconds := range map[string]float64{"ring": 0.012, "nccl_ring": 0.012, "in_network": 0.008} {
		near(t, algorithm, run(t, text, "job.algorithm="+algorithm).Time, seconds, 1e-6)
	}
}

func TestJobsOnOneHostHaveTheirOwnRails(t *testing.T) {
	const job = "{operation: allreduce, algorithm: nccl_ring, size: 1GiB, ranks_per_host: 1, hosts: 0-7}"
	text := "fabric: {preset: h100, fat_tree: {radix: 64, hosts: 8}}\njob: " + job
	alone := run(t, text)
	crowded := run(t, text, fmt.Sprintf("background=[%s]", strings.Repeat(job+",", 7)))
	near(t, "the time beside seven others", crowded.Time, float64(alone.Time), exactly)
}
