// Package collective holds the algorithms of MPI's collectives that use only sends and receives.
// Those without a prefix to their name behave as Open MPI 4.1's tuned component does.
package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Short names, so that an algorithm reads like its slide.
type (
	rank = schedule.Rank
	span = schedule.Span
	step = schedule.Step
)

const (
	input   = schedule.Input
	output  = schedule.Output
	scratch = schedule.Scratch
)

// signal is the data of a message that only says "I am here".
var signal span

// recipe is an algorithm whose jobs have at least two ranks and, but for a barrier, some data.
type recipe struct {
	number  int
	name    string
	build   func(*job) schedule.Schedule
	uses    algos.Settings
	summary string
}

// family is the algorithms of one operation.
type family struct {
	operation *algos.Operation
	recipes   []recipe
}

var families = []family{barriers, bcasts, allreduces, gathers, allgathers, alltoalls}

// Algorithms lists every algorithm of this package, operation by operation.
func Algorithms() []algos.Algorithm {
	var all []algos.Algorithm
	for _, f := range families {
		for _, r := range f.recipes {
			all = append(all, algos.Algorithm{
				Operation: f.operation, Name: r.name, Number: r.number, Summary: r.summary, Uses: r.uses,
				Build: func(asked *algos.Job) (schedule.Schedule, error) {
					j := &job{Job: *asked, result: output}
					if s, trivial := j.shortcut(); trivial {
						return s, nil
					}
					return r.build(j), nil
				},
			})
		}
	}
	return all
}
