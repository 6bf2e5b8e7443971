// Package lesson answers how an algorithm works, round by round.
package lesson

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/multicast"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/scenarios/internal/workload"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxLessons is the most cases that Explain takes at once.
const maxLessons = 4

// Explained is one algorithm in rounds, with its time by the textbook and as simulated.
type Explained struct {
	Operation string `json:"operation"`
	Algorithm string `json:"algorithm"`
	// Ran is the algorithm that ran in place of the one asked for.
	Ran     string      `json:"ran,omitempty"`
	Summary string      `json:"summary"`
	Size    units.Bytes `json:"size_bytes"`
	*explain.Lesson
	// Timing is nil if the schedule has a Fault.
	*Timing
	Sweep spec.Swept `json:"sweep,omitempty"`

	Site *sites.Site `json:"-"`
	// Hosts gives each rank's host, and Routes the channels of each transfer of each round.
	Hosts  []topology.HostID      `json:"hosts"`
	Routes [][][]topology.Channel `json:"-"`
	// fromFile is set for the schedule of a GOAL file.
	fromFile bool
}

// Explain answers how each case works, round by round. See [explain.Explain]. A document that does
// not say otherwise gets 8 ranks on a small tree of EDR switches.
func Explain(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Explained], error) {
	d, err := ForTeaching(d)
	if err != nil {
		return study.Answer[Explained]{}, err
	}
	lessons := 0
	return study.Ask(ctx, d, options, func(p *study.Point) (study.Question[Explained], error) {
		l, err := workload.LineUp(p)
		if err != nil {
			return study.Question[Explained]{}, err
		}
		l.Objective = multicast.Steps // A lesson counts rounds.
		lessons += len(l.Cases) * p.TrialsRun()
		if lessons > maxLessons {
			return study.Question[Explained]{}, fmt.Errorf("at most %d cases can be explained at once; give the job one size and rank count, and no sweep or trials", maxLessons)
		}
		if p.Job.Group != nil {
			return study.Question[Explained]{}, settings.Errorf("job.group", "a lesson follows one group; remove the key, and give its size as job.ranks")
		}
		p.IgnoresTimedFailures()
		p.Require(false, "the run command", "job.iterations", "recovery")
		answer := func(ctx context.Context, site *sites.Site, index int) (Explained, error) {
			return explainCase(ctx, l, site, index)
		}
		return study.Question[Explained]{Cases: len(l.Cases), Answer: answer}, nil
	})
}

func explainCase(ctx context.Context, l *workload.Lineup, site *sites.Site, index int) (e Explained, err error) {
	w := &l.Cases[index]
	config, jobs, err := l.Configure(ctx, site, w)
	if err != nil {
		return e, err
	}
	call, built := jobs[0].Call, config.Job.Schedule
	e = Explained{
		Operation: call.Operation.Name, Algorithm: w.Algorithm.Name, Ran: built.Ran, Summary: w.Algorithm.Summary, Size: call.Size,
		Sweep: l.Point.Swept, Site: site, Hosts: call.Hosts, fromFile: w.Uses(algos.UsesGoal),
	}
	if e.Lesson, err = explain.Explain(ctx, call, built); errors.Is(err, explain.ErrTooLong) {
		return e, settings.Errorf("job", "%w; take fewer ranks or larger segments", err)
	} else if err != nil {
		return e, err
	}
	for _, round := range e.Rounds {
		routes := make([][]topology.Channel, len(round.Transfers))
		for i, t := range round.Transfers {
			routes[i] = routeOf(config, t)
		}
		e.Routes = append(e.Routes, routes)
	}
	config.Job.Iterations = 1
	if e.Fault == "" {
		e.Timing, err = timeLesson(ctx, config, &e)
	}
	return e, err
}

// routeOf gives a group's tree, or a message's path on the first rail that has one.
func routeOf(config sim.Config, t explain.Transfer) (route []topology.Channel) {
	if t.Group != nil {
		return config.Job.Schedule.Groups[*t.Group].Laid().Channels
	}
	f := config.Fabric
	from := config.Job.Hosts[t.From[0]]
	to := config.Job.Hosts[t.To[0]]
	for rail := 0; from != to && len(route) == 0 && rail < min(f.Rails(from), f.Rails(to)); rail++ {
		route = config.Router.Route(nil, f.NIC(from, rail), f.NIC(to, rail))
	}
	return route
}

// emptyMessage is a job in which the first rank sends nothing but an envelope to the last.
func emptyMessage(job sim.Job) sim.Job {
	job.Hosts = []topology.HostID{job.Hosts[0], job.Hosts[len(job.Hosts)-1]}
	job.Schedule = schedule.New(2, schedule.Once("probe", func(s *schedule.Step, rank schedule.Rank) {
		if rank == 0 {
			s.Send(1, schedule.Span{})
		} else {
			s.Recv(0, schedule.Span{})
		}
	}))
	return job
}
