package whatif

import (
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestGivingDesignsUpKeepsTheFrontierAndTheCheapest(t *testing.T) {
	defer func(usual int64) { costlySearch = usual }(costlySearch)
	costlySearch = 0
	for _, percentile := range []string{"null", "70%"} {
		d, _ := scenarios.Parse("search", `
fabric: {preset: edr, fat_tree: {hosts: 24}}
job: {mix: [{operation: allreduce, size: 1MiB, weight: 3}, {operation: alltoall, size: 64KiB, algorithm: [linear, pairwise]}], placement: random}
trials: 4
prices: {switch: 10, port: 1, cable: 2, nic: 3}
capacity: {target: 1ms, percentile: `+percentile+`, radix: [8, 12, 16], oversubscription: [1, 2, 5], rails: [1, 2]}`)
		quick, err := Capacity(t.Context(), d, scenarios.Options{})
		full, _ := Capacity(t.Context(), d, scenarios.Options{EveryIteration: true})
		if err != nil || !slices.ContainsFunc(quick.Results, func(d Design) bool { return d.Status == scenarios.Overdue }) {
			t.Fatalf("no design was given up: %v", err)
		}
		matters := func(search Search) (times []scenarios.Seconds) {
			for _, d := range search.Results {
				if d.Frontier || d.Meets {
					times = append(times, d.Time)
				}
			}
			return times
		}
		if !slices.Equal(matters(quick), matters(full)) {
			t.Errorf("percentile %s: got %v; want %v", percentile, matters(quick), matters(full))
		}
	}
}
