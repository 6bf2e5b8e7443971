//go:build linux

package main

import (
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

// besidePerftest runs replay and perftest by turns between the guests, and gives the median of each figure.
// Guest 0 reports replay's, and guest 1 perftest's.
func besidePerftest(b *testing.B, replayFlags, perftestCommand, units []string, ours func(outcome) []float64, theirs func(row []float64) []float64) {
	samples := make([][]float64, len(units))
	for b.Loop() {
		output := startShare(b, 7471, 2, replayFlags...)[0].output(b)
		var figures []float64
		if row := perftest(b, perftestCommand[0], perftestCommand[1:]...); guest(b) == 0 {
			figures = ours(outcomes(b, output)[0])
		} else {
			figures = theirs(row)
		}
		for i, figure := range figures {
			samples[i] = append(samples[i], figure)
		}
	}
	for i, unit := range units {
		b.Logf("%s: %.1f", unit, samples[i])
		slices.Sort(samples[i])
		b.ReportMetric(samples[i][len(samples[i])/2], []string{"replay-", "perftest-"}[guest(b)]+unit)
	}
}

func BenchmarkSoftRoCEPingPong(b *testing.B) {
	const least, typical = 2, 4 // columns
	besidePerftest(b, append(scenarioFlags("job={operation: pingpong, size: 8, ranks: 2}"), "--iterations=500"),
		strings.Fields("ib_send_lat --size=8 --iters=500"), []string{"min-us", "median-us"},
		func(r outcome) []float64 { return []float64{r.Fastest * 1e6, r.Time * 1e6} },
		func(row []float64) []float64 { return []float64{row[least], row[typical]} })
}

func BenchmarkSoftRoCEStream(b *testing.B) {
	const average, window = 3, 64 << 18 // a column, and 64 messages of 256 KiB
	besidePerftest(b, append(scenarioFlags("job={operation: stream, size: 256KiB, ranks: 2}"), "--iterations=3", "--warmup=0"),
		strings.Fields("ib_write_bw --size=262144 --iters=192 --tx-depth=64"), []string{"MiB/s"},
		func(r outcome) []float64 { return []float64{window / r.Time / (1 << 20)} },
		func(row []float64) []float64 { return []float64{row[average]} })
}
