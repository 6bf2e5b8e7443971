package main

import (
	"encoding/json"
	"encoding/xml"
	"errors"
	"flag"
	"io"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// written runs a command that ends in a flag for a file, and returns that file.
func written(t testing.TB, args ...string) string {
	t.Helper()
	path, stderr := filepath.Join(t.TempDir(), "file"), new(strings.Builder)
	if execute(t.Context(), append(args, path), io.Discard, stderr) != answered {
		t.Fatalf("%v: %s", args, stderr)
	}
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

var svgPattern = regexp.MustCompile(`(?s)<svg width.*?</svg>`)

// checkCharts wants a page's charts to be well-formed, with no coordinate that is not a number.
func checkCharts(t *testing.T, page string, atLeast int) {
	t.Helper()
	charts := svgPattern.FindAllString(page, -1)
	if len(charts) < atLeast {
		t.Errorf("the page has %d charts; want %d", len(charts), atLeast)
	}
	for _, svg := range charts {
		var err error
		for decoder := xml.NewDecoder(strings.NewReader(svg)); err == nil; {
			_, err = decoder.Token()
		}
		if !errors.Is(err, io.EOF) || strings.Contains(svg, "NaN") || strings.Contains(svg, "Inf,") {
			t.Errorf("a chart is broken (%v): %.300s", err, svg)
		}
	}
}

func TestEveryAlgorithmHasALesson(t *testing.T) {
	for _, a := range scenarios.StandardCatalog().Algorithms {
		ranks := "6"
		if a.Name == "two_proc" {
			ranks = "2"
		}
		page := written(t, "explain", a.Operation.Name, a.Name, "--ranks", ranks, "--size", "24KiB", "--set", "job.flows=[{from: 0, to: 1, size: 8}]", "--html")
		checkCharts(t, page, 1)
		if !strings.Contains(page, `"title":"Round 1 of `) {
			t.Errorf("%s %s has no first round", a.Operation.Name, a.Name)
		}
	}
}

func TestPagesOfOddResults(t *testing.T) {
	for _, c := range []struct {
		charts int
		line   string
	}{
		{3, "run|allreduce|--set|job={operation: barrier, ranks: 1}"},
		{3, "run|allreduce|--set|job={operation: bcast, ranks: 2, size: [0, 8]}|--set|fabric.preset=ideal"},
		{5, "run|allreduce|--set|job={operation: bcast, ranks: [2, 3, 8], ranks_per_host: 8}"},
		{2, "run|allreduce|--set|job={operation: bcast, ranks: 128}|--set|failures=[{random_hosts: 1}]"},
		{3, "run|broadcast-failure"},
		{3, "run|checkpoint-interval|--set|trials=1"},
		{3, "run|congestion-spreading"},
		{1, "multicast|multicast-example|--set|job.hosts=0"},
		{3, "multicast|multicast-groups|--set|trials=2"},
		{2, "multicast|multicast-study|--set|trials=2|--set|fabric.tree.hosts=256"},
		{1, "fabric|two-hosts|--loads"},
		{1, "tune|allreduce|--set|job={operation: [barrier, bcast], ranks: 4, size: [8, 1KiB]}"},
		{1, "compare|what-if|--set|job={operation: barrier}"},
		{1, "capacity|capacity|--set|job={operation: barrier}|--set|trials=1|--set|capacity.target=1ns"},
		{0, "check|allreduce|--set|job.ranks=4"},
		{0, "list"},
	} {
		t.Run(c.line, func(t *testing.T) {
			page := written(t, append(strings.Split(c.line, "|"), "--html")...)
			checkCharts(t, page, c.charts)
			if !strings.Contains(page, "<td>") {
				t.Error("the page has no table")
			}
		})
	}
}

var hugeRun = []string{"run", "allreduce", "--set", "fabric.tree={down: [32, 32, 16], up: [1, 32, 32]}", "--set", "job={operation: allreduce, algorithm: rabenseifner, size: 4MiB}", "--html"}

func TestAPageOnAHugeFabricIsSmallAndSaysWhatItLeavesOut(t *testing.T) {
	page := written(t, hugeRun...)
	if len(page) > 1<<20 || !strings.Contains(page, "It samples 32 of 16384 ranks") || !strings.Contains(page, "The fabric is folded") {
		t.Errorf("the page has %d bytes, or lacks a remark", len(page))
	}
}

func BenchmarkPage(b *testing.B) {
	for b.Loop() {
		b.ReportMetric(float64(len(written(b, hugeRun...))), "bytes/page")
	}
}

// In a linear alltoall, each of 5 ranks has 4 sends and 4 receives in flight at once. On the ideal fabric
// they share its link, and so all end after 4 x 12,500 bytes at 100 Gb/s, or 4 us.
func TestATraceHasEveryMessageAndNoOverlapWithinAThread(t *testing.T) {
	var trace struct {
		TraceEvents []struct {
			Name, Ph string
			Tid      int
			Ts, Dur  float64
		}
	}
	text := written(t, "run", "--set", "fabric.tree={down: [5], up: [1]}", "--set", "job={operation: alltoall, algorithm: linear, size: 12500, iterations: 3}", "--trace")
	if err := json.Unmarshal([]byte(text), &trace); err != nil {
		t.Fatal(err)
	}
	free, sends := map[int]float64{}, 0
	for _, e := range trace.TraceEvents {
		if e.Ph != "X" {
			continue
		}
		if e.Ts < free[e.Tid] || math.Abs(e.Dur-4) > 0.002 {
			t.Errorf("%+v follows a slice that ends at %v", e, free[e.Tid])
		}
		free[e.Tid] = e.Ts + e.Dur
		if strings.HasPrefix(e.Name, "to ") {
			sends++
		}
	}
	if sends != 3*5*4 {
		t.Errorf("the trace has %d sends; want 60", sends)
	}
}

var update = flag.Bool("update", false, "draw the manual's pictures again")

var numberPattern = regexp.MustCompile(`-?\d+(\.\d+)?(e-?\d+)?`)

// sameDrawing lets coordinates differ in their last digits, as they may between processors.
func sameDrawing(one, other string) bool {
	isNear := func(a, b string) bool {
		x, _ := strconv.ParseFloat(a, 64)
		y, _ := strconv.ParseFloat(b, 64)
		return math.Abs(x-y) < 0.02
	}
	return slices.Equal(numberPattern.Split(one, -1), numberPattern.Split(other, -1)) &&
		slices.EqualFunc(numberPattern.FindAllString(one, -1), numberPattern.FindAllString(other, -1), isNear)
}

func TestTheManualsPicturesAreCurrent(t *testing.T) {
	for picture, args := range map[string][]string{
		"training-frontier.svg": {"capacity", "training-network"},
		"multicast-time.svg":    {"run", "multicast-time-failures"},
		"multicast-plan.svg": {
			"multicast", "--set", "fabric.tree={down: [4, 4], up: [1, 4]}", "--set", `failures=[{hosts: "2,6,11"}, {switch: s2.0}]`,
		},
	} {
		folder := t.TempDir()
		name, _, _ := strings.Cut(picture, "-")
		printed(t, append(args, "--charts", filepath.Join(folder, name+".svg"))...)
		drawn, err := os.ReadFile(filepath.Join(folder, picture))
		if err != nil {
			t.Fatal(err)
		}
		path := "../../docs/" + picture
		if *update {
			if err := os.WriteFile(path, drawn, 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if kept, err := os.ReadFile(path); err != nil || !sameDrawing(string(kept), string(drawn)) {
			t.Errorf("docs/%s is out of date: run go test ./cmd/fabricsim -run PicturesAreCurrent -update", picture)
		}
	}
}
