// Package steps makes one schedule of a graph of compute and calls, so that they overlap and contend.
package steps

import (
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Operation is whatever a job's steps do.
var Operation = &algos.Operation{
	Name: "steps", Summary: "A graph of compute and calls", Opaque: true,
	Contract: func(*algos.Job) algos.Contract { return algos.Contract{} },
	Volume:   func(*algos.Job) (algorithm, bus float64) { return 0, 0 },
}

// Algorithm runs the Steps of a job. Uses is what the algorithms of its calls use.
func Algorithm(uses algos.Settings) algos.Algorithm {
	return algos.Algorithm{Operation: Operation, Name: Operation.Name, Summary: Operation.Summary, Sole: true, Uses: uses, Build: build}
}

// computer is the processor of a rank that computes. Calls go on beside it.
const computer = 1

func build(job *algos.Job) (schedule.Schedule, error) {
	nodes := make([]schedule.Node, len(job.Steps))
	for i, step := range job.Steps {
		nodes[i].After = step.After
		if step.Call == nil {
			nodes[i].Schedule = schedule.New(job.Ranks, schedule.Once(step.Name, func(s *schedule.Step, _ schedule.Rank) { s.Compute(step.Compute).CPU = computer }))
			continue
		}
		var err error
		if nodes[i].Schedule, err = buildCall(job, &step); err != nil {
			return schedule.Schedule{}, fmt.Errorf("in step %s, %s: %w", step.Name, step.Algorithm.Name, err)
		}
	}
	graph := schedule.Graph(job.Ranks, nodes...)
	graph.Launches = true
	return graph, nil
}

func buildCall(job *algos.Job, step *algos.Step) (schedule.Schedule, error) {
	call := *step.Call
	call.Seats = job.Seats
	call.GPUs = job.GPUs
	call.Multicast = job.Multicast
	call.Keys = job.Keys
	built, err := step.Algorithm.Schedule(&call)
	if err != nil {
		return built, err
	}
	if job.Streams != nil && job.Streams(&built) {
		built = built.AsStreams()
	}
	launch := schedule.Once("launch", func(s *schedule.Step, _ schedule.Rank) { s.Compute(job.GPUs.Launch) })
	// The last copies and sums take no event, so the steps that follow would not wait for them.
	settle := schedule.Once(step.Name, func(s *schedule.Step, _ schedule.Rank) { s.Compute(0) })
	built.Phases = append(append([]schedule.Phase{launch}, built.Phases...), settle)
	return built, nil
}
