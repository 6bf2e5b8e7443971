package pattern_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/pattern"
)

func ExampleAlgorithms() {
	for _, algorithm := range pattern.Algorithms() {
		if algorithm.Operation.Name == "shift" {
			job := &algos.Job{Operation: algorithm.Operation, Ranks: 8, Size: 1024, Element: 4, Offset: 3}
			s, err := algorithm.Build(job)
			fmt.Println(algorithm.Name, err, check.Verify(job, s))
		}
	}
	// Output: direct <nil> <nil>
}
