package scenarios_test

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/multicast"
	"github.com/fabricsim/fabricsim/scenarios/tune"
	"github.com/fabricsim/fabricsim/scenarios/whatif"
)

func BenchmarkCrowds(b *testing.B) {
	incast, _ := unevenIncast(10_000)
	for _, c := range []struct{ name, text string }{
		{"linear on a full tree", "fabric: {preset: edr, fat_tree: {radix: 64, hosts: 1024}}\njob: {operation: alltoall, algorithm: linear, size: 1MiB}"},
		{"linear at random", "fabric: {preset: edr, fat_tree: {radix: 36, hosts: 512, oversubscription: 2}}\njob: {operation: alltoall, algorithm: linear, size: 256KiB, placement: random}"},
		{"32 ranks a host", "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 64}}\njob: {operation: alltoall, size: 16KiB, ranks_per_host: 32}"},
		{"4096 hosts", "fabric: {preset: edr, fat_tree: {radix: 64, hosts: 4096}}\njob: {operation: alltoall, size: 4KiB}"},
		{"uneven incast", incast},
	} {
		b.Run(c.name, func(b *testing.B) { benchmarkQuestion(b, scenarios.Run, parse(b, c.text)) })
	}
}

func BenchmarkSearches(b *testing.B) {
	b.Run("tune allreduce", func(b *testing.B) {
		benchmarkQuestion(b, tune.Tune, parse(b, "fabric: {preset: ndr, fat_tree: {radix: 64, hosts: 16}}\njob: {operation: allreduce, ranks_per_host: 112}"))
	})
	b.Run("tune all", func(b *testing.B) {
		benchmarkQuestion(b, tune.Tune, parse(b, "fabric: {preset: hdr, fat_tree: {radix: 40, hosts: 256}}"))
	})
	b.Run("multicast groups", func(b *testing.B) {
		benchmarkQuestion(b, multicast.Plan, parse(b, "fabric: {preset: edr, fat_tree: {radix: 64, hosts: 65536}}\nmulticast: {groups: 640, group_size: 32}"))
	})
	b.Run("capacity", func(b *testing.B) {
		benchmarkQuestion(b, func(ctx context.Context, d *scenarios.Document, options scenarios.Options) (scenarios.Answer[whatif.Design], error) {
			search, err := whatif.Capacity(ctx, d, options)
			return search.Answer, err
		}, builtIn(b, "capacity", "fabric.fat_tree.hosts=1280"))
	})
}

func benchmarkQuestion[R any](b *testing.B, ask scenarios.Question[R], d *scenarios.Document) {
	for b.Loop() {
		if _, err := ask(b.Context(), d, scenarios.Options{Workers: 1}); err != nil {
			b.Fatal(err)
		}
	}
}

// drawAlltoall gives one that posts all its messages at once, on 150 to 400 hosts.
func drawAlltoall(random *rand.Rand) string {
	fabric := fmt.Sprintf("preset: %s, routing: %s, fat_tree: {radix: %s, hosts: %d, oversubscription: %s}",
		pick(random, "ideal", "edr", "hdr", "ndr", "opa100", "roce100"), pick(random, "dmodk", "dmodk", "hash", "adaptive"),
		pick(random, "16", "24", "40"), 150+random.IntN(250), pick(random, "1", "2", "3"))
	job := fmt.Sprintf("operation: %s, size: %s, placement: %s",
		pick(random, "alltoall, algorithm: linear", "alltoall, algorithm: linear, iterations: 2", "alltoallv, skew: 1"),
		pick(random, "32KiB", "256KiB", "1MiB"), pick(random, "block", "random"))
	return fmt.Sprintf("fabric: {%s}\njob: {%s}", fabric, job)
}

// BenchmarkCrowdError reports how far crowds are from exact sharing, over the cases in which one formed.
func BenchmarkCrowdError(b *testing.B) {
	for b.Loop() {
		random := rand.New(rand.NewPCG(1, 2))
		var misses []float64
		for range 60 {
			text := drawAlltoall(random)
			crowded, exact := run(b, text).Time, run(b, text, "flow.exact=true").Time
			miss := 100 * math.Abs(float64(crowded/exact)-1)
			if miss > 0 {
				misses = append(misses, miss)
			}
			if miss > 1 {
				b.Logf("%v, and exactly %v:\n%s", crowded, exact, text)
			}
		}
		slices.Sort(misses)
		b.ReportMetric(float64(len(misses)), "crowds")
		b.ReportMetric(misses[len(misses)/2], "median-%")
		b.ReportMetric(slices.Max(misses), "worst-%")
	}
}
