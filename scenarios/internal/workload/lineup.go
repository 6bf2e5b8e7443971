// Package workload expands a scenario's jobs into cases, places them on a site, and builds their schedules.
package workload

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
)

// Lineup is the jobs of one point: the cases of the measured one, and those that run beside it.
type Lineup struct {
	Point      *study.Point
	Cases      []Case
	background []*Case
	engine     catalog.Engine
	// Surveys is set if it covers many algorithms on purpose, so that it is no news if some lack a
	// setting, or cannot do the job.
	Surveys bool
	// Objective is what multicasts are planned for, unless the scenario says. The default is time.
	Objective multicast.Objective
}

// LineUp expands and checks the jobs of a point.
func LineUp(p *study.Point) (*Lineup, error) {
	l := &Lineup{Point: p}
	return l, l.Fill()
}

// Fill is LineUp for a lineup that has only its point.
func (l *Lineup) Fill() error {
	if err := l.Expand(l.Point.Scenario); err != nil {
		return err
	}
	l.noteJobKeys(l.Cases)
	for _, w := range l.background {
		l.noteJobKeys([]Case{*w})
	}
	if err := cmp.Or(l.Review(), l.checkRecovery()); err != nil {
		return err
	}
	return l.rehearse()
}

// Expand takes its cases and its background from a scenario.
func (l *Lineup) Expand(s *spec.Scenario) (err error) {
	if l.engine, err = l.Point.Study.Catalog.Engine(s.Engine); err != nil {
		return err
	}
	for key, job := range s.Jobs {
		list, err := workloads(l.Point, key, job)
		switch {
		case err != nil:
			return err
		case l.Cases == nil:
			l.Cases = list
		case len(list) > 1:
			return settings.Errorf(key, "a background job takes one operation, algorithm, size and rank count; sweep tries several")
		default:
			l.background = append(l.background, &list[0])
		}
	}
	l.Cases = withPlanners(l.Point, l.Cases, slices.ContainsFunc(l.background, (*Case).multicasts))
	if !s.Multicast.DrawsGroups() {
		return nil
	}
	if sources := s.Job.Sources(); sources != nil {
		return settings.Errorf("job."+sources[0], "multicast.groups and multicast.group_size divide a single call, and its calls have groups of their own")
	}
	if s.Job.Group != nil {
		return settings.Errorf("job.group", "multicast.groups and multicast.group_size make the groups already")
	}
	for i := range l.Cases {
		l.Cases[i].drawn = &s.Multicast
	}
	return nil
}

// rehearse finds faults of placement before any time is spent on running. A lone case needs no rehearsal,
// since its run starts by placing it.
func (l *Lineup) rehearse() error {
	site, err := l.Point.FirstSite()
	if err != nil || len(l.Cases)*len(l.Point.Study.Points) == 1 {
		return err
	}
	for i := range l.Cases {
		w := &l.Cases[i]
		if i > 0 && w.Ranks == l.Cases[i-1].Ranks && w.Algorithm.Operation == l.Cases[i-1].Algorithm.Operation {
			continue
		}
		if _, err := l.stage(site, w); err != nil && !l.Point.Killed(err) {
			return err
		}
	}
	return nil
}

// anyJob reports whether a test holds for any case or background job.
func (l *Lineup) anyJob(is func(*Case) bool) bool {
	for i := range l.Cases {
		if is(&l.Cases[i]) {
			return true
		}
	}
	return slices.ContainsFunc(l.background, is)
}

// Multicasts reports whether any job multicasts.
func (l *Lineup) Multicasts() bool {
	return l.anyJob((*Case).multicasts)
}

// ContestOf is the same for the cases of one call that differ only in algorithm or planner.
func (l *Lineup) ContestOf(w *Case) string {
	return fmt.Sprint(l.Point.Contest, w.ingredient, w.Algorithm.Operation.Name, w.Ranks, " ", w.Size)
}

// LeaveOut gives the error that drops a case under `algorithm: all`.
func (l *Lineup) LeaveOut(what string) error {
	if !l.Surveys {
		l.Point.Note("all leaves out what cannot do the job: %s", what)
	}
	return study.ErrLeftOut
}
