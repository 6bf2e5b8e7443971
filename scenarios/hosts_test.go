package scenarios_test

import "testing"

// At 8 Gb/s a byte takes a nanosecond, so the derivations below are in nanoseconds.
const nanosecondBytes = `
fabric: {tree: {down: [4], up: [1]}, link: {rate: 8Gb/s}}
job: {operation: flows, flows: [{from: 0, to: 1, size: 1000}]}`

func TestHostCosts(t *testing.T) {
	const (
		latency  = "fabric.link.latency=100ns"
		bothWays = "job.flows=[{from: 0, to: 1, size: 1000}, {from: 1, to: 0, size: 1000}]"
		fanOut   = "job.flows=[{from: 0, to: 1, size: 1000}, {from: 0, to: 2, size: 1000}, {from: 0, to: 3, size: 1000}]"
		twoRanks = "job.ranks_per_host=2"
		onGPU    = "job.buffers=gpu"
		staging  = "staging: {latency: 50ns, rate: 500MB/s, chunk: 100}"
	)
	for _, c := range []struct {
		name     string
		want     float64
		settings []string
	}{
		{"links, switch and NICs", 2*100 + 30 + 2*7 + 1000, []string{latency, "fabric.switch.latency=30ns", "fabric.nic.latency=7ns"}},
		{"headers", 1000 + 4*10, []string{"fabric.link.mtu=300", "fabric.link.header=10"}},
		{"overheads", 40 + 1000 + 60, []string{"fabric.host={send_overhead: 40ns, recv_overhead: 60ns}"}},
		{"rendezvous", 3*200 + 1000, []string{latency, "fabric.host={eager_limit: 1000, handshakes: 2, copy_rate: 2GB/s}"}},
		{"eager", 500 + 200 + 1000 + 500, []string{latency, "fabric.host={eager_limit: 1001, handshakes: 2, copy_rate: 2GB/s}"}},
		{"cache", 2*(400/4+600/2) + 1000, []string{"fabric.host={eager_limit: 1MB, copy_rate: 2GB/s, cache: 400, cache_rate: 4GB/s}"}},
		{"copies in and out, and a reduction", 2*500 + 1000 + 250, []string{"fabric.host={copy_rate: 2GB/s, reduce_rate: 4GB/s}", "job={operation: allreduce, algorithm: recursive_doubling, ranks: 2, size: 1000}"}},
		{"message rate", 2*5000 + 1000, []string{fanOut, "fabric.nic.message_rate=200e3"}},
		{"a queue keeps the link full", 200 + 3000, []string{fanOut, latency, "fabric.link.mtu=100", "fabric.nic.concurrency=1"}},
		{"PCI", 2000, []string{bothWays, "fabric.nic.pci_rate=500MB/s"}},
		{"PCI both ways", 2000 / 1.25, []string{bothWays, "fabric.nic.pci_duplex_rate=1.25GB/s"}},
		{"connecting on first use", 700 + 2*1000, []string{"fabric.host={connect_time: 700ns, connections: on_first_use}", "job.iterations=2"}},
		{"connecting at start", 1000, []string{"fabric.host.connect_time=700ns"}},
		{"sockets", 30 + 4000 + 30, []string{"fabric.host={transport: ipoib, ipoib: {overhead: 30ns, rate: 2Gb/s}}"}},
		{"iterations", 3*1000 + 2*500, []string{"job.iterations=3", "job.compute=500ns"}},
		{"a year of iterations", 1e7*1000 + (1e7-1)*3e9, []string{"job.iterations=10000000", "job.compute=3s"}},
		{"free shared memory", 0, []string{twoRanks}},
		{"shared memory", 20 + 250, []string{twoRanks, bothWays, "fabric.host.shared_memory={latency: 20ns, rate: 4GB/s}"}},
		{"busy shared memory", 2000 / 5, []string{twoRanks, bothWays, "fabric.host.shared_memory={rate: 4GB/s, total_rate: 5GB/s}"}},
		{"a shared NIC", 2000, []string{twoRanks, "job.flows=[{from: 0, to: 2, size: 1000}, {from: 1, to: 4, size: 1000}]"}},
		{"NVLink pairs", 5 + 1000/20, []string{twoRanks, onGPU, "fabric.gpu.nvlink={rate: 10GB/s, latency: 5ns, matrix: [[0, 2], [2, 0]]}"}},
		{"NVSwitch", 3000 / 10, []string{"job.ranks_per_host=4", fanOut, onGPU, "fabric.gpu.nvlink.rate=10GB/s"}},
		{"GPUDirect", 1000, []string{onGPU, "fabric.gpu={direct: {send_limit: 1000}, " + staging + "}"}},
		{"a staged send", 250 + 2000, []string{onGPU, "fabric.gpu={direct: {send_limit: 999}, " + staging + "}"}},
		{"no GPUDirect", 2*250 + 2000, []string{onGPU, "fabric.gpu={direct: {disabled: true}, " + staging + "}"}},
		{"a background job", 2000, []string{"background={operation: flows, hosts: 0-3, flows: [{from: 2, to: 1, size: 1MB}]}"}},
		{"one that starts again", 2000, []string{"background={operation: flows, hosts: 0-3, flows: [{from: 2, to: 1, size: 10}]}"}},
		{"one that takes no time", 1000, []string{"background={operation: barrier}"}},
	} {
		near(t, c.name, 1e9*run(t, nanosecondBytes, c.settings...).Time, c.want, exactly)
	}
}

