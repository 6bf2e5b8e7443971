package workload

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// fromCalls are the settings that a graph uses if one of its calls does. The others apply only to the call.
const fromCalls = algos.UsesProtocol | algos.UsesMulticast | algos.UsesReduction | algos.UsesSharp | algos.UsesRules

// library picks the algorithms for the calls of a graph, and gives the job their buffers.
type library struct {
	point *study.Point
	job   *spec.Job
	key   string
	// preferred is the job's algorithm, for the operations that have one of that name. met is set once one has.
	preferred string
	met       bool
	// implied stands in for it where the source has a library of its own.
	implied string
	first   *Case
	uses    algos.Settings
}

// prefersNCCL reports whether a call that names no algorithm gets one of NCCL's.
func (l *library) prefersNCCL() bool {
	if l.preferred == "" {
		return l.implied != "" || hasGPUs(l.point) && l.job.Buffers != spec.OnHost && l.job.Rules == ""
	}
	return slices.ContainsFunc(l.point.Study.Catalog.Algorithms, func(a algos.Algorithm) bool { return a.Name == l.preferred && a.Uses&algos.UsesProtocol != 0 })
}

// algorithmFor names the algorithm for an operation. An empty name means the operation's default.
func (l *library) algorithmFor(name string) string {
	known := l.point.Study.Catalog
	operation, err := known.Operation(name)
	if err != nil || l.preferred == "" {
		return l.implied
	}
	if _, err := known.Algorithm(operation, l.preferred); err == nil {
		l.met = true
		return l.preferred
	}
	for _, a := range known.AlgorithmsOf(operation) {
		if l.prefersNCCL() && a.Chooses || !l.prefersNCCL() && a.Uses&algos.UsesRules != 0 {
			return a.Name
		}
	}
	return ""
}

// caseOf expands one step's call as if it were a job of its own.
func (l *library) caseOf(key string, given spec.Step) (*Case, error) {
	given.Algorithm = cmp.Or(given.Algorithm, l.algorithmFor(given.Operation))
	cases, err := workloads(l.point, key, given.Within(l.job))
	if err != nil {
		return nil, err
	}
	w := &cases[0]
	l.first = cmp.Or(l.first, w)
	switch {
	case w.Optional:
		return nil, settings.Errorf(key+".algorithm", "a step has one algorithm; sweep this key to compare several")
	case w.Uses(algos.UsesProtocol) != l.first.Uses(algos.UsesProtocol):
		return nil, settings.Errorf(key+".algorithm", "the calls of a job are all NCCL's or none is, unlike %s and %s", l.first.Label(), w.Label())
	}
	l.uses |= w.Algorithm.Uses & fromCalls
	l.job.Buffers = w.Buffers
	l.job.RanksPerHost = w.RanksPerHost
	return w, nil
}

// of picks an algorithm for each of the operations.
func (l *library) of(operations ...*algos.Operation) (steps.Library, error) {
	chosen := steps.Library{}
	for _, operation := range operations {
		name := operation.Name
		if operation == algos.Barrier && l.prefersNCCL() {
			name = algos.Allreduce.Name
		}
		w, err := l.caseOf(l.key, spec.Step{Operation: name})
		if err != nil {
			return nil, err
		}
		chosen[operation] = w.Algorithm
	}
	return chosen, nil
}

func (l *library) check() error {
	if l.preferred != "" && !l.met {
		return settings.Errorf(l.key+".algorithm", "none of the job's calls can take %s; name one algorithm, or a list of them", l.preferred)
	}
	return nil
}
