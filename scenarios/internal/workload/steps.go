package workload

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// step is one of a job's, with the case of its call if it makes one.
type step struct {
	algos.Step
	call *Case
}

// fromCalls is what a job of steps uses if one of its calls does. All else is a step's own affair.
const fromCalls = algos.UsesProtocol | algos.UsesMulticast | algos.UsesReduction | algos.UsesSharp | algos.UsesRules

// stepped has a case for each rank count of a job of steps.
func stepped(p *study.Point, key string, job *spec.Job) (list []Case, err error) {
	if err := checkStepped(key, job); err != nil {
		return nil, err
	}
	graph, err := stepsOf(p, key, job)
	if err != nil {
		return nil, err
	}
	own := *job
	var uses algos.Settings
	var first *Case
	for _, s := range graph {
		if s.call == nil {
			continue
		}
		first = cmp.Or(first, s.call)
		if s.call.Uses(algos.UsesProtocol) != first.Uses(algos.UsesProtocol) {
			return nil, settings.Errorf(s.call.Key+".algorithm", "the calls of a job are all NCCL's or none is, unlike %s and %s", first.Label(), s.call.Label())
		}
		uses |= s.call.Algorithm.Uses & fromCalls
		own.Buffers, own.RanksPerHost = first.Buffers, first.RanksPerHost
	}
	for _, ranks := range lists.OrElse(job.Ranks, 0) {
		list = append(list, Case{Job: &own, Key: key, Algorithm: steps.Algorithm(uses), Ranks: ranks, steps: graph})
	}
	return list, nil
}

func checkStepped(key string, job *spec.Job) error {
	switch {
	case len(job.Steps) == 0:
		return settings.Errorf(key+".steps", "the list is empty")
	case len(job.Steps) > schedule.MaxNodes:
		return settings.Errorf(key+".steps", "%d steps is over the limit of %d", len(job.Steps), schedule.MaxNodes)
	case job.Operation != nil || job.Algorithm != nil || job.Group != nil || job.Mix != nil || job.Goal != "":
		return settings.Errorf(key+".steps", "each step has its own operation, algorithm and group, so the job has none of those, and no mix or goal")
	}
	return nil
}

func stepsOf(p *study.Point, key string, job *spec.Job) ([]step, error) {
	graph := make([]step, len(job.Steps))
	named := map[string]int{}
	for i := range job.Steps {
		given, s, ownKey := &job.Steps[i], &graph[i], fmt.Sprintf("%s.steps[%d]", key, i)
		s.Name = cmp.Or(given.Name, fmt.Sprint(i))
		if given.After == nil && i > 0 {
			s.After = []int{i - 1}
		}
		for _, name := range given.After {
			before, isKnown := named[name]
			if !isKnown {
				return nil, settings.Errorf(ownKey+".after", "no earlier step is named %q", name)
			}
			s.After = append(s.After, before)
		}
		if _, isTaken := named[given.Name]; isTaken {
			return nil, settings.Errorf(ownKey+".name", "an earlier step is named %q too", given.Name)
		}
		if given.Name != "" {
			named[given.Name] = i
		}
		if err := s.fill(p, ownKey, job, given); err != nil {
			return nil, err
		}
	}
	return graph, nil
}

// fill settles what the step does.
func (s *step) fill(p *study.Point, key string, job *spec.Job, given *spec.Step) error {
	if (given.Compute == nil) == (given.Operation == "") {
		return settings.Errorf(key, "a step has either compute or an operation")
	}
	if given.Compute != nil {
		s.Compute = *given.Compute
		if unused := given.Unused(0); unused != "" || given.Algorithm != "" || given.Group != nil {
			return settings.Errorf(key, "a step of compute has only a name and after")
		}
		return nil
	}
	cases, err := workloads(p, key, given.Within(job))
	if err != nil {
		return err
	}
	s.call = &cases[0]
	s.Algorithm = s.call.Algorithm
	switch unused := given.Unused(s.Algorithm.Uses | s.Algorithm.Operation.Uses); {
	case s.call.Optional:
		return settings.Errorf(key+".algorithm", "a step has one algorithm; sweep this key to compare several")
	case s.call.Uses(algos.UsesServers) || s.Algorithm.Operation.RoundTrip:
		return settings.Errorf(key+".operation", "%s cannot be a step; use flows", given.Operation)
	case unused != "":
		return settings.Errorf(key+"."+unused, "it does not apply to %s", s.call.Label())
	}
	return nil
}

// stepCalls fills in the calls of the steps, for ranks on the given hosts.
func (w *Case) stepCalls(site *sites.Site, hosts []topology.HostID) (all []algos.Step, err error) {
	for _, s := range w.steps {
		if s.call != nil {
			if s.Call, err = s.call.call(site, hosts); err != nil {
				return nil, err
			}
		}
		all = append(all, s.Step)
	}
	return all, nil
}

// Computes is the time for which each rank computes in the steps of one iteration, and whether it has steps.
func (w *Case) Computes() (total units.Seconds, hasSteps bool) {
	for _, s := range w.steps {
		total += units.SecondsOf(s.Compute)
	}
	return total, w.steps != nil
}
