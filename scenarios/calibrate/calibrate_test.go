package calibrate_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

// At 8 Gb/s a byte takes a nanosecond.
const nanosecondBytes = "fabric: {tree: {down: [8], up: [1]}, link: {rate: 8Gb/s}}"

func parsed(t testing.TB, text string) measure.Log { return must(measure.Parse("log", text))(t) }

// simulated is what a scenario's job takes, as if it had been measured.
func simulated(t testing.TB, d *scenarios.Document) measure.Log {
	table := "operation,algorithm,ranks,size_bytes,time_s\n"
	for _, r := range must(scenarios.Run(t.Context(), d, scenarios.Options{}))(t).Results {
		table += fmt.Sprintf("%s,%s,%d,%d,%g\n", r.Operation, r.Algorithm, r.Ranks, r.Size, float64(r.Time))
	}
	return parsed(t, table)
}

func TestPointsAreSimulatedAsTheyWereMeasured(t *testing.T) {
	const ranks = "# Rank 0 Pid 1 on a device 0\n# Rank 1 Pid 1 on b device 0\n"
	for _, c := range []struct {
		name, log   string
		settings    []string
		nanoseconds float64
	}{
		{"half a round trip", "# OSU MPI Latency Test\n1000 1", []string{"job.ranks_per_host=4"}, 1000},
		{"a window and its acknowledgement", "# OSU MPI Bandwidth Test\n1000 1", []string{"fabric.link.latency=50ns"}, 100 + 64*1000 + 100},
		{"pairs that share a NIC", "# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 3 ] [ window size: 2 ]\n1000 1 1", []string{"job.ranks_per_host=3"}, 3 * 2 * 1000},
		// The three leaves end at 1000, 2000 and 3000, and the root with the last.
		{"the mean over ranks", "# OSU MPI Gather Latency Test\n1000 1", []string{"job={ranks: 4, algorithm: basic_linear}"}, (1000 + 2000 + 3000 + 3000) / 4},
		{"the slowest rank", "# Benchmarking Gather\n# #processes = 4\n#bytes #repetitions t_min[usec] t_max[usec]\n1000 9 1 1", []string{"job={algorithm: basic_linear, ranks_per_host: 1}"}, 3000},
		{"a block of the total", "# OSU MPI Reduce_scatter Latency Test\n4000 1", []string{"job={hosts: 0-3, algorithm: ring}"}, 3 * 1000},
		{"verbs without a library", "#bytes #iterations t_typical[usec]\n1000 9 1", []string{"fabric.host={eager_limit: 1MB, copy_rate: 1GB/s}"}, 1000},
		{"a long pipeline", "# Collective test starting: all_gather_perf\n" + ranks + "# size count type time algbw busbw\n2000000000 1 float 1 1 1", nil, 1e9},
	} {
		got := 1e9 * float64(validate(t, scenario(t, nanosecondBytes, c.settings...), parsed(t, c.log)).Results[0].Simulated)
		if math.Abs(got/c.nanoseconds-1) > 1e-6 {
			t.Errorf("%s takes %v ns; want %v", c.name, got, c.nanoseconds)
		}
	}
}

func TestErrorsAreSummarised(t *testing.T) {
	// Each takes 1 us, so the errors are 0, +25%, -50% and +100%.
	v := validate(t, scenario(t, nanosecondBytes), parsed(t, "operation,ranks,size_bytes,time_us\n"+
		"pingpong,2,1000,1\npingpong,2,1000,0.8\npingpong,2,1000,2\npingpong,2,1000,0.5"))
	if got, want := fmt.Sprintf("%d %.3f %.3f %.3f", v.Points, v.Median, v.P90, v.Bias), "4 0.375 0.850 0.125"; got != want || v.Worst(1)[0].Line != 5 {
		t.Errorf("got %s and the worst on line %d; want %s and line 5", got, v.Worst(1)[0].Line, want)
	}
}

func TestATableIsTimedAsRunTimesIt(t *testing.T) {
	const text = "fabric: {preset: h100, tree: {down: [3], up: [1]}}\njob: {ranks_per_host: 2, buffers: gpu, iterations: 2, operation: [allreduce, bcast, allgather]}"
	for _, c := range []struct {
		job    []string
		within float64
	}{
		{[]string{"job.algorithm=all", "job.size=[8, 1MiB]"}, 1e-9},
		{[]string{"job.algorithm=[nccl_ring, nccl_tree]", "job.size=1GiB"}, 0.02}, // These are extrapolated.
	} {
		v := validate(t, scenario(t, text), simulated(t, scenario(t, text, c.job...)))
		if worst := v.Worst(1)[0]; math.Abs(worst.Error) > c.within {
			t.Errorf("%+v is not within %v", worst, c.within)
		}
	}
}

