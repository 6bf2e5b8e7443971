//go:build linux

package main

import (
	_ "embed"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// htsimFlags lifts its default end, a simulated millisecond, which would cut the first case short.
//
//go:embed testdata/htsim-flags.txt
var htsimFlags string

var htsimFinishPattern = regexp.MustCompile(`finished at ([\d.]+)`)

// BenchmarkBesideHtsim runs a random permutation on both, with 100 Gb/s links of 1 us and 4 KiB packets.
func BenchmarkBesideHtsim(b *testing.B) {
	program := os.Getenv("HTSIM_ROCE")
	if program == "" {
		b.Skip("set HTSIM_ROCE to the absolute path of htsim's program htsim_roce")
	}
	fabricsim := build(b)
	for _, c := range []struct {
		down, up    string
		hosts, size int
		// htsim keeps 12 bytes for each pair of hosts, which makes 48 GiB at 65,536.
		peerFits bool
	}{
		{"8,8,16", "1,8,8", 1024, 2 << 20, true},
		{"16,16,32", "1,16,16", 8192, 256 << 10, true},
		{"32,32,64", "1,32,32", 65536, 256 << 10, false},
	} {
		b.Run(strconv.Itoa(c.hosts), func(b *testing.B) {
			ours, result := fabricsim.run(b, collectiveOn(c.down, c.up, "permutation", "direct", c.size, "fabric.preset=edr", "engine=packet")...)
			b.ReportMetric(1e6*result.Seconds, "simulated-us")
			if c.peerFits {
				reportRatios(b, ours, runHtsim(b, program, c.hosts, c.size))
			}
		})
	}
}

func runHtsim(b *testing.B, program string, hosts, size int) cost {
	var matrix strings.Builder
	fmt.Fprintf(&matrix, "Nodes %d\nConnections %[1]d\n", hosts)
	order := rand.New(rand.NewPCG(1, 1)).Perm(hosts)
	for i, from := range order {
		fmt.Fprintf(&matrix, "%d->%d id %d start 0 size %d\n", from, order[(i+1)%hosts], i+1, size)
	}
	folder := b.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "matrix"), []byte(matrix.String()), 0o600); err != nil {
		b.Fatal(err)
	}
	command := exec.Command(program, append(strings.Fields(htsimFlags), "-tm", "matrix", "-nodes", strconv.Itoa(hosts))...)
	command.Dir = folder
	spent, output := measure(b, command)
	var finishes []float64
	for _, parts := range htsimFinishPattern.FindAllStringSubmatch(output, -1) {
		finish, err := strconv.ParseFloat(parts[1], 64)
		if err != nil {
			b.Fatal(err)
		}
		finishes = append(finishes, finish)
	}
	if len(finishes) < hosts {
		b.Fatalf("htsim finished %d of %d flows", len(finishes), hosts)
	}
	b.ReportMetric(slices.Max(finishes), "peer-simulated-us")
	return spent
}
