package collective

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Choice is what a rule in an Open MPI rules file can ask for.
type Choice struct {
	// Number is Open MPI's number for the algorithm. Zero leaves the choice to the library.
	Number int
	// Fanout is the number of chains, where zero means one. From Open MPI 6 on, allgather's bruck reads it as its radix.
	Fanout  int
	Segment units.Bytes
}

// Rules picks an algorithm for a call of a collective. The size is as in [algos.Job].
type Rules func(operation *algos.Operation, ranks int, size units.Bytes) Choice

// Following returns each operation's ompi algorithm, as it is when the library has rules. They also
// govern the collectives that an algorithm calls. Where they name no algorithm, the fixed choice runs.
func Following(rules Rules) []algos.Algorithm {
	l := &library{families, rules}
	var all []algos.Algorithm
	for _, f := range families {
		all = append(all, l.algorithm(f.operation, ompi))
	}
	return all
}

// ChoiceOf is the rule that makes Open MPI do a job as the algorithm does. There is none if the
// algorithm is not one of the library's, or the job has a fan-out that a rule cannot set.
func ChoiceOf(algorithm algos.Algorithm, j *algos.Job) (Choice, bool) {
	choice := Choice{Number: algorithm.Number}
	if algorithm.Uses&algos.UsesSegment != 0 {
		choice.Segment = j.Segment
	}
	switch {
	case algorithm.Name == chainName:
		choice.Fanout = cmp.Or(j.Fanout, defaultChains)
	case algorithm.Name == "bruck" && algorithm.Operation == algos.Allgather:
		choice.Fanout = 2
	case algorithm.Name == knomialName && j.Fanout == defaultRadix:
	case algorithm.Uses&algos.UsesFanout != 0 && j.Fanout != 0:
		return Choice{}, false
	}
	return choice, choice.Number != 0 || algorithm.Name == ompi.name
}

// The algorithms whose fan-out matters to a rule.
const chainName, knomialName = "chain", "knomial"

// libraryChoice is that of a call by the user. Rules come with the flags that turn han off.
func libraryChoice(j *job) schedule.Schedule {
	if j.OpenMPI >= hanSince && j.library.rules == nil {
		if s, taken := han(j); taken {
			return s
		}
	}
	return ompiChoice(j)
}

// ompiChoice is that of the tuned component.
func ompiChoice(j *job) schedule.Schedule {
	if j.library.rules != nil {
		if s, found := j.run(j.library.rules(j.Operation, j.Ranks, j.Size), "the rules file"); found {
			return s
		}
	}
	s, _ := j.run(Choice{Number: fixedChoice(j)}, "Open MPI")
	return s
}

func (j job) run(choice Choice, chooser string) (s schedule.Schedule, found bool) {
	r, found := j.library.find(j.Operation, func(r recipe) bool { return r.number == choice.Number && r.number != 0 })
	if !found {
		return s, false
	}
	j.Segment = choice.Segment
	j.Fanout = 0
	if r.name == chainName {
		j.Fanout = max(choice.Fanout, 1)
	}
	return j.picked(r, chooser), true
}

// picked builds the algorithm that a library chose, and records the choice.
func (j *job) picked(r recipe, chooser string) schedule.Schedule {
	return fallBack(r.name, chooser+" picks "+r.name, r.build(j))
}
