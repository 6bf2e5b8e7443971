package maxmin_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
)

// What a slow flow leaves of its share goes to the others.
func ExampleSolver() {
	var solver maxmin.Solver
	link := solver.AddResource(100)
	for id, limit := range []float64{10, 1000, 1000} {
		solver.AddFlow(maxmin.FlowID(id), limit)
		solver.Use(maxmin.FlowID(id), link, 1)
	}
	solver.Solve()
	fmt.Println(solver.Rate(0), solver.Rate(1), solver.Rate(2))
	// Output: 10 45 45
}
