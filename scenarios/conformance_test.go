package scenarios_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
)

const everyCollective = "operation: [barrier, bcast, reduce, allreduce, reduce_scatter, gather, scatter, allgather, alltoall], algorithm: all"

// onBothEngines runs a scenario twice, and hands over each case's two results.
func onBothEngines(t *testing.T, fabric, job string, compare func(name string, flow, packet scenarios.Result)) {
	t.Helper()
	all := results(t, parse(t, fmt.Sprintf("fabric: {%s}\njob: {%s}\nsweep: {key: engine, values: [flow, packet]}", fabric, job)))
	for i, flow := range all[:len(all)/2] {
		packet := all[len(all)/2+i]
		name := fmt.Sprintf("%s %s of %v on {%s}", flow.Operation, flow.Algorithm, flow.Size, fabric)
		if packet.Status != scenarios.OK || packet.Messages != flow.Messages {
			t.Errorf("%s: %+v", name, packet)
		}
		compare(name, flow, packet)
	}
}

// flows takes triples of source, destination and mebibytes.
func flows(triples ...[3]int) string {
	var listed []string
	for _, f := range triples {
		listed = append(listed, fmt.Sprintf("{from: %d, to: %d, size: %dMiB}", f[0], f[1], f[2]))
	}
	return "operation: flows, flows: [" + strings.Join(listed, ", ") + "]"
}

func TestTheEnginesAgreeWithoutHeadOfLineBlocking(t *testing.T) {
	const (
		leaves   = "tree: {down: [4, 2], up: [1, 4]}, link: {latency: 1us}"
		tapered  = "tree: {down: [4, 2], up: [1, 1]}, link: {latency: 1us}"
		patterns = "operation: [pingpong, shift, incast], offset: 4, size: 4MiB"
	)
	collectives := "operation: [bcast, reduce, allreduce, allgather, alltoall], size: 2MiB, " +
		"algorithm: [ring, rabenseifner, recursive_doubling, binomial, pairwise, in_network]"
	cases := [][2]string{
		{leaves, collectives}, {leaves + ", preset: edr", collectives}, {leaves + ", preset: edr", collectives + ", ranks_per_host: 2"},
		{leaves, "operation: bcast, algorithm: multicast, size: 4MiB, hosts: '0-2,4-7'"},
		{tapered, patterns}, {tapered + ", level_rates: [100Gb/s, 400Gb/s]", patterns}, {tapered + ", level_rates: [400Gb/s, 100Gb/s]", patterns},
		{leaves + ", preset: edr", "operation: stream, size: [16KiB, 256KiB]"},
		{leaves + ", preset: edr", patterns + ", buffers: gpu"}, {leaves + ", preset: edr, host: {transport: ipoib}", patterns},
		{leaves + ", rails: 4, window_overhead: 3us", "operation: [pingpong, shift], size: 8MiB"},
	}
	for _, policy := range []string{"stripe", "per_rank", "round_robin", "dynamic"} {
		cases = append(cases, [2]string{leaves + ", preset: edr, rails: 2, rail_policy: " + policy, patterns})
	}
	for _, pci := range []string{"pci_rate: 60Gb/s", "pci_duplex_rate: 160Gb/s", "pci_rate: 80Gb/s, pci_duplex_rate: 128Gb/s"} {
		for _, job := range []string{
			patterns, "operation: allreduce, algorithm: in_network, size: 4MiB", flows([3]int{0, 1, 4}, [3]int{1, 2, 2}),
			flows([3]int{0, 1, 4}, [3]int{1, 2, 2}, [3]int{1, 3, 2}), flows([3]int{0, 1, 4}, [3]int{2, 1, 4}, [3]int{1, 3, 4}),
		} {
			cases = append(cases, [2]string{leaves + ", nic: {" + pci + "}", job})
		}
	}
	for _, c := range cases {
		onBothEngines(t, c[0], c[1], func(name string, flow, packet scenarios.Result) {
			near(t, name, packet.Time, float64(flow.Time), 0.05)
		})
	}
}

func TestTheEnginesAgreeExactlyOnALoneMessage(t *testing.T) {
	for _, preset := range []string{"ideal", "edr"} {
		fabric := "tree: {down: [2, 2, 2], up: [1, 2, 2]}, link: {latency: 33ns}, preset: " + preset
		onBothEngines(t, fabric, "operation: pingpong, size: [0, 1, 4096, 4097, 1MB]", func(name string, flow, packet scenarios.Result) {
			near(t, name, packet.Time, float64(flow.Time), exactly)
		})
	}
}

func TestBothEnginesRunEveryAlgorithmOnEveryPreset(t *testing.T) {
	for _, preset := range builtin.Presets.Names() {
		fabric, job := "tree: {down: [3, 2], up: [1, 2]}, preset: "+preset, everyCollective+", hosts: '0,1,3-5', ranks_per_host: 2, size: 20KiB"
		onBothEngines(t, fabric, job, func(name string, flow, packet scenarios.Result) {
			if (flow.Busiest == nil) != (packet.Busiest == nil) || packet.Busiest != nil && packet.Time < packet.LowerBound {
				t.Errorf("%s: %+v", name, packet)
			}
		})
	}
}

// Most of these messages queue in their NIC, and fit the buffers on their way.
func TestQueuedMessagesStillWaitForTheirLink(t *testing.T) {
	job := "operation: flows, flows: [" + strings.Repeat("{from: 1, to: 0, size: 8KiB}, {from: 2, to: 0, size: 8KiB}, ", 4) + "]"
	onBothEngines(t, "tree: {down: [3], up: [1]}, link: {latency: 1us}, nic: {concurrency: 1}", job, func(name string, _, packet scenarios.Result) {
		near(t, name, packet.Time, 2e-6+8*8192/12.5e9, exactly)
	})
}

func TestPacketsOutlastShortOutages(t *testing.T) {
	rapid.Check(t, func(r *rapid.T) {
		pick := func(choices ...string) string { return rapid.SampledFrom(choices).Draw(r, "choice") }
		var failures []string
		// Two outages at once could force routes that dip, and so a true credit loop.
		for _, parts := range []string{pick("random_links: 1", "random_switches: 1"), "random_links: 4, rate: 25Gb/s"} {
			at := rapid.IntRange(1, 30).Draw(r, "at")
			failures = append(failures, fmt.Sprintf("{%s, at: %dus, until: %dus}", parts, at, at+rapid.IntRange(1, 30).Draw(r, "for")))
		}
		text := fmt.Sprintf("engine: packet\nfabric: {tree: {down: [2, 2, 2], up: [1, 2, 2]}, %s, rails: %s, routing: %s}\njob: {%s, size: 300KiB}\npacket: {%s}\nfailures: [%s]\nseed: %d",
			pick("preset: ideal", "preset: edr", "link: {latency: 1us}, nic: {pci_rate: 80Gb/s}"), pick("1", "2"), pick("dmodk", "adaptive"),
			pick("operation: permutation", "operation: alltoall, algorithm: linear", "operation: bcast, algorithm: multicast", "operation: allreduce, algorithm: in_network"),
			pick("", "hold_links: true", "loss: {share: 0.1%}"), strings.Join(failures, ", "), rapid.Uint16().Draw(r, "seed"))
		if answer, err := attempt(t.Context(), "test.yaml", text); err != nil || answer.Results[0].Status != scenarios.OK {
			r.Fatalf("%s\n%+v, %v", text, answer, err)
		}
	})
}
