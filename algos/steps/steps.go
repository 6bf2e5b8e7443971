// Package steps makes one schedule of a graph of compute and calls, so that they overlap and contend. The graph
// comes from a list of steps, or from the packages below.
package steps

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Algorithm runs the Workload of a job, under the name of its source and of the algorithm that its calls prefer,
// if any. Uses is what the algorithms of its calls use.
func Algorithm(source, preferred string, uses algos.Settings) algos.Algorithm {
	operation := &algos.Operation{
		Name: source, Summary: "A graph of compute and calls", Opaque: true, Uses: algos.UsesTasks,
		Contract: func(*algos.Job) algos.Contract { return algos.Contract{} },
		Volume:   func(*algos.Job) (algorithm, bus float64) { return 0, 0 },
	}
	return algos.Algorithm{Operation: operation, Name: cmp.Or(preferred, source), Summary: operation.Summary, Sole: preferred == "", Uses: uses, Build: build}
}

func build(job *algos.Job) (schedule.Schedule, error) {
	graph, err := job.Workload.Graph(job)
	if err != nil {
		return schedule.Schedule{}, err
	}
	return graph.Schedule(), nil
}
