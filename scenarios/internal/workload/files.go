package workload

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// withRules has the catalog's Open MPI follow a job's rules file.
func withRules(s *study.Study, catalog *catalog.Catalog, key string, job *spec.Job) error {
	if job.Rules == "" {
		return nil
	}
	rules, err := s.Rules.Get(job.Rules, func() (*ompirules.Rules, error) { return ompirules.Read(s.Open(job.Rules)) })
	if err != nil {
		return &settings.KeyError{Key: key + ".rules", Err: err}
	}
	catalog.Algorithms = slices.Clone(catalog.Algorithms)
	for _, ruled := range rules.Algorithms() {
		isReplaced := func(a algos.Algorithm) bool { return a.Operation == ruled.Operation && a.Name == ruled.Name }
		if i := slices.IndexFunc(catalog.Algorithms, isReplaced); i >= 0 {
			catalog.Algorithms[i] = ruled
		}
	}
	return nil
}

// withGoal adds a job's GOAL file to the catalog, and gives the job its defaults from it.
func withGoal(p *study.Point, catalog *catalog.Catalog, key string, job *spec.Job) (*spec.Job, error) {
	if job.Goal == "" {
		return job, nil
	}
	file, err := p.Study.Goals.Get(job.Goal, func() (*goal.File, error) { return goal.Read(p.Study.Open(job.Goal)) })
	if err != nil {
		return nil, &settings.KeyError{Key: key + ".goal", Err: err}
	}
	algorithm := file.Algorithm()
	catalog.Algorithms = append(slices.Clip(catalog.Algorithms), algorithm)
	own := *job
	own.Operation = lists.OrElse(job.Operation, file.Job.Operation.Name)
	own.Algorithm = lists.OrElse(job.Algorithm, algorithm.Name)
	own.Ranks = lists.OrElse(job.Ranks, file.Job.Ranks)
	own.Size = lists.OrElse(job.Size, spec.SizeRange{First: file.Job.Size, Last: file.Job.Size})
	own.Element = cmp.Or(job.Element, file.Job.Element)
	if !p.Given.Has(key + ".root") {
		own.Root = file.Job.Root
	}
	return &own, nil
}
