//go:build linux

package main

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var perftestRow = regexp.MustCompile(`(?m)^ *\d+ +\d+ +[\d.]+ .*$`)

// perftest runs a server in guest 0 and its client in guest 1, and returns the figures of the client,
// which alone has them all.
func perftest(b *testing.B, program string, args ...string) (figures []float64) {
	args = append(args, "--ib-dev=rxe0", "--gid-index=1", "--CPU-freq")
	if guest(b) == 0 {
		start(b, nil, program, args...).output(b)
		return nil
	}
	var client *process
	await(b, "the server", func() bool {
		client = start(b, nil, program, append(args, firstGuest)...)
		return client.Wait() == nil
	})
	for field := range strings.FieldsSeq(perftestRow.FindString(client.stdout.String())) {
		figure, _ := strconv.ParseFloat(field, 64)
		figures = append(figures, figure)
	}
	return figures
}

// BenchmarkSoftRoCE runs replay and perftest by turns between the guests, and gives the median of
// each. Guest 0 reports replay's, and guest 1 perftest's.
func BenchmarkSoftRoCE(b *testing.B) {
	const typicalLatency, averageBandwidth, window = 4, 3, 64
	compare := func(name, unit, job string, runs int, ours func(seconds float64) float64, theirs func(*testing.B) []float64, column int, scale float64) {
		b.Run(name, func(b *testing.B) {
			var figures []float64
			for b.Loop() {
				args := append(scenarioFlags("job="+job, "job.ranks=2"), fmt.Sprint("--iterations=", runs), fmt.Sprint("--warmup=", runs/10))
				output := startShare(b, 7471, 2, args...)[0].output(b)
				if row := theirs(b); guest(b) == 0 {
					figures = append(figures, ours(outcomes(b, output)[0].Time))
				} else {
					figures = append(figures, row[column]*scale)
				}
			}
			b.Logf("%.1f", figures)
			slices.Sort(figures)
			b.ReportMetric(figures[len(figures)/2], []string{"replay-", "perftest-"}[guest(b)]+unit)
		})
	}
	compare("pingpong", "us", "{operation: pingpong, size: 8}", 1000, func(seconds float64) float64 { return seconds * 1e6 },
		func(b *testing.B) []float64 { return perftest(b, "ib_send_lat", "--size=8", "--iters=1000") }, typicalLatency, 1)
	compare("stream", "MB/s", "{operation: stream, size: 256KiB}", 3, func(seconds float64) float64 { return window << 18 / seconds / 1e6 },
		func(b *testing.B) []float64 {
			return perftest(b, "ib_write_bw", "--size=262144", "--iters=192", fmt.Sprint("--tx-depth=", window))
		}, averageBandwidth, 1<<20/1e6) // Its MB are MiB.
}
