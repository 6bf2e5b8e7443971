package scenarios_test

import (
	"fmt"
	"math"
	"reflect"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/tune"
)

// unevenIncast has each host but the first send it a message of another size. It also gives their sum.
func unevenIncast(flows int) (text string, bytes float64) {
	var list strings.Builder
	for i := range flows {
		fmt.Fprintf(&list, "  - {from: %d, to: 0, size: %d}\n", i+1, 100_000+37*i)
		bytes += float64(100_000 + 37*i)
	}
	return fmt.Sprintf("fabric: {link: {rate: 1GB/s, latency: 0s}, tree: {down: [%d], up: [1]}}\njob:\n  operation: flows\n  flows:\n%s", flows+1, &list), bytes
}

// The receiver's link is busy from start to end, and cannot be quicker.
func TestAnUnevenIncastTakesWhatItsBytesTake(t *testing.T) {
	text, bytes := unevenIncast(4000)
	if excess := timeOfText(t, text)/(bytes/1e9) - 1; excess < -1e-9 || excess > 1e-3 {
		t.Errorf("it takes %v longer", excess)
	}
}

func TestCrowdsAgreeWithExactSharing(t *testing.T) {
	for _, text := range []string{
		"fabric: {preset: edr, fat_tree: {radix: 24, hosts: 200, oversubscription: 2}}\njob: {operation: alltoall, algorithm: linear, size: 256KiB, placement: random}",
		"fabric: {fat_tree: {radix: 16, hosts: 200, oversubscription: 3}, routing: hash}\njob: {operation: alltoallv, size: 256KiB, skew: 2}",
		"fabric: {preset: edr, fat_tree: {radix: 24, hosts: 200, oversubscription: 3}, routing: adaptive}\njob: {operation: alltoall, algorithm: linear, size: 256KiB}\n" +
			"failures: [{link: [s1.0, s2.0], rate: 25Gb/s, at: 8ms}]",
	} {
		crowded, exact := timeOfText(t, text), timeOfText(t, text+"\nflow: {exact: true}")
		if math.Abs(crowded/exact-1) > 0.01 {
			t.Errorf("%s: %v s in a crowd, and %v exactly", text, crowded, exact)
		}
	}
}

// A crowd would be 16% off here, since a rank that is a little late meets other rivals in its next round.
func TestContentionInRoundsStaysExact(t *testing.T) {
	const text = `
fabric: {preset: hdr, routing: adaptive, fat_tree: {radix: 24, hosts: 306, oversubscription: 2}}
job: {operation: alltoall, algorithm: mpich_scattered, size: 256KiB}`
	if got, exact := timeOfText(t, text), timeOfText(t, text+"\nflow: {exact: true}"); got != exact {
		t.Errorf("%v s by default, and %v exactly", got, exact)
	}
}

// The root's sends end as they leave, and come faster than its link takes them, so they pile up.
func TestFlowsThatPileUpTakeWhatTheirBytesTake(t *testing.T) {
	const iterations, size = 40_000, 1000
	text := fmt.Sprintf(`
fabric: {link: {rate: 1GB/s, latency: 0s}, tree: {down: [2], up: [1]}, host: {eager_limit: 4KiB, send_overhead: 300ns}}
job: {operation: bcast, algorithm: basic_linear, size: %d, iterations: %d}`, size, iterations)
	if excess := timeOfText(t, text)/(iterations*size/1e9) - 1; excess < -1e-9 || excess > 0.01 {
		t.Errorf("it takes %v longer", excess)
	}
}

// Each of 8 NICs reads 7 blocks of 16 MB, at 10 GB/s for all of them together.
func TestAllThatANICSendsSharesItsReadsOfGPUMemory(t *testing.T) {
	for _, algorithm := range []string{"nccl", "linear"} {
		got := timeOfText(t, `
fabric: {preset: h100, rails: 1, fat_tree: {radix: 64, hosts: 8}, gpu: {direct: {read_rate: 10GB/s}}}
job: {operation: alltoall, size: 16MB, ranks_per_host: 1, buffers: gpu, algorithm: `+algorithm+`}`)
		if want := 7 * 16e6 / 10e9; got < want || got > 1.05*want {
			t.Errorf("%s takes %v s; want a little over %v", algorithm, got, want)
		}
	}
}

// Nothing is parked in a run with a failure to come, though it comes after the end.
func TestParkingChangesNothing(t *testing.T) {
	for _, job := range []string{"size: 64", "size: 16KiB, ranks_per_host: 2", "size: 512KiB", "size: 16KiB, iterations: 2, compute: 5us"} {
		for _, fabric := range []string{"preset: edr", "preset: hdr, rails: 2", "preset: ideal"} {
			text := fmt.Sprintf("fabric: {%s, tree: {down: [12, 11], up: [1, 12]}}\njob: {operation: alltoall, algorithm: linear, %s}\nflow: {exact: true}", fabric, job)
			parked, whole := run(t, text), run(t, text, "failures=[{link: [s1.0, s2.0], at: 1h}]")
			if parked.Time != whole.Time || !reflect.DeepEqual(parked.Parts, whole.Parts) {
				t.Errorf("%s: %v and %+v when parked, or else %v and %+v", text, parked.Time, parked.Parts, whole.Time, whole.Parts)
			}
		}
	}
}

func TestAnAlltoallRunsBesideAJobOfNCCL(t *testing.T) {
	timeOfText(t, `
fabric: {preset: h100, fat_tree: {radix: 64, hosts: 18}}
job: {operation: alltoall, algorithm: linear, size: 4KiB, ranks_per_host: 8, buffers: gpu}
background: [{operation: allreduce, algorithm: nccl_ring, size: 64KiB, ranks: 16}]`)
}

func TestTuningFindsWhatTheFullSearchFinds(t *testing.T) {
	d := parse(t, "fabric: {preset: hdr, tree: {down: [4, 3], up: [1, 2]}}\njob: {ranks_per_host: 2, size: [8, 2KiB, 64KiB, 2MiB]}")
	raced, err := tune.Tune(t.Context(), d, scenarios.Options{})
	full, _ := tune.Tune(t.Context(), d, scenarios.Options{EveryIteration: true})
	if err != nil || len(raced.Results) == 0 || len(raced.Results) != len(full.Results) || tune.RulesFile(raced.Results) != tune.RulesFile(full.Results) {
		t.Fatalf("%v: the rules differ", err)
	}
	for i, own := range raced.Results {
		if other := full.Results[i]; own.Time != other.Time || own.DefaultTime != other.DefaultTime || own.Algorithm != other.Algorithm {
			t.Errorf("got %+v; want %+v", own, other)
		}
	}
}
