package ranges_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

func BenchmarkKnownOptima(b *testing.B) {
	var requests []ranges.Request
	for _, in := range optima(b) {
		requests = append(requests, in.request(b))
	}
	times := make([]time.Duration, len(requests))
	for b.Loop() {
		for i, r := range requests {
			start := time.Now()
			unchecked(b, ranges.Backtracking{}, newProblem(b, r))
			times[i] += time.Since(start)
		}
	}
	slices.Sort(times)
	b.ReportMetric(float64(times[len(times)/2])/float64(b.N), "median-ns")
	b.ReportMetric(float64(times[len(times)-1])/float64(b.N), "max-ns")
}

// BenchmarkGreedyScaling has a tenth of the hosts failed, and includes finding the runs.
func BenchmarkGreedyScaling(b *testing.B) {
	for _, kind := range []string{"any-root", "broadcast-tree", "tapered"} {
		for _, size := range []struct{ levels, hosts int }{{5, 1000}, {6, 4096}, {7, 10_000}, {9, 100_000}, {10, 1_000_000}} {
			b.Run(fmt.Sprint(kind, "/", size.hosts), func(b *testing.B) {
				shape := quaternary(size.levels)
				shape.Hosts = size.hosts
				if kind == "tapered" {
					shape = halved(shape)
				}
				r := withFailures(newTree(b, shape), kind == "broadcast-tree", size.hosts/10, 0)
				var plan ranges.Plan
				for b.Loop() {
					plan = unchecked(b, ranges.Greedy{}, newProblem(b, r))
				}
				b.ReportMetric(float64(len(plan.Steps)), "steps")
			})
		}
	}
}

// halved gives every switch half as many links up as down.
func halved(shape fattree.Shape) fattree.Shape {
	shape.Up = append([]int{1}, slices.Repeat([]int{2}, len(shape.Down)-1)...)
	return shape
}

// BenchmarkExactReach draws a new instance for each iteration, and reports the share that is proved
// within the default budget.
func BenchmarkExactReach(b *testing.B) {
	for _, c := range []struct {
		kind          string
		shape         fattree.Shape
		failed, links float64
	}{
		{"broadcast-tree", quaternary(6), 0.008, 0},
		{"broadcast-tree", quaternary(6), 0.1, 0},
		{"broadcast-tree", quaternary(8), 0.008, 0},
		{"broadcast-tree", quaternary(8), 0.1, 0},
		{"tapered", halved(quaternary(6)), 0.008, 0},
		{"tapered", halved(quaternary(6)), 0.1, 0},
		{"any-root", quaternary(4), 0.05, 0.1},
		{"any-root", quaternary(6), 0.008, 0.01},
		{"any-root", quaternary(6), 0.008, 0.1},
	} {
		tree := newTree(b, c.shape)
		b.Run(fmt.Sprintf("%s/%d/hosts=%v/links=%v", c.kind, tree.Hosts(), c.failed, c.links), func(b *testing.B) {
			seed, proved := 0, 0
			for ; b.Loop(); seed++ {
				r := withFailures(tree, c.kind == "broadcast-tree", int(c.failed*float64(tree.Hosts())+0.5), seed)
				failLinks(r, c.links, seed)
				if checked(b, ranges.Backtracking{}, newProblem(b, r)).Optimal {
					proved++
				}
			}
			b.ReportMetric(float64(proved)/float64(seed), "proved")
		})
	}
}
