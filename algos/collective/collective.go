// Package collective holds the algorithms of MPI's collectives that use only sends and receives.
// Those without a prefix to their name behave as Open MPI 4.1's tuned component does.
package collective

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Short names, so that an algorithm reads like its slide.
type (
	job  = algos.Job
	rank = schedule.Rank
	step = schedule.Step
)

const (
	input   = schedule.Input
	output  = schedule.Output
	scratch = schedule.Scratch
)

// Algorithms lists every algorithm of this package, operation by operation.
func Algorithms() []algos.Algorithm {
	return slices.Concat(allreduceAlgorithms)
}

// fallBack marks s as the algorithm that ran in place of another. If s is itself a fall-back, its
// name stands and the reasons add up.
func fallBack(name, why string, s schedule.Schedule) schedule.Schedule {
	if s.Ran != "" {
		name, why = s.Ran, why+"; "+s.Why
	}
	s.Ran, s.Why = name, why
	return s
}

func copyInput(j *job) schedule.Phase {
	return schedule.Once("copy", func(s *step, _ rank) { s.Copy(output.First(j.Size), input.First(j.Size)) })
}
