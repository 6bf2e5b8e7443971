package calibrate_test

import (
	"encoding/csv"
	"flag"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gonum.org/v1/gonum/stat"

	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ncclRun is a row of the published table of NCCL's times.
type ncclRun struct {
	cluster, preset, operation, algorithm, sharp string
	hosts                                        int
	// settings are what the run's environment changed.
	settings string
	point    measure.Point
}

func ncclRuns(t *testing.T, keep func(r *ncclRun) bool) (runs []ncclRun) {
	file, err := os.Open(filepath.Join(published, "nccl/all.csv"))
	if err != nil {
		t.Skip("the published measurements are not beside the repository")
	}
	records := must(csv.NewReader(file).ReadAll())(t)
	if err := file.Close(); err != nil {
		t.Fatal(err)
	}
	for line, record := range records[1:] {
		cell := func(column string) string { return record[slices.Index(records[0], column)] }
		number := func(column string) float64 { return must(strconv.ParseFloat(cell(column), 64))(t) }
		r := ncclRun{cluster: cell("cluster"), operation: cell("operation"), algorithm: cell("algorithm"), sharp: cell("sharp"), hosts: int(number("hosts"))}
		r.preset, _, _ = strings.Cut(strings.ToLower(cell("gpu")), "-")
		perHost := int(number("gpus_per_host"))
		r.point = measure.Point{
			File: r.cluster, Line: line + 2, Library: measure.NCCL, Operations: []string{r.operation}, OnGPU: true, Total: true,
			Algorithm: map[string]string{"ring": "nccl_ring", "tree": "nccl_tree", "nvlstree": "nccl_nvls_tree"}[r.algorithm],
			Layout:    measure.Layout{Ranks: r.hosts * perHost, RanksPerHost: perHost}, Size: units.Bytes(number("size_bytes")), Seconds: number("time_us") / 1e6,
		}
		if cell("nvls") == "off" {
			r.settings += " fabric.gpu.nvlink.multicast=false"
		}
		if r.sharp == "on" {
			r.settings += " fabric.switch.sharp=true"
		}
		if cell("protocol") != "default" {
			r.settings += " job.protocol=" + cell("protocol")
		}
		if keep(&r) {
			runs = append(runs, r)
		}
	}
	return runs
}

func logOf(runs []ncclRun) (log measure.Log) {
	for _, r := range runs {
		log.Points = append(log.Points, r.point)
	}
	return log
}

// fromPresets simulates each run on its GPU's preset.
func fromPresets(t *testing.T, runs []ncclRun) []calibrate.Comparison {
	results := make([]calibrate.Comparison, 0, len(runs))
	for len(runs) > 0 {
		first := runs[0]
		count := slices.IndexFunc(runs, func(r ncclRun) bool { return r.preset != first.preset || r.settings != first.settings })
		if count < 0 {
			count = len(runs)
		}
		d := scenario(t, fmt.Sprintf("fabric: {preset: %s, fat_tree: {radix: 64, hosts: 360}}", first.preset), strings.Fields(first.settings)...)
		results = append(results, validate(t, d, logOf(runs[:count])).Results...)
		runs = runs[count:]
	}
	return results
}

func medianError(results []calibrate.Comparison) float64 {
	var sizes []float64
	for _, c := range results {
		sizes = append(sizes, math.Abs(c.Error))
	}
	slices.Sort(sizes)
	return stat.Quantile(0.5, stat.Empirical, sizes, nil)
}

// isHealthy leaves out the anomalies that the sources' notes describe.
func (r *ncclRun) isHealthy() bool {
	switch r.cluster {
	case "azure-ndv4": // Its plateau is 62% of its ports, for no known reason.
		return r.hosts == 1
	case "mit-engaging-b200": // Its allreduce reaches two thirds of what its allgather does.
		return r.operation != "allreduce"
	case "together-b200-a": // Its plain rings reach 305 GB/s, and those with more channels, or on its twin, 385.
		isPlainRing := r.algorithm == "ring" || r.sharp == "off" && (r.operation == "allgather" || r.operation == "reduce_scatter")
		return !isPlainRing || r.hosts == 1
	}
	return true
}

const large = 256 * units.MiB

// fittedTo reports whether a preset's figures were fitted to the run.
func (r *ncclRun) fittedTo() bool {
	switch r.cluster {
	case "aiconfigurator":
		return r.preset != "h200"
	case "nvidia-dgx-h100", "issue322-h100":
		return true
	case "together-b200-a":
		return r.hosts <= 4 || r.operation == "sendrecv"
	case "coreweave-gb200":
		return r.hosts <= 18
	}
	return false
}

func TestSendrecvInsideAHostTakesAllChannels(t *testing.T) {
	runs := ncclRuns(t, func(r *ncclRun) bool { return r.hosts == 1 && r.operation == "sendrecv" })
	if got := medianError(fromPresets(t, runs)); got > 0.1 {
		t.Errorf("the error is %.1f%%", 100*got)
	}
}

func TestGPUPresets(t *testing.T) {
	if testing.Short() {
		t.Skip("it takes some seconds")
	}
	inside := func(r *ncclRun) bool { return r.hosts == 1 && r.preset != "gb300" }
	across := func(r *ncclRun) bool {
		return r.hosts > 1 && r.point.Size >= large && r.isHealthy() && slices.Contains([]string{"together-b200-a", "mit-engaging-b200", "coreweave-gb200"}, r.cluster)
	}
	for _, c := range []struct {
		name   string
		keep   func(r *ncclRun) bool
		median float64
	}{
		{"one host, fitted", func(r *ncclRun) bool { return inside(r) && r.fittedTo() }, 0.1},
		{"one host, predicted", func(r *ncclRun) bool { return inside(r) && !r.fittedTo() }, 0.12},
		{"InfiniBand, fitted", func(r *ncclRun) bool { return across(r) && r.fittedTo() }, 0.1},
		{"InfiniBand, predicted", func(r *ncclRun) bool { return across(r) && !r.fittedTo() }, 0.1},
	} {
		t.Run(c.name, func(t *testing.T) {
			runs := ncclRuns(t, c.keep)
			results := fromPresets(t, runs)
			median := medianError(results)
			t.Logf("%d points, median error %.1f%%", len(results), 100*median)
			if median > c.median {
				t.Errorf("want at most %v", c.median)
			}
		})
	}
}

var polaris = flag.Bool("polaris", false, "also predict Polaris, which takes a minute")

// TestGPUPredictions calibrates on a cluster's small runs, and predicts its larger ones at all sizes.
func TestGPUPredictions(t *testing.T) {
	if testing.Short() {
		t.Skip("the fits take some seconds")
	}
	type prediction struct {
		cluster, scenario string
		mostFitted        int
		median            float64
	}
	cases := []prediction{{"azure-ndv4", "fabric: {preset: a100, fat_tree: {radix: 64, hosts: 16}}", 2, 0.25}}
	if *polaris {
		cases = append(cases, prediction{"polaris-a100", "fabric: {preset: a100, rails: 2, gpu: {count: 4}, fat_tree: {radix: 64, hosts: 540}}", 8, 0.25})
	}
	for _, c := range cases {
		t.Run(c.cluster, func(t *testing.T) {
			runs := func(small bool) []ncclRun {
				return ncclRuns(t, func(r *ncclRun) bool {
					return r.cluster == c.cluster && r.hosts <= c.mostFitted == small && (small || r.operation != "alltoall")
				})
			}
			calibration := fit(t, scenario(t, c.scenario), logOf(runs(true)))
			v := validate(t, calibration.Fitted, logOf(runs(false)))
			t.Logf("fitted %+v; predicted %+v", calibration.Errors, v.Errors)
			if v.Median > c.median {
				t.Errorf("want a median of at most %v", c.median)
			}
		})
	}
}
