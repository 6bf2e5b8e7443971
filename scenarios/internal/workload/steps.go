package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology"
)

// stepped fills in a case of job.steps.
func stepped(_ *study.Point, w *Case, library *library) error {
	list, err := linkSteps(w.Key+".steps", w.Steps)
	if err != nil {
		return err
	}
	calls := make([]*Case, len(list))
	for i := range list {
		if calls[i], err = library.fill(fmt.Sprintf("%s.steps[%d]", w.Key, i), &list[i], &w.Steps[i]); err != nil {
			return err
		}
	}
	w.source = func(site *sites.Site, hosts []topology.HostID) (_ algos.Workload, err error) {
		placed := slices.Clone(list)
		for i, step := range calls {
			if step == nil {
				continue
			}
			if placed[i].Call, err = step.call(site, hosts); err != nil {
				return placed, err
			}
		}
		return placed, nil
	}
	return nil
}

// linkSteps gives each step its name, and the steps that it comes after.
func linkSteps(key string, given []spec.Step) (steps.List, error) {
	switch {
	case len(given) == 0:
		return nil, settings.Errorf(key, "the list is empty")
	case len(given) > steps.MaxSteps:
		return nil, settings.Errorf(key, "%d steps is over the limit of %d", len(given), steps.MaxSteps)
	}
	list := make(steps.List, len(given))
	named := map[string]schedule.TaskID{}
	for i, step := range given {
		s := &list[i]
		ownKey := fmt.Sprintf("%s[%d]", key, i)
		s.Name = cmp.Or(step.Name, step.Operation, "compute")
		if step.After == nil {
			s.After = []schedule.TaskID{schedule.TaskID(i - 1)}
		}
		for _, name := range step.After {
			before, isKnown := named[name]
			if !isKnown {
				return nil, settings.Errorf(ownKey+".after", "no earlier step is named %q", name)
			}
			s.After = append(s.After, before)
		}
		if _, isTaken := named[step.Name]; isTaken {
			return nil, settings.Errorf(ownKey+".name", "an earlier step is named %q too", step.Name)
		}
		if step.Name != "" {
			named[step.Name] = schedule.TaskID(i)
		}
	}
	return list, nil
}

// fill settles what a step does, and gives the case of its call if it makes one.
func (l *library) fill(key string, s *steps.Step, given *spec.Step) (*Case, error) {
	if (given.Compute == nil) == (given.Operation == "") {
		return nil, settings.Errorf(key, "a step has either compute or an operation")
	}
	if given.Compute != nil {
		s.Compute = *given.Compute
		if given.Unused(0) != "" || given.Algorithm != "" || given.Group != nil {
			return nil, settings.Errorf(key, "a step of compute has only a name and after")
		}
		return nil, nil
	}
	call, err := l.caseOf(key, *given)
	if err != nil {
		return nil, err
	}
	s.Algorithm = call.Algorithm
	switch unused := given.Unused(s.Algorithm.Uses | s.Algorithm.Operation.Uses); {
	case call.Uses(algos.UsesServers) || s.Algorithm.Operation.RoundTrip:
		return nil, settings.Errorf(key+".operation", "%s cannot be a step; use flows", given.Operation)
	case unused != "":
		return nil, settings.Errorf(key+"."+unused, "it does not apply to %s", call.Label())
	}
	return call, nil
}
