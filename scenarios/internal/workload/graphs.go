package workload

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology"
)

// source gives the workload of a job that is a graph, for ranks on the given hosts.
type source func(site *sites.Site, hosts []topology.HostID) (algos.Workload, error)

// fromCalls is what a graph uses if one of its calls does. All else is a call's own affair.
const fromCalls = algos.UsesProtocol | algos.UsesMulticast | algos.UsesReduction | algos.UsesSharp | algos.UsesRules

// graphs expands a job that is a graph: by ranks, and then by algorithm.
func graphs(p *study.Point, key string, job *spec.Job) (list []Case, err error) {
	names := job.Sources()
	switch {
	case len(names) > 1:
		return nil, settings.Errorf(key+"."+names[1], "a job has one of steps, training and chakra, and this has %s too", names[0])
	case job.Operation != nil || job.Group != nil || job.Mix != nil || job.Goal != "":
		return nil, settings.Errorf(key+"."+names[0], "it makes the job's calls, so the job has no operation, group, mix or goal")
	}
	expand := map[string]func(*study.Point, *Case, *library) error{"steps": stepped, "training": trained, "chakra": traced}[names[0]]
	for _, ranks := range lists.OrElse(job.Ranks, 0) {
		for _, preferred := range lists.OrElse(job.Algorithm, "") {
			w := Case{Job: new(*job), Key: key, Ranks: ranks}
			calls := &library{point: p, job: w.Job, key: key, preferred: settings.Normal(preferred)}
			if err := cmp.Or(expand(p, &w, calls), calls.check()); err != nil {
				return nil, err
			}
			w.Algorithm = steps.Algorithm(names[0], calls.preferred, calls.uses)
			list = append(list, w)
		}
	}
	return list, nil
}

// library picks the algorithms for the calls of a graph, and gives the job their buffers.
type library struct {
	point *study.Point
	job   *spec.Job
	key   string
	// preferred is the job's algorithm, for the operations that have one of that name. Met is set once one has.
	preferred string
	met       bool
	// implied stands in for it where the source has a library of its own.
	implied string
	first   *Case
	uses    algos.Settings
}

// prefersNCCL reports whether a call that names no algorithm is that library's.
func (l *library) prefersNCCL() bool {
	if l.preferred == "" {
		return l.implied != "" || hasGPUs(l.point) && l.job.Buffers != spec.OnHost && l.job.Rules == ""
	}
	return slices.ContainsFunc(l.point.Study.Catalog.Algorithms, func(a algos.Algorithm) bool { return a.Name == l.preferred && a.Uses&algos.UsesProtocol != 0 })
}

// algorithmFor is empty for the operation's default.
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

// caseOf is that of one step's call, as a job of its own.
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
	l.job.Buffers, l.job.RanksPerHost = w.Buffers, w.RanksPerHost
	return w, nil
}

// of has an algorithm for each of some operations.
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

// noiseOf draws the stragglers among so many ranks.
func (w *Case) noiseOf(site *sites.Site, ranks int) (schedule.Noise, error) {
	noise := schedule.Noise{Jitter: float64(w.Jitter), Seed: site.Random(w.Key + ".jitter").Uint64()}
	slow, key := w.Stragglers, w.Key+".stragglers"
	switch {
	case slow == nil:
		return noise, nil
	case slow.Slowdown == 0 || (slow.Ranks == nil) == (slow.Count == nil):
		return noise, settings.Errorf(key, "it needs a slowdown, and either ranks or a count, as in {count: 2, slowdown: 1.3}")
	case slow.Count != nil && slow.Count.Of(ranks) > ranks:
		return noise, settings.Errorf(key+".count", "the job has %d ranks", ranks)
	}
	chosen := slow.Ranks
	if slow.Count != nil {
		chosen = sweep.Draw(site.Random(key), lists.Matching(ranks, func(schedule.Rank) bool { return true }), slow.Count.Of(ranks))
	}
	noise.Slowdowns = slices.Repeat([]float64{1}, ranks)
	for _, rank := range chosen {
		if err := sites.CheckRank(key+".ranks", rank, ranks); err != nil {
			return noise, err
		}
		noise.Slowdowns[rank] = slow.Slowdown
	}
	return noise, nil
}
