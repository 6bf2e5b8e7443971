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

// noiseOf draws the stragglers among so many ranks.
func (w *Case) noiseOf(site *sites.Site, ranks int) (schedule.Noise, error) {
	noise := schedule.Noise{Jitter: float64(w.Jitter), Seed: site.Random(w.Key + ".jitter").Uint64()}
	slow := w.Stragglers
	key := w.Key + ".stragglers"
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