func TestCommunicationsShare(t *testing.T) {
	near(t, "the share", *run(t, nanosecondBytes, "job.iterations=3", "job.compute=500ns").CommunicationShare, 3000.0/4000, exactly)
}

func TestRailPolicies(t *testing.T) {
	const (
		twice     = "job.flows=[{from: 0, to: 1, size: 1000}, {from: 0, to: 1, size: 1000}]"
		converge  = "job.flows=[{from: 0, to: 1, size: 1000}, {from: 2, to: 1, size: 1000}]"
		ownNICs   = "job={operation: flows, ranks_per_host: 2, flows: [{from: 0, to: 3, size: 1000}, {from: 1, to: 2, size: 1000}]}"
		toTwoNICs = "job={operation: flows, ranks_per_host: 2, flows: [{from: 0, to: 2, size: 1000}, {from: 4, to: 3, size: 1000}]}"
	)
	for _, c := range []struct {
		policy   string
		want     float64
		settings []string
	}{
		{"stripe", 500, nil},
		{"stripe", 600, []string{"fabric.rail_window=300"}}, // One rail takes two whole windows.
		{"stripe", 500 + 5*20, []string{"fabric.window_overhead=20ns"}},
		{"stripe", 200 + 500, []string{"fabric.link.latency=100ns"}},
		{"stripe", 1000, []string{"failures={nic: h1.0}"}},
		{"static", 2000, []string{twice}},
		{"round_robin", 1000, []string{twice}},
		{"per_rank", 2000, []string{twice}},
		{"per_rank", 1000, []string{ownNICs}},
		{"per_rank", 2000, []string{toTwoNICs}}, // Planes keep a message on its sender's rail.
		{"per_rank", 1000, []string{toTwoNICs, "fabric.rail_layout=one_tree"}},
		{"local_dynamic", 1000, []string{twice}},
		{"local_dynamic", 2000, []string{converge}},
		{"dynamic", 1000, []string{converge}},
		{"dynamic", 3*200 + 1000, []string{"fabric.link.latency=100ns"}},
		{"dynamic", 2000, []string{"job={operation: incast, size: 1000}"}}, // The third waits for a rail.
		{"hybrid", 1000, []string{converge}},
		{"hybrid", 2000, []string{converge, "fabric.rail_window=1000"}},
	} {
		settings := append([]string{"fabric.rails=2", "fabric.rail_window=100", "fabric.rail_policy=" + c.policy}, c.settings...)
		if r := run(t, nanosecondBytes, settings...); float64(r.Time) != c.want/1e9 {
			t.Errorf("%s with %v takes %v; want %v ns", c.policy, c.settings, r.Time, c.want)
		}
	}
}
