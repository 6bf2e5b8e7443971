package scenarios_test

import (
	"fmt"
	"testing"
)

func BenchmarkPackets(b *testing.B) {
	const thousand = "tree: {down: [8,8,16], up: [1,8,8]}"
	for _, c := range []struct{ name, fabric, job, packet string }{
		{"permutation", thousand, "operation: permutation, size: 2MiB", ""},
		{"permutation-8192", "tree: {down: [16,16,32], up: [1,16,16]}", "operation: permutation, size: 256KiB", ""},
		{"permutation-65536", "tree: {down: [32,32,64], up: [1,32,32]}", "operation: permutation, size: 256KiB", ""},
		{"adaptive", thousand + ", routing: adaptive", "operation: permutation, size: 2MiB", ""},
		{"adaptive-8192", "tree: {down: [16,16,32], up: [1,16,16]}, routing: adaptive", "operation: permutation, size: 256KiB", ""},
		{"lossy", thousand, "operation: permutation, size: 2MiB", "loss: [{share: 0.1%}], recovery: selective_repeat"},
		{"held", thousand, "operation: permutation, size: 2MiB", "hold_links: true"},
		{"incast", thousand, "operation: incast, size: 2MiB", ""},
		{"mixed-rates", "tree: {down: [8,8,16], up: [1,2,4]}, level_rates: [100Gb/s, 400Gb/s, 200Gb/s], nic: {pci_rate: 90Gb/s}", "operation: permutation, size: 2000001", ""},
		{"small-ring", thousand, "operation: allreduce, algorithm: ring, size: 1000004, ranks: 700, placement: random", ""},
		{"small-alltoall", thousand, "operation: alltoall, algorithm: linear, size: 100, ranks: 700", ""},
		{"multicast", thousand, "operation: bcast, algorithm: multicast, size: 8MiB", ""},
		{"in-network", thousand, "operation: allreduce, algorithm: in_network, size: 4MiB", ""},
	} {
		b.Run(c.name, func(b *testing.B) {
			text := fmt.Sprintf("engine: packet\nfabric: {preset: edr, link: {latency: 1us}, %s}\njob: {%s}\npacket: {%s}", c.fabric, c.job, c.packet)
			hops := int64(0)
			for b.Loop() {
				hops += run(b, text).Packets.Hops
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(hops), "ns/hop")
		})
	}
}
