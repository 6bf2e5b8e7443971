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
		sumOfTwo = "job={operation: reduce_scatter, algorithm: mpich_pairwise, ranks: 2, size: 1000}"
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
		{"a nonblocking send has its own limit", 3*200 + 1000, []string{latency, "fabric.host={eager_limit: 1001, nonblocking_eager_limit: 1000, handshakes: 2}"}},
		{"which one that blocks has not", 200 + 1000, []string{latency, "fabric.host={eager_limit: 1001, nonblocking_eager_limit: 1000, handshakes: 2}", "job={operation: pingpong, size: 1000}"}},
		// Each of two ranks copies its vector, and then adds the other's.
		{"a shared memory bus", 2 * 2 * 1000 / 4, []string{"fabric.host={copy_rate: 4GB/s, reduce_rate: 4GB/s, memory_rate: 4GB/s}", sumOfTwo, twoRanks}},
		{"one that is wide enough", 2 * 1000 / 4, []string{"fabric.host={copy_rate: 4GB/s, reduce_rate: 4GB/s, memory_rate: 8GB/s}", sumOfTwo, twoRanks}},
		{"one that the cache spares", 0, []string{"fabric.host={memory_rate: 4GB/s, cache: 2000}", sumOfTwo, twoRanks}},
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

func TestProtocolSteps(t *testing.T) {
	const (
		latency = "fabric.link.latency=100ns"
		eager   = "fabric.host={eager_limit: 1MB, eager_rate: 2GB/s}"
		// The root receives from one rank after another, so the second message is there before its receive.
		gather = "job={operation: gather, algorithm: basic_linear, ranks: 3, size: 1000}"
		// Each rank copies 1000 bytes into one temporary buffer, and then swaps them.
		allreduce = "job={operation: allreduce, algorithm: recursive_doubling, ranks: 2, size: 1000}"
		// Each rank copies 2000 bytes into one, and receives 1000 into the same place in another.
		halving = "job={operation: reduce_scatter, algorithm: recursive_halving, ranks: 2, size: 1000}"
		faults  = "fabric.host={copy_rate: unlimited, scratch: {fault_rate: 4GB/s, map_limit: 1000}}"
	)
	for _, c := range []struct {
		name     string
		want     float64
		settings []string
	}{
		{"inline", 1000, []string{"fabric.host={inline_limit: 1000, fetch_latency: 70ns}"}},
		{"fetched", 70 + 1000/4 + 1000, []string{"fabric.host={inline_limit: 999, fetch_latency: 70ns, fetch_rate: 4GB/s}"}},
		{"only the first fragment waits", 400/4 + 1000, []string{"fabric.host={fragment: 400, fetch_rate: 4GB/s}"}},
		{"the eager rate", 500 + 1000 + 500, []string{eager, "fabric.host.copy_rate=1GB/s"}},
		{"only the last fragment's copy shows", 500 + 1000 + 100/2, []string{eager, "fabric.host.fragment=100"}},
		{"copies slower than the link", 2000 + 100 + 2000, []string{eager, "fabric.host.fragment=100", "fabric.host.eager_rate=500MB/s"}},
		{"zero copy", 30 + 1000 + 500, []string{eager, "fabric.host.zero_copy_limit=1000", "fabric.host.registration=30ns"}},
		{"registration at both ends", 2*30 + 1000, []string{"fabric.host.registration=30ns"}},
		{"an acknowledgement", 200 + 1000 + 200, []string{latency, "fabric.host.acknowledged=true"}},
		{"none for a copied message", 500 + 200 + 1000 + 500, []string{latency, eager, "fabric.host.acknowledged=true"}},
		{"an unexpected message", 2000 + 1000/4, []string{gather, "fabric.host={eager_limit: 1MB, unexpected_rate: 4GB/s}"}},
		{"a fresh buffer", 1000/4 + 1000, []string{allreduce, faults}},
		{"fresh in every call", 3 * (1000/4 + 1000), []string{allreduce, faults, "job.iterations=3"}},
		{"a buffer that is kept", 1000, []string{allreduce, faults, "fabric.host.scratch.map_limit=1001", "fabric.host.scratch.trim_limit=1"}},
		{"small pages", 200/1 + 800/4 + 1000, []string{allreduce, faults, "fabric.host.scratch.huge_page=200", "fabric.host.scratch.small_page_rate=1GB/s"}},
		{"a trimmed heap", 3000/4 + 1000, []string{halving, "fabric.host={copy_rate: unlimited, scratch: {fault_rate: 4GB/s, map_limit: 1MB, trim_limit: 1000}}"}},
		{"a working set of two blocks, a quarter in cache", 250/5 + 750/1 + 1000, []string{
			"job={operation: allgather, algorithm: ring, ranks: 2, size: 1000}", "fabric.host={copy_rate: 1GB/s, cache: 500, cache_rate: 5GB/s}"}},
		{"a kernel launch", 2 * (300 + 1000), []string{"job.buffers=gpu", "job.iterations=2", "fabric.gpu.launch=300ns"}},
		{"GPU buffers take none of the steps", 1000, []string{"job.buffers=gpu", "fabric.host={fetch_latency: 70ns, registration: 30ns}"}},
		{"a window and its acknowledgement", 200 + 5*1000 + 200, []string{latency, "job={operation: bandwidth, ranks: 2, size: 1000, fanout: 5}"}},
		{"windows both ways", 64 * 1000, []string{"job={operation: bibandwidth, size: 1000}"}},
		{"a halo", 2 * 1000, []string{"job={operation: halo, size: 1000}"}},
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
