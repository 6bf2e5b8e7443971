package algos_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
)

// An allreduce of n ranks puts 2(n-1)/n of its vector on each rank's link.
func ExampleOperation() {
	job := &algos.Job{Operation: algos.Allreduce, Ranks: 4, Size: 1000, Element: 4}
	fmt.Println(job.Operation.Volume(job))
	// Output: 1000 1500
}
