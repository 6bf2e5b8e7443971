package collective_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/collective"
)

func ExampleAlgorithms() {
	job := &algos.Job{Operation: algos.Allgather, Ranks: 6, Size: 1024, Element: 4}
	for _, algorithm := range collective.Algorithms() {
		if algorithm.Operation == job.Operation && algorithm.Name == "ompi" {
			s, _ := algorithm.Build(job)
			fmt.Printf("%s ran: %s\n", s.Ran, s.Why)
			fmt.Println("checker:", check.Verify(job, s))
		}
	}
	// Output:
	// bruck ran: Open MPI picks recursive_doubling; the rank count is not a power of two
	// checker: <nil>
}