func TestWhatIsUnstatedIsAskedFor(t *testing.T) {
	for log, want := range map[string]string{
		"# OSU MPI Allreduce Latency Test\n8 1":                                                "log: line 2: the file does not say how many ranks ran; set job.ranks",
		"# size count type redop root time algbw busbw #wrong\n8 2 float none -1 9 1 0.75 N/A": "set job.operation to one of allgather",
		"operation,ranks,size_bytes,time_us\nbcast,9,8,1":                                      "log: line 2: job.ranks: 9 ranks at 1 per host need 9 hosts",
		"operation,algorithm,ranks,size_bytes,time_us\nbcast,binomal,2,8,1":                    "binomial",
		"operation,algorithm,ranks,size_bytes,time_us\nbcast,all,2,8,1":                        "name one algorithm",
		"Pong from h (Lid 2): time 0.048 ms":                                                   "ibping does not time",
	} {
		_, err := calibrate.Calibrate(t.Context(), scenario(t, nanosecondBytes), parsed(t, log), scenarios.Options{})
		if _, badInput := errors.AsType[*scenarios.InputError](err); !badInput || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v; want an input error with %q", err, want)
		}
	}
}

func TestAFitFindsTheMachineThatMadeTheData(t *testing.T) {
	const unseen = "job={operation: [alltoall, bcast, allreduce], ranks: 7, size: [64, 48KiB, 3MiB]}"
	for _, c := range []struct {
		preset, job  string
		truth        []string
		undetermined string
	}{
		{"ideal", "{operation: pingpong, size: 1B..4MiB}", []string{"fabric.link={rate: 37Gb/s, latency: 2us}"}, "fabric.nic.pci_rate"},
		{"ideal", "{operation: [pingpong, bandwidth, gather, reduce], ranks: 4, size: [8, 4KiB, 128KiB, 16MiB]}", []string{
			"fabric.link={rate: 37Gb/s, latency: 2us}", "fabric.host={send_overhead: 400ns, recv_overhead: 300ns, reduce_rate: 2GB/s, copy_rate: 6GB/s}",
		}, "fabric.nic.pci_rate"},
		{"edr", "{operation: [pingpong, bandwidth, gather, reduce], ranks: 4, size: [8, 512, 4KiB, 16KiB, 32KiB, 128KiB, 1MiB, 16MiB]}", []string{
			"fabric.link.rate=70Gb/s", "fabric.nic.latency=900ns", "fabric.host={send_overhead: 300ns, eager_limit: 32KiB, reduce_rate: 3GB/s}",
		}, "fabric.switch.latency"},
	} {
		text := "fabric: {tree: {down: [8], up: [1]}, preset: " + c.preset + "}"
		calibration := fit(t, scenario(t, text), simulated(t, scenario(t, text, append(c.truth, "job="+c.job)...)))
		if v := validate(t, calibration.Fitted, simulated(t, scenario(t, text, append(c.truth, unseen)...))); v.P90 > 0.03 {
			t.Errorf("from %s, other jobs are off by %+v with %+v", c.preset, v.Errors, calibration.Costs)
		}
		if !slices.Contains(calibration.Undetermined, c.undetermined) {
			t.Errorf("from %s, %s is not among the undetermined %v", c.preset, c.undetermined, calibration.Undetermined)
		}
		for _, cost := range calibration.Costs {
			if !cost.Determined && cost.Value != cost.Prior {
				t.Errorf("%+v has left its prior", cost)
			}
		}
	}
}

const twoHosts, latencies = "fabric: {preset: edr, tree: {down: [2], up: [1]}}", "# OSU MPI Latency Test\n1 2.1\n2 2.1\n4 2.11\n8 2.1\n16 2.12"

func TestSmallMessagesDetermineOnlyLatency(t *testing.T) {
	for _, cost := range fit(t, scenario(t, twoHosts), parsed(t, latencies)).Costs {
		if cost.Determined != (cost.Key == "fabric.nic.latency") {
			t.Errorf("got %+v", cost)
		}
	}
}

func TestAFitIsTheSameOnAnyNumberOfCores(t *testing.T) {
	on := func(workers int) calibrate.Calibration {
		return must(calibrate.Calibrate(t.Context(), scenario(t, twoHosts), parsed(t, latencies+"\n65536 19\n1048576 130"), scenarios.Options{Workers: workers}))(t)
	}
	if one, five := on(1), on(5); !reflect.DeepEqual(one, five) {
		t.Errorf("one worker gives %+v, and five %+v", one.Costs, five.Costs)
	}
}

func TestAFitCanBeInterrupted(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := calibrate.Calibrate(ctx, scenario(t, twoHosts), parsed(t, latencies), scenarios.Options{Progress: func(int, int) { cancel() }})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func ExampleCalibrate() {
	document, _ := scenarios.Parse("mine.yaml", "fabric: {tree: {down: [2], up: [1]}, link: {latency: 1us}}")
	// Two links of 1.5 us each, at 50 Gb/s.
	log, _ := measure.Parse("osu.txt", "# OSU MPI Latency Test\n0 3\n100 3.016\n1000 3.16\n100000 19\n1000000 163\n10000000 1603")
	calibration, _ := calibrate.Calibrate(context.Background(), document, log, scenarios.Options{})
	for _, cost := range calibration.Costs {
		if cost.Determined {
			fmt.Printf("%s was %s\n", cost.Key, cost.Prior)
		}
	}
	fmt.Printf("the median error falls from %.0f%% to %.0f%%\n", 100*calibration.Before.Median, 100*calibration.Median)
	// Output:
	// fabric.link.rate was 100Gb/s
	// fabric.link.latency was 1us
	// the median error falls from 41% to 0%
}
