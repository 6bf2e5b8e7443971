package whatif

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

func TestGivingDesignsUpKeepsTheFrontierAndTheCheapest(t *testing.T) {
	defer func(costly, vast int64) { costlySearch, vastSearch = costly, vast }(costlySearch, vastSearch)
	costlySearch, vastSearch = 0, 0
	for _, wish := range []string{"whole_frontier: true", "whole_frontier: true, percentile: 70%", "percentile: 70%", "percentile: null"} {
		d, _ := scenarios.Parse("search", `
fabric: {preset: edr, fat_tree: {hosts: 24}}
job: {mix: [{operation: allreduce, size: 1MiB, weight: 3}, {operation: alltoall, size: 64KiB, algorithm: [linear, pairwise]}], placement: random}
trials: 4
prices: {switch: 10, port: 1, cable: 2, nic: 3}
capacity: {target: 2.2ms, `+wish+`, radix: [8, 12, 16], oversubscription: [1, 2, 5], rails: [1, 2]}`)
		quick, err := Capacity(t.Context(), d, scenarios.Options{})
		full, _ := Capacity(t.Context(), d, scenarios.Options{EveryIteration: true})
		if err != nil || !slices.ContainsFunc(quick.Results, func(d Design) bool { return d.Status == scenarios.Overdue }) {
			t.Fatalf("%s: no design was given up: %v", wish, err)
		}
		isWhole := strings.Contains(wish, "whole")
		matters := func(search Search) (facts []string) {
			for _, d := range search.Results {
				if d.Meets || d.Frontier && isWhole {
					facts = append(facts, fmt.Sprint(*d.Cost, d.Time, d.Frontier))
				}
			}
			return facts
		}
		if full.Cheapest == nil || !slices.Equal(matters(quick), matters(full)) {
			t.Errorf("%s: got %v; want %v", wish, matters(quick), matters(full))
		}
		if slices.Contains(quick.Notes, partialNote) == isWhole {
			t.Errorf("%s: the notes are %q", wish, quick.Notes)
		}
	}
}
