package scenarios

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/ompirules"
	"github.com/fabricsim/fabricsim/scenarios/settings"
)

const goalAlgorithm = "goal"

// withFiles reads the files that a job names. They add to its catalog, and a GOAL file also gives
// the job its defaults.
func (s *study) withFiles(p *point, key string, job *Job) (*Catalog, *Job, error) {
	catalog := *s.Catalog
	if job.Rules != "" {
		rules, err := s.rules.get(job.Rules, func() (*ompirules.Rules, error) { return ompirules.Read(s.path(job.Rules)) })
		if err != nil {
			return nil, nil, &settings.KeyError{Key: key + ".rules", Err: err}
		}
		catalog.Algorithms = slices.Clone(catalog.Algorithms)
		for _, ruled := range rules.Algorithms() {
			if i := slices.IndexFunc(catalog.Algorithms, func(a algos.Algorithm) bool { return a.Operation == ruled.Operation && a.Name == ruled.Name }); i >= 0 {
				catalog.Algorithms[i] = ruled
			}
		}
	}
	if job.Goal == "" {
		return &catalog, job, nil
	}
	file, err := s.goals.get(job.Goal, func() (*goal.File, error) { return goal.Read(s.path(job.Goal)) })
	if err != nil {
		return nil, nil, &settings.KeyError{Key: key + ".goal", Err: err}
	}
	catalog.Algorithms = append(slices.Clip(catalog.Algorithms), file.Algorithm())
	own := *job
	own.Operation, own.Algorithm = orElse(job.Operation, file.Job.Operation.Name), orElse(job.Algorithm, goalAlgorithm)
	own.Ranks, own.Size = orElse(job.Ranks, file.Job.Ranks), orElse(job.Size, SizeRange{file.Job.Size, file.Job.Size})
	if own.Element = cmp.Or(job.Element, file.Job.Element); !p.tree.Has(key + ".root") {
		own.Root = file.Job.Root
	}
	return &catalog, &own, nil
}

func aroundGoal(name string) (*Document, error) {
	file, err := goal.Read(name)
	if err != nil {
		return nil, &InputError{Err: err}
	}
	d, err := Parse("", fmt.Sprintf("fabric: {tree: {down: [%d], up: [1]}}", file.Job.Ranks))
	if err == nil {
		d.tree, err = d.tree.With("job.goal", name)
	}
	return d, err
}
