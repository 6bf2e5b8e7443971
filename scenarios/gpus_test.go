package scenarios_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func pick[T any](r *rand.Rand, choices ...T) T { return choices[r.IntN(len(choices))] }

// drawPipelines gives a small job that has streams.
func drawPipelines(r *rand.Rand) string {
	call := pick(r, "allreduce nccl_ring", "allreduce nccl_ring", "allgather nccl_ring", "reduce_scatter nccl_ring", "bcast nccl_ring", "reduce nccl_ring",
		"allreduce nccl_tree", "allreduce nccl_tree", "allreduce nccl_nvls_tree", "allreduce nccl_nvls", "allreduce nccl_collnet")
	operation, algorithm, _ := strings.Cut(call, " ")
	gpus, mebibytes := pick(r, 4, 8), pick(r, 64, 128, 256)
	if operation == "allgather" || operation == "reduce_scatter" {
		mebibytes /= 16
	}
	return fmt.Sprintf(`
seed: %d
fabric: {preset: %s, tree: {down: [2, 3], up: [1, %d]}, rails: %d, link: {latency: %s}, switch: {sharp: true}}
job: {operation: %s, algorithm: %s, size: %dMiB, ranks: %d, ranks_per_host: %d, placement: %s}`,
		r.IntN(1000), pick(r, "h100", "b200"), pick(r, 1, 2), pick(r, 2, 4), pick(r, "100ns", "2us"),
		operation, algorithm, mebibytes, gpus*(2+r.IntN(5)), gpus, pick(r, "block", "random"))
}

func TestStreamsAgreeWithTheirSlices(t *testing.T) {
	for _, c := range []struct {
		name    string
		trouble func(span scenarios.Seconds) []string
	}{
		{"calm", func(scenarios.Seconds) []string { return nil }},
		{"slow link", func(scenarios.Seconds) []string { return []string{"failures=[{random_links: 2, rate: 100Gb/s}]"} }},
		{"contention", func(scenarios.Seconds) []string {
			return []string{"background=[{operation: shift, size: 1GiB, offset: 2, hosts: 0-5}]"}
		}},
		{"outage", func(span scenarios.Seconds) []string {
			return []string{fmt.Sprintf("failures=[{random_links: 3, at: %v, until: %v}]", span/3, span), "recovery={timeout: 1ms}"}
		}},
	} {
		t.Run(c.name, func(t *testing.T) {
			const cases = 40
			var slightlyOff int
			for seed := range uint64(cases) {
				text := drawPipelines(rand.New(rand.NewPCG(seed, 1)))
				trouble := c.trouble(run(t, text, "job.streams=always").Time)
				stream, slices := run(t, text, append(trouble, "job.streams=always")...), run(t, text, append(trouble, "job.streams=never")...)
				off := float64(stream.Time/slices.Time - 1)
				if math.Abs(off) > 0.03 {
					slightlyOff++
				}
				if stream.Status != slices.Status || math.Abs(off) > 0.04 || slightlyOff > 1 {
					t.Errorf("the stream is %s at %v, and its slices %s at %v, with %s in%s", stream.Status, stream.Time, slices.Status, slices.Time, trouble, text)
				}
			}
		})
	}
}

const fourHosts = "fabric: {preset: h100, tree: {down: [4], up: [1]}}\njob: {operation: allreduce, size: 4GiB}"

func TestAGPUPresetRunsNCCLOnAllGPUs(t *testing.T) {
	r := run(t, fourHosts)
	if r.Algorithm != "nccl" || r.Ran != "nccl_ring" || r.Ranks != 32 || r.Protocol != "simple" || r.Channels != 16 {
		t.Errorf("got %+v", r)
	}
	if r := run(t, fourHosts, "job.algorithm=ring", "job.size=1MiB"); r.Ranks != 4 {
		t.Errorf("an algorithm of MPI's has %d ranks", r.Ranks)
	}
}

func TestALargeRingFillsItsPortsOverLongCables(t *testing.T) {
	// Each of 32 ranks sends 2 x 31/32 of the vector, and a host has 8 ports of 50 GB/s.
	const atFullRate = 2 * 31.0 / 32 * (4 << 30) / 400e9
	for _, latency := range []string{"100ns", "10us"} {
		near(t, latency, run(t, fourHosts, "job.algorithm=nccl_ring", "fabric.link.latency="+latency).Time, atFullRate/0.95, 0.02)
	}
}

func TestSharpBeatsTheRingWhichBeatsTheTree(t *testing.T) {
	times := map[string]scenarios.Seconds{}
	for _, r := range results(t, builtIn(t, "sharp")) {
		times[r.Algorithm] = r.Time
	}
	// Together measured 555 GB/s with SHARP, and 385 with a ring of as many channels.
	near(t, "SHARP's gain", times["nccl_ring"]/times["nccl_collnet"], 555.0/385, 0.05)
	if times["nccl_tree"] < times["nccl_ring"] {
		t.Errorf("the times are %v", times)
	}
}

func TestAChannelStaysOnItsNIC(t *testing.T) {
	const outage = "failures=[{nic: h1.3, at: 1ms, until: 30s}]"
	for _, streams := range []string{"job.streams=always", "job.streams=never"} {
		if r := run(t, fourHosts, "job.size=1GiB", streams, outage); r.Status == scenarios.OK {
			t.Errorf("with %s the job ends at %v", streams, r.Time)
		}
		if r := run(t, fourHosts, "job.size=1GiB", streams, outage, "recovery.failover=10ms"); r.Status != scenarios.OK || r.Time > 2 {
			t.Errorf("with %s and failover the job is %s at %v", streams, r.Status, r.Time)
		}
	}
}

func TestTheBlocksOfAnAlltoallv(t *testing.T) {
	// Links carry 12.5 GB/s. Under a skew of 1, rank 0 gets blocks of 4 / (1 + 1/2 + 1/3 + 1/4) MB from three others.
	const text = "fabric: {tree: {down: [4], up: [1]}}\njob: {operation: alltoallv, algorithm: nccl, protocol: simple}"
	near(t, "a skew", run(t, text, "job.size=1MB", "job.skew=1").Time, 3*1.92e6/12.5e9, 0.1)
	near(t, "a matrix", run(t, text, "job.ranks=2", "job.matrix=[[0, 5MB], [1MB, 0]]").Time, 5e6/12.5e9, 1e-6)
}
