package workload

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxVolume keeps size times ranks well inside 63 bits.
const maxVolume = 1 << 58

// Case is one combination of a job's lists.
type Case struct {
	*spec.Job
	Key       string
	Algorithm algos.Algorithm
	Size      units.Bytes
	// Ranks is zero for as many as fit.
	Ranks int
	// Optional is set under `algorithm: all`, which leaves out those that cannot do the job.
	Optional bool
	// Planner plans for all the jobs of a measured case, if any multicasts.
	Planner string
	// drawn, if not nil, has the call made in random groups of the job's hosts.
	drawn *spec.Multicast
	// source is nil unless the job is a graph.
	source source
	// ingredient and Weight are its place and weight in the job's mix, or zero.
	ingredient int
	Weight     float64
}

func (w *Case) Uses(setting algos.Settings) bool {
	return (w.Algorithm.Uses|w.Algorithm.Operation.Uses)&setting != 0
}

func (w *Case) multicasts() bool { return w.Uses(algos.UsesMulticast) }

// workloads expands a job: by operation, then ranks, then size, then algorithm.
func workloads(p *study.Point, key string, job *spec.Job) (list []Case, err error) {
	if job.Sources() != nil {
		return graphs(p, key, job)
	}
	if job.Mix != nil {
		return mixed(p, key, job)
	}
	catalog := new(*p.Study.Catalog)
	if err := withRules(p.Study, catalog, key, job); err != nil {
		return nil, err
	}
	if job, err = withGoal(p, catalog, key, job); err != nil {
		return nil, err
	}
	offers, optional, err := catalog.Offers(key, job, hasGPUs(p) && job.Buffers != spec.OnHost && job.Rules == "")
	if err != nil {
		return nil, err
	}
	for _, name := range []string{"operation", "algorithm", "size", "ranks"} {
		if given, isList := p.Given.Get(key + "." + name).([]settings.Value); isList && len(given) == 0 {
			return nil, settings.Errorf(key+"."+name, "the list is empty")
		}
	}
	for _, offer := range offers {
		sizes := job.Sizes()
		job := onAllGPUs(p, job, offer)
		if offer[0].Operation.Uses&algos.UsesSize == 0 {
			sizes = []units.Bytes{0}
		}
		if len(list)+max(len(job.Ranks), 1)*len(sizes)*len(offer) > spec.MaxCases {
			return nil, settings.Errorf(key, "the lists are over the limit of %d cases", spec.MaxCases)
		}
		for _, ranks := range lists.OrElse(job.Ranks, 0) {
			for _, size := range sizes {
				for _, algorithm := range offer {
					if p.Fabric.Switch.Sharp && algorithm.Uses&algos.UsesSharp != 0 {
						algorithm.Uses |= algos.UsesMulticast | algos.UsesReduction
					}
					list = append(list, Case{Job: job, Key: key, Algorithm: algorithm, Size: size, Ranks: ranks, Optional: optional})
				}
			}
		}
	}
	return list, nil
}

// withPlanners repeats a case for each planner, if it multicasts or runs beside a job that does.
func withPlanners(p *study.Point, cases []Case, besideMulticasts bool) (list []Case) {
	for _, w := range cases {
		if !w.multicasts() && !besideMulticasts {
			list = append(list, w)
			continue
		}
		for _, w.Planner = range p.Multicast.Planners() {
			list = append(list, w)
		}
	}
	return list
}

// Label names it in a note.
func (w *Case) Label() string {
	if w.Algorithm.Sole {
		return w.Algorithm.Operation.Name
	}
	return w.Algorithm.Operation.Name + " " + w.Algorithm.Name
}
