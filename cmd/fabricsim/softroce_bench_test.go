//go:build linux

package main

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

var perftestRow = regexp.MustCompile(`(?m)^ *\d+ +\d+ +[\d.]+ .*$`)

// perftest runs a server and its client, and returns one column of the client's row of figures.
func perftest(b *testing.B, command string, column int) float64 {
	args := strings.Fields(command + " --ib-dev=rxe0 --gid-index=1 --CPU-freq")
	for range 5 { // On a busy host it can fail to gauge the guest's clock, and then gives no figures.
		server := start(b, nil, args[0], args[1:]...)
		var client *process
		await(b, "the server", func() bool {
			client = start(b, nil, args[0], append(args[1:], "127.0.0.1")...)
			return client.Wait() == nil
		})
		for _, row := range perftestRow.FindAllString(string(server.output(b))+client.stdout.String(), -1) {
			if figure, err := strconv.ParseFloat(strings.Fields(row)[column], 64); err == nil {
				return figure
			}
		}
		b.Log(&client.stderr)
	}
	b.Fatal("perftest gave no figures")
	return 0
}

// besidePerftest runs replay and perftest by turns, and reports the median of each.
func besidePerftest(b *testing.B, unit string, replayFlags []string, fromSeconds func(float64) float64, command string, column int) {
	if os.Getenv("SOFTROCE_GUESTS") != "1" {
		b.Skip("this runs inside the guest of '.ci/softroce bench'")
	}
	var ours, theirs []float64
	for b.Loop() {
		output := start(b, nil, "fabricsim", append([]string{"replay", "--local"}, replayFlags...)...).output(b)
		ours, theirs = append(ours, fromSeconds(outcomes(b, output)[0].Time)), append(theirs, perftest(b, command, column))
	}
	b.Logf("replay %.1f, perftest %.1f", ours, theirs)
	b.ReportMetric(slices.Sorted(slices.Values(ours))[len(ours)/2], "replay-"+unit)
	b.ReportMetric(slices.Sorted(slices.Values(theirs))[len(theirs)/2], "perftest-"+unit)
}

func BenchmarkSoftRoCEPingPong(b *testing.B) {
	const typicalColumn, trips = 4, 20 // As in perftest, one round trip follows another.
	besidePerftest(b, "us", append(scenarioFlags("job={operation: pingpong, size: 8, ranks: 2, iterations: 20}"), "--iterations=50"),
		func(seconds float64) float64 { return seconds * 1e6 / trips }, "ib_send_lat --size=8 --iters=1000", typicalColumn)
}

func BenchmarkSoftRoCEStream(b *testing.B) {
	const averageColumn, mebibytes = 3, 16 // 64 messages of 256 KiB
	besidePerftest(b, "MiB/s", append(scenarioFlags("job={operation: stream, size: 256KiB, ranks: 2}"), "--iterations=3", "--warmup=0"),
		func(seconds float64) float64 { return mebibytes / seconds }, "ib_write_bw --size=262144 --iters=192 --tx-depth=64", averageColumn)
}
