// Package collective holds the algorithms of MPI's collectives that use only sends and receives.
// Those without a prefix to their name behave as Open MPI 4.1's tuned component does.
package collective

import (
	"cmp"
	"fmt"
	"slices"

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

var families = []family{barriers, bcasts, reduces, allreduces, reduceScatters, gathers, scatters, allgathers, alltoalls}

// The libraries' own choices, which every operation has.
var (
	ompi  = recipe{0, "ompi", libraryChoice, algos.UsesRules, "Open MPI's own choice for the rank count and size"}
	mpich = recipe{0, "mpich", mpichChoice, 0, "MPICH's classic choice for the rank count and size"}
)

// twoProc is the name of the algorithms that need exactly two ranks.
const twoProc = "two_proc"

// since has the first major version of Open MPI for the algorithms that 4 lacks.
var since = map[string]int{sparbitName: 5}

// Algorithms lists every algorithm of this package, operation by operation.
func Algorithms() []algos.Algorithm {
	l := &library{families: families}
	var all []algos.Algorithm
	for _, f := range families {
		for _, r := range slices.Concat([]recipe{ompi}, f.recipes, []recipe{mpich}) {
			all = append(all, l.algorithm(f.operation, r))
		}
	}
	return all
}

// library lets one collective call another.
type library struct {
	families []family
	rules    Rules
}

func (l *library) algorithm(operation *algos.Operation, r recipe) algos.Algorithm {
	build := func(asked *algos.Job) (schedule.Schedule, error) {
		j := &job{Job: *asked, library: l, own: input, result: output}
		j.Operation = operation
		s := j.follow(r.build)
		if j.Ranks > 2 && cmp.Or(s.Ran, r.name) == twoProc {
			return schedule.Schedule{}, fmt.Errorf("%s %s needs 2 ranks, not %d", operation.Name, twoProc, j.Ranks)
		}
		if first := since[s.Ran]; first > asked.OpenMPI {
			return schedule.Schedule{}, fmt.Errorf("%s, which came with Open MPI %d; set ompi_version if that is meant", s.Why, first)
		}
		return s, nil
	}
	return algos.Algorithm{Operation: operation, Name: r.name, Number: r.number, Since: since[r.name], Summary: r.summary, Uses: r.uses, Build: build}
}

// find returns the first of an operation's algorithms that fits.
func (l *library) find(operation *algos.Operation, fits func(recipe) bool) (recipe, bool) {
	for _, f := range l.families {
		if i := slices.IndexFunc(f.recipes, fits); i >= 0 && f.operation == operation {
			return f.recipes[i], true
		}
	}
	return recipe{}, false
}
