package collective_test

import (
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

func jobs(operation *algos.Operation, ranks int) *rapid.Generator[*algos.Job] {
	return rapid.Custom(func(t *rapid.T) *algos.Job {
		element := rapid.SampledFrom([]units.Bytes{1, 4, 8}).Draw(t, "element")
		return &algos.Job{
			Operation: operation, Ranks: ranks, Element: element,
			Size: element * units.Bytes(rapid.IntRange(0, 300).Draw(t, "count")),
			Root: schedule.Rank(rapid.IntRange(0, ranks-1).Draw(t, "root")),
		}
	})
}

func TestEveryAlgorithmPassesTheChecker(t *testing.T) {
	for _, algorithm := range collective.Algorithms() {
		t.Run(algorithm.Operation.Name+"/"+algorithm.Name, func(t *testing.T) {
			for ranks := 1; ranks <= 33; ranks++ {
				for seed := range 6 {
					job := jobs(algorithm.Operation, ranks).Example(100*ranks + seed)
					s, err := algorithm.Build(job)
					if err == nil {
						err = check.Verify(job, s)
					}
					if err != nil {
						t.Fatalf("%+v: %v", job, err)
					}
				}
			}
		})
	}
}
