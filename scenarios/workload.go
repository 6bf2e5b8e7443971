package scenarios

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Defaults of a job.
const (
	defaultSize    = units.MiB
	defaultElement = 4
	// maxVolume keeps size times ranks well inside 63 bits.
	maxVolume = 1 << 58
)

// workload is one combination of a job's lists.
type workload struct {
	*Job
	key       string
	algorithm algos.Algorithm
	size      units.Bytes
	// ranks is zero for as many as fit.
	ranks int
	// optional is set under `algorithm: all`, which leaves out those that cannot do the job.
	optional bool
	planner  string
	// ingredient and weight are its place and weight in the job's mix, or zero.
	ingredient int
	weight     float64
}

func (w *workload) uses(setting algos.Settings) bool {
	return (w.algorithm.Uses|w.algorithm.Operation.Uses)&setting != 0
}

// workloads expands a job: by operation, then ranks, then size, then algorithm.
func (s *study) workloads(p *point, key string, job *Job) (list []workload, err error) {
	if job.Mix != nil {
		return s.mixed(p, key, job)
	}
	catalog, job, err := s.withFiles(p, key, job)
	if err != nil {
		return nil, err
	}
	offers, optional, err := catalog.offers(key, job)
	if err != nil {
		return nil, err
	}
	var sizes []units.Bytes
	for _, r := range job.Size {
		sizes = append(sizes, r.sizes()...)
	}
	for _, name := range []string{"operation", "algorithm", "size", "ranks"} {
		if given, isList := p.tree.Get(key + "." + name).([]settings.Value); isList && len(given) == 0 {
			return nil, settings.Errorf(key+"."+name, "the list is empty")
		}
	}
	for _, offer := range offers {
		sizes := orElse(sizes, defaultSize)
		if offer[0].Operation.Uses&algos.UsesSize == 0 {
			sizes = []units.Bytes{0}
		}
		if len(list)+len(job.Ranks)*len(sizes)*len(offer) > MaxCases {
			return nil, settings.Errorf(key, "the lists are over the limit of %d cases", MaxCases)
		}
		for _, ranks := range orElse(job.Ranks, 0) {
			for _, size := range sizes {
				for _, algorithm := range offer {
					list = p.withPlanners(list, workload{Job: job, key: key, algorithm: algorithm, size: size, ranks: ranks, optional: optional})
				}
			}
		}
	}
	return list, nil
}

func (p *point) withPlanners(list []workload, w workload) []workload {
	if !w.uses(algos.UsesMulticast) {
		return append(list, w)
	}
	for _, w.planner = range p.planners() {
		list = append(list, w)
	}
	return list
}

func orElse[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}

// root is zero for an operation that has none.
func (w *workload) root() schedule.Rank {
	if !w.uses(algos.UsesRoot) {
		return 0
	}
	return w.Root
}

// call fills in what an algorithm is told, for ranks on the given hosts.
func (w *workload) call(site *Site, hosts []topology.HostID) (call *algos.Job, err error) {
	call = &algos.Job{
		Operation: w.algorithm.Operation, Ranks: len(hosts), Size: w.size, Root: w.root(), Segment: w.Segment, Fanout: w.Fanout, Offset: 1,
		Element: cmp.Or(w.Element, min(defaultElement, w.size&-w.size), defaultElement),
		Hosts:   hosts, Rails: site.rails, Seed: site.Random(w.key + ".pattern").Uint64(),
	}
	if w.Offset != nil {
		call.Offset = *w.Offset % call.Ranks
	}
	if w.uses(algos.UsesServers) {
		call.Servers = max(w.IO.Hosts, 1)
	}
	if call.Teams, err = w.teams(call.Ranks); err != nil {
		return nil, err
	}
	teamSize := call.OfTeam(0).Ranks
	if err := checkRank(w.key+".root", call.Root, teamSize); err != nil {
		return nil, err
	}
	switch {
	case w.uses(algos.UsesElement) && call.Size%call.Element != 0:
		return nil, settings.Errorf(w.key+".size", "%v is not a whole number of elements of %v", call.Size, call.Element)
	case call.Size > maxVolume/units.Bytes(call.Ranks):
		return nil, settings.Errorf(w.key+".size", "%v times %d ranks is over the limit of %v", call.Size, call.Ranks, units.Bytes(maxVolume))
	case w.uses(algos.UsesFlows):
		return call, w.addFlows(call, teamSize)
	}
	return call, nil
}

func checkRank(key string, rank schedule.Rank, ranks int) error {
	if uint(rank) >= uint(ranks) {
		return settings.Errorf(key, "there is no rank %d: the ranks are 0 to %d", rank, ranks-1)
	}
	return nil
}

func (w *workload) addFlows(call *algos.Job, ranks int) error {
	if len(w.Flows) == 0 {
		return settings.Errorf(w.key+".flows", "list the transfers, such as [{from: 0, to: 4, size: 125MB}]")
	}
	for i, flow := range w.Flows {
		key := fmt.Sprintf("%s.flows[%d]", w.key, i)
		if flow.From == nil || flow.To == nil || flow.Size == nil {
			return settings.Errorf(key, "a flow needs from, to and size")
		}
		if err := cmp.Or(checkRank(key+".from", *flow.From, ranks), checkRank(key+".to", *flow.To, ranks)); err != nil {
			return err
		}
		call.Flows = append(call.Flows, algos.Flow{From: *flow.From, To: *flow.To, Size: *flow.Size})
	}
	return nil
}
