// Package lesson answers how an algorithm works, round by round.
package lesson

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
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
const maxLessons = 32

// Explained is one algorithm in rounds, with its time by the textbook and as simulated.
type Explained struct {
	Operation string `json:"operation"`
	Algorithm string `json:"algorithm"`
	Planner   string `json:"planner,omitempty"`
	// Ran is the algorithm that ran in place of the one asked for, and Why the reason.
	Ran string `json:"ran,omitempty"`
	Why string `json:"why,omitempty"`
	// Summary describes the algorithm that ran.
	Summary string      `json:"summary"`
	Size    units.Bytes `json:"size_bytes"`
	// Steps is those of its multicast plan, if it has one.
	Steps int `json:"steps,omitempty"`
	*explain.Lesson
	// Where is given if one rank is to blame for a Fault.
	Where *Place `json:"where,omitempty"`
	// Timing is nil if the schedule has a Fault.
	*Timing
	Sweep spec.Swept `json:"sweep,omitempty"`
	Trial int        `json:"trial,omitempty"`
	// Unsegmented is set if its multicasts carry the whole message, where a run would cut it into segments.
	Unsegmented bool `json:"unsegmented,omitempty"`

	Site *sites.Site `json:"-"`
	// Hosts gives each rank's host, and Routes the channels of each transfer of each round.
	Hosts  []topology.HostID      `json:"hosts"`
	Routes [][][]topology.Channel `json:"-"`
}

// Explain answers how each case works, round by round. See [explain.Explain]. A document that does
// not say otherwise gets 8 ranks on a small tree of EDR switches.
func Explain(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Explained], error) {
	d, err := ForTeaching(d, options.Catalog)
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
			return study.Question[Explained]{}, fmt.Errorf("at most %d cases can be explained at once; give the job fewer algorithms, sizes and rank counts, or a smaller sweep", maxLessons)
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
	w, unsegmented := inWholeMessages(l, l.Cases[index])
	config, jobs, err := l.Configure(ctx, site, w)
	if err != nil {
		return e, err
	}
	call := jobs[0].Call
	built := config.Job.Schedule
	e = Explained{
		Operation: call.Operation.Name, Algorithm: w.Algorithm.Name, Ran: built.Ran, Why: built.Why, Size: call.Size,
		Summary: summaryOf(l.Point.Study.Catalog, w.Algorithm, built.Ran), Unsegmented: unsegmented && built.Plan.Steps > 1,
		Sweep: l.Point.Swept, Trial: site.Number, Site: site, Hosts: call.Hosts, Planner: w.Planner, Steps: built.Plan.Steps,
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
	} else if e.Culprit != nil {
		e.Where = &Place{Rank: e.Culprit.Rank, Round: len(e.Rounds)}
		err = e.findLineIn(l.Point.Study, w)
	}
	return e, err
}

// inWholeMessages has planned multicasts carry the whole message, so that a round is a step of the plan. A
// scenario that asks for segments, or plans for time, keeps them.
func inWholeMessages(l *workload.Lineup, w workload.Case) (_ *workload.Case, changed bool) {
	if !w.Uses(algos.UsesMulticast) || w.Uses(algos.UsesProtocol) || w.Segment > 0 || l.Point.Multicast.Objective == multicast.Time {
		return &w, false
	}
	w.Job = new(*w.Job)
	w.Segment = w.Size
	return &w, true
}

// summaryOf describes the algorithm that ran. It is empty for one that has no entry of its own.
func summaryOf(c *catalog.Catalog, asked algos.Algorithm, ran string) string {
	if ran == "" {
		return asked.Summary
	}
	found, _ := c.Algorithm(asked.Operation, ran)
	return found.Summary
}

// routeOf gives a group's tree, or a message's path on the first rail that has one.
func routeOf(config sim.Config, t explain.Transfer) []topology.Channel {
	if t.Group != nil {
		return config.Job.Schedule.Groups[*t.Group].Laid().Channels
	}
	f := config.Fabric
	from := config.Job.Hosts[t.From[0]]
	to := config.Job.Hosts[t.To[0]]
	if from == to {
		return nil
	}
	for rail := range min(f.Rails(from), f.Rails(to)) {
		if route := config.Router.Route(nil, f.NIC(from, rail), f.NIC(to, rail)); len(route) > 0 {
			return route
		}
	}
	return nil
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
