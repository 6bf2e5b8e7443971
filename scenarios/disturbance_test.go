package scenarios_test

import (
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestATransferKeepsWhatHasArrived(t *testing.T) {
	const text = `
fabric: {preset: edr, tree: {down: [2], up: [1]}}
job: {operation: flows, flows: [{from: 0, to: 1, size: 128KiB}]}
recovery: {timeout: 0, detection: 0, recompute: 0, install: 0}`
	for _, engine := range []string{"engine=flow", "engine=packet"} {
		whole := float64(run(t, text, engine).Time)
		for _, dip := range []string{"at: 12us", "at: 5us, until: 10us, every: 10us", "at: 0, until: 100ns, every: 200ns"} {
			// The bytes take 10.6 us, of which a rate of 99% can add at most 1%.
			if lost := float64(run(t, text, engine, "failures={link: [h0, s1.0], rate: 99Gb/s, "+dip+"}").Time) - whole; lost < 0 || lost > 0.11e-6 {
				t.Errorf("%s, %s: it loses %g s", engine, dip, lost)
			}
		}
		// After an outage of 1 us, the rest pays the latency of about 2 us again.
		near(t, engine+" through an outage", run(t, text, engine, "failures={link: [h0, s1.0], at: 10us, until: 11us}").Time, whole+3e-6, 0.05)
	}
}

func TestAFlapThatEveryRetryMeetsEndsTheJob(t *testing.T) {
	// The timeout is a whole number of periods, so all 8 tries find the link down.
	r := run(t, `
fabric: {preset: edr, tree: {down: [4, 4], up: [1, 4]}}
job: {operation: allreduce, algorithm: ring, size: 1MiB}
failures: [{link: [h0, s1.0], at: 10us, until: 20us, every: 25us}]`)
	near(t, "the time", r.Time, 8*1.0737, 1e-4)
	near(t, "the failures", float64(r.Faults), float64(r.Time)/25e-6, 1e-4)
}

func TestHostsWithNoRailInCommonIgnoreAnIdleHost(t *testing.T) {
	const text = `
fabric: {preset: edr, tree: {down: [4, 3], up: [1, 1]}, rails: 2, rail_layout: rail_optimised}
job: {operation: pingpong, hosts: "6,10", size: 4KiB}
failures: [{nic: h6.0}, {nic: h10.1}]`
	near(t, "the time", run(t, text, "failures.2={hosts: 1, at: 1ns, slowdown: 2}").Time, float64(run(t, text).Time), exactly)
}

func TestDataDiesWithItsOnlyHolder(t *testing.T) {
	for operation, want := range map[string]scenarios.Status{"bcast": "failed", "scatter": "failed", "gather": "ok", "reduce": "ok"} {
		if r := run(t, oneSwitch(8, "operation: "+operation), "failures={hosts: 0, at: 0s}", "recovery.mode=shrink"); r.Status != want {
			t.Errorf("%s is %s; want %s", operation, r.Status, want)
		}
	}
	// The flow of the dead rank goes with it, and the other keeps its ends.
	text := oneSwitch(4, "operation: flows, flows: [{from: 0, to: 1, size: 1GB}, {from: 2, to: 3, size: 125MB}]")
	near(t, "the flow that is left", run(t, text, "failures={hosts: 0, at: 0s}", "recovery.mode=shrink").Time, 0.01, exactly)
}

func TestAJobThatIsQuickerForItsLossesIsNoBetter(t *testing.T) {
	// Eight ranks take 7 rounds of 1 ms. Half die after 1 ms, and the rest take 3 rounds.
	r := run(t, oneSwitch(8, "operation: alltoall, algorithm: pairwise, size: 12.5MB"), "failures={hosts: 4-7, at: 1ms}", "recovery.mode=shrink")
	near(t, "the time", r.Time, 0.004, exactly)
	near(t, "the time lost", r.Parts.Failures, 0.001, exactly)
	near(t, "the transfer", r.Parts.Transfer, 0.003, exactly)
	near(t, "the slowdown", r.Slowdown, 1+1.0/7, exactly)
	near(t, "the goodput", r.Goodput, 0.5*3/4, exactly)
}

func TestALinkIsBusyForAShareOfTheWholeRun(t *testing.T) {
	r := run(t, acrossSpines, "failures={nic: h2, at: 10ms, until: 30ms}")
	near(t, "the share", r.Busiest.Utilisation, 0.8, exactly)
}

func TestDataPaysForTheWayToAnotherGPUsNIC(t *testing.T) {
	// Each GPU of one host sends 1 GB to GPU 0 of the other. Three of the four land on other NICs.
	const text = `
fabric: {tree: {down: [2], up: [1]}, rails: 4, rail_policy: per_rank, link: {mtu: 1MiB}}
job:
  operation: flows
  ranks_per_host: 4
  buffers: gpu
  flows: [{from: 4, to: 0, size: 1GB}, {from: 5, to: 0, size: 1GB}, {from: 6, to: 0, size: 1GB}, {from: 7, to: 0, size: 1GB}]`
	for _, engine := range []string{"engine=flow", "engine=packet"} {
		near(t, "over NVLink", run(t, text, engine, "fabric.gpu.nvlink.rate=1GB/s").Time, 3, 1e-3)
		near(t, "through host memory", run(t, text, engine, "fabric.gpu.staging={rate: 2GB/s, chunk: 1KiB}").Time, 1.5, 1e-3)
		near(t, "where rails meet", run(t, text, engine, "fabric.gpu.nvlink.rate=1GB/s", "fabric.rail_layout=one_tree").Time, 0.32, 1e-3)
	}
}

func TestABoundIgnoresAJobElsewhere(t *testing.T) {
	// Three flows of 125 MB enter one host, which takes 30 ms.
	const text = `
fabric: {tree: {down: [4, 2], up: [1, 1]}, link: {mtu: 1MiB}}
job: {operation: incast, hosts: 0-3, size: 125MB}
background: {operation: incast, hosts: 4-7, size: 1GB}`
	for _, engine := range []string{"engine=flow", "engine=packet"} {
		r := run(t, text, engine)
		near(t, "the bound", r.LowerBound, 0.03, exactly)
		if r.Bottleneck != "s1.0 -> h0" {
			t.Errorf("the bottleneck is %s", r.Bottleneck)
		}
	}
}

func TestAFlapThatNothingCanOutrunEndsTheJob(t *testing.T) {
	// A message needs about 2 us to arrive, and the link is never up for more than 0.4 us.
	const text = `
fabric: {preset: edr, tree: {down: [4], up: [1]}}
job: {operation: barrier}
failures: [{link: [h0, s1.0], at: 100ns, until: 200ns, every: 500ns}]
recovery: {timeout: 0, detection: 0, recompute: 0, install: 0, multicast: repair}`
	for _, algorithm := range []string{"job.algorithm=ompi", "job.algorithm=in_network"} {
		r := run(t, text, algorithm)
		if r.Status == scenarios.OK {
			t.Errorf("%s finishes", algorithm)
		}
		near(t, algorithm, r.Time, 1000*500e-9, 0.01)
	}
}

func TestAJobLastsUntilItsLastRankDies(t *testing.T) {
	// The senders are done within 0.5 us, and the root needs 1.5 us.
	r := run(t, `
fabric: {preset: edr, tree: {down: [8], up: [1]}}
job: {operation: gather, algorithm: basic_linear, size: 64}
failures: [{hosts: 0, at: 1us}]
recovery: {mode: none}`)
	near(t, "the time", r.Time, 1e-6, exactly)
}

func TestASenderThatRunsAheadStallsItsMessagesCheaply(t *testing.T) {
	// All 50,000 messages stall one by one, and go on at their first retry.
	answer, err := scenarios.Run(t.Context(), parse(t, `
fabric: {preset: edr, tree: {down: [1, 2], up: [1, 1]}}
job: {operation: scatter, algorithm: linear_nb, size: 64, iterations: 50000, compute: 200ns}
failures: [{switch: s2.0, at: 1us, until: 100ms}]`), scenarios.Options{EveryIteration: true})
	if err != nil {
		t.Fatal(err)
	}
	r := answer.Results[0]
	near(t, "the time", r.Time, 1.0737+float64(r.Undisturbed), 1e-3)
}

func TestAGroupOfOneCanDieWhileItCopies(t *testing.T) {
	r := run(t, `
fabric: {preset: edr, tree: {down: [2], up: [1]}}
job: {operation: alltoall, group: {size: 1}}
failures: [{hosts: 1, at: 1us}]`)
	if r.Status == scenarios.OK {
		t.Error("the job finishes")
	}
}
