package calibrate_test

import (
	"errors"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

const (
	osuAllreduce = "# OSU MPI Allreduce Latency Test\n1000 1"
	osuLatency   = "# OSU MPI Latency Test\n1000 1"
	osuPairs     = "# OSU MPI Multiple Bandwidth / Message Rate Test\n# [ pairs: 4 ] [ window size: 1 ]\n1000 1 1"
	osuMultiLat  = "# OSU MPI Multi Latency Test\n1000 1"
	imbColumns   = "#bytes #repetitions t_min[usec] t_max[usec]\n1000 9 1 1"
	ncclColumns  = "# size count type redop root time algbw busbw #wrong\n"
	// The bandwidths are those of an allreduce on 2 ranks, and on 4.
	ncclOfTwo  = ncclColumns + "1000000 1 float sum -1 10 100.00 100.00 0"
	ncclOfFour = ncclColumns + "1000000 1 float sum -1 10 100.00 150.00 0"
	ncclTitle  = "# Collective test starting: all_reduce_perf\n"
	ncclEnds   = ncclTitle + "# Rank 0 Group 0 Pid 1 on a device 0\n# Rank 3 Group 0 Pid 1 on b device 1\n"
)

func TestAPlacementIsNeverGuessed(t *testing.T) {
	for _, c := range []struct{ log, job, want string }{
		{osuAllreduce, "{ranks_per_host: 2}", "set job.ranks to"},
		{osuMultiLat, "{ranks_per_host: 2}", "set job.ranks to"},
		{osuMultiLat, "{ranks: 4}", "set job.ranks_per_host"},
		{osuMultiLat, "{ranks: 5, ranks_per_host: 1}", "job.ranks must be even"},
		{osuPairs, "{}", "how its 8 ranks were placed; set job.ranks_per_host"},
		{"# Benchmarking Bcast\n# #processes = 4\n" + imbColumns, "{}", "set job.ranks_per_host"},
		{"# Benchmarking PingPong\n# #processes = 2\n# ( 6 additional processes waiting in MPI_Barrier)\n" + imbColumns, "{}", "set job.ranks_per_host"},
		{ncclOfFour, "{ranks_per_host: 2}", "set job.ranks to"},
		{ncclOfFour, "{ranks: 4}", "set job.ranks_per_host"},
		{ncclEnds + ncclOfFour, "{}", "set job.ranks_per_host"},
		{ncclEnds + ncclOfFour, "{ranks_per_host: 4}", "job.ranks_per_host is 4, which does not give"},
		{ncclEnds + ncclOfTwo, "{ranks_per_host: 2}", "set job.group"},
	} {
		_, err := calibrate.Validate(t.Context(), scenario(t, nanosecondBytes, "job="+c.job), parsed(t, c.log), scenarios.Options{})
		if _, badInput := errors.AsType[*scenarios.InputError](err); !badInput || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%q with %s gives %v; want an input error with %q", c.log, c.job, err, c.want)
		}
	}
}

func TestTheScenarioSaysWhatTheFileDoesNot(t *testing.T) {
	const idle = "# ( 6 additional processes waiting in MPI_Barrier)\n"
	for _, c := range []struct{ log, job, want, note string }{
		{osuLatency, "{ranks_per_host: 4}", "2/1", "if they shared one, set job.ranks=2"},
		{osuLatency, "{ranks: 2, ranks_per_host: 2}", "2/2", ""},
		{osuAllreduce, "{ranks: 4}", "4/1", "set job.ranks_per_host"},
		{osuAllreduce, "{ranks: 4, ranks_per_host: 2, group: {size: 2}}", "4/2", ""},
		{osuPairs, "{ranks_per_host: 2}", "8/2", ""},
		{osuPairs, "{ranks_per_host: 8}", "8/4", "set job.ranks too"},
		{osuPairs, "{ranks: 8, ranks_per_host: 8}", "8/8", ""},
		{osuMultiLat, "{ranks: 6, ranks_per_host: 3}", "6/3 in 2 at 3", ""},
		{"# Benchmarking PingPong\n# #processes = 2\n" + idle + imbColumns, "{ranks_per_host: 4}", "2/2", ""},
		{"# Benchmarking PingPong\n# #processes = 2\n" + idle + imbColumns, "{ranks_per_host: 4, placement: cyclic}", "2/1", ""},
		{"# Benchmarking PingPong\n# #processes = 2; rank order (rowwise):\n# 0 4\n" + idle + imbColumns, "{ranks_per_host: 4}", "2/1", ""},
		{ncclEnds + ncclOfTwo, "{ranks_per_host: 2, group: {stride: 2}}", "4/2 in 2 at 2", ""},
		{ncclTitle + ncclOfTwo, "{ranks: 4, ranks_per_host: 2}", "4/2", "fit a call on 2 ranks, not 4"},
	} {
		v := validate(t, scenario(t, nanosecondBytes, "job="+c.job), parsed(t, c.log))
		r := v.Results[0]
		got := fmt.Sprintf("%d/%d", r.Ranks, r.RanksPerHost)
		if r.GroupSize > 0 {
			got += fmt.Sprintf(" in %d at %d", r.GroupSize, r.GroupStride)
		}
		notes := strings.Join(v.Notes, "\n")
		if got != c.want || !strings.Contains(notes, c.note) || c.note == "" && notes != "" {
			t.Errorf("%q with %s gives %s and %q; want %s and %q", c.log, c.job, got, notes, c.want, c.note)
		}
	}
}

func TestGroupsRunSideBySide(t *testing.T) {
	var split string
	for rank := range 8 {
		split += fmt.Sprintf("# Rank %d Group %d Pid 1 on h%d device %[2]d\n", rank, rank%4, rank/4)
	}
	const mapped = "# Benchmarking Multi-PingPong\n# ( 2 groups of 2 processes each running simultaneous )\n# Group 0: 0 2\n# Group 1: 1 3\n"
	// In each case the groups span two hosts, and share the one NIC of each.
	for _, c := range []struct {
		name, log, job string
		nanoseconds    float64
	}{
		{"four pairs swap halves of 2 GB", "# Collective test starting: all_gather_perf\n" + split + ncclColumns + "2000000000 1 float none -1 1 2.00 1.00 0", "{}", 4 * 1e9},
		{"three ping-pongs", osuMultiLat, "{ranks: 6, ranks_per_host: 3}", 3 * 1000},
		{"two ping-pongs under -map", mapped + imbColumns, "{ranks_per_host: 2}", 2 * 1000},
	} {
		got := 1e9 * float64(validate(t, scenario(t, nanosecondBytes, "job="+c.job), parsed(t, c.log)).Results[0].Simulated)
		if math.Abs(got/c.nanoseconds-1) > 1e-6 {
			t.Errorf("%s take %v ns; want %v", c.name, got, c.nanoseconds)
		}
	}
}

func TestAFitToRailsLeavesNVLinkAlone(t *testing.T) {
	log := must(measure.Read("../internal/measure/testdata/nccl-split.txt"))(t)
	calibration := fit(t, scenario(t, "fabric: {preset: h100, tree: {down: [2], up: [1]}}\njob: {algorithm: nccl_ring}"), log)
	for _, cost := range calibration.Costs {
		if strings.Contains(cost.Key, "nvlink") && cost.Value != cost.Prior {
			t.Errorf("no group has two GPUs of one host, but got %+v", cost)
		}
	}
	// Each pair moves 1 GiB each way at 400 Gb/s, in 21.5 ms against the 22.4 ms measured.
	if calibration.Before.Median > 0.05 {
		t.Errorf("the preset is off by %v", calibration.Before.Median)
	}
}
