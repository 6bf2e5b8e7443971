package scenarios

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/goal"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxLessons is the most cases that Explain takes at once.
const MaxLessons = 4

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
	Sweep Swept `json:"sweep,omitempty"`

	Site *Site `json:"-"`
	// Hosts gives each rank's host, and Routes the channels of each transfer of each round.
	Hosts  []topology.HostID      `json:"hosts"`
	Routes [][][]topology.Channel `json:"-"`
}

// Explain answers how each case works, round by round. See [explain.Explain]. A document that does
// not say otherwise gets 8 ranks on a small tree of EDR switches.
func Explain(ctx context.Context, d *Document, options Options) (Answer[Explained], error) {
	d, err := d.ForTeaching()
	if err != nil {
		return Answer[Explained]{}, err
	}
	lessons := 0
	return ask(ctx, d, options, func(s *study, p *point) (question[Explained], error) {
		r, err := s.runsAt(p)
		if err != nil {
			return question[Explained]{}, err
		}
		if lessons += len(r.cases) * s.trials(p); lessons > MaxLessons {
			return question[Explained]{}, fmt.Errorf("at most %d cases can be explained at once; give the job one size and rank count, and no sweep or trials", MaxLessons)
		}
		if p.Job.Group != nil {
			return question[Explained]{}, settings.Errorf("job.group", "a lesson follows one group; remove the key, and give its size as job.ranks")
		}
		s.notes.aboutStill(p)
		s.notes.require(p, false, "the run command", "job.iterations", "recovery")
		return question[Explained]{cases: len(r.cases), answer: r.explain}, nil
	})
}

// ForTeaching is the document as [Explain] reads it: if it has no fabric, with ranks and a tree that holds them.
func (d *Document) ForTeaching() (*Document, error) {
	const defaultRanks, perLeaf = 8, 4
	teaching := *d
	if slices.ContainsFunc(layoutKeys, d.tree.Has) {
		return &teaching, nil
	}
	scenario, err := decode(d.tree)
	if err != nil {
		return nil, d.blame(err)
	}
	job, defaults := scenario.Job, [][2]string{{"fabric.preset", "edr"}}
	ranks := slices.Max(orElse(job.Ranks, defaultRanks))
	switch {
	case job.Goal != "":
		file, err := goal.Read(d.path(job.Goal))
		if err != nil {
			return nil, &InputError{Err: err}
		}
		ranks = file.Job.Ranks
	case job.Hosts == nil:
		defaults = append(defaults, [2]string{"job.ranks", fmt.Sprint(ranks)})
	}
	leaves := max(1, (ranks+perLeaf*max(job.RanksPerHost, 1)-1)/(perLeaf*max(job.RanksPerHost, 1)))
	if job.Hosts != nil || job.Placement == Random || scenario.Failures != nil { // These need hosts to spare.
		leaves = max(2*leaves, perLeaf)
	}
	tree := fmt.Sprintf("{down: [%d, %d], up: [1, %[1]d]}", perLeaf, leaves)
	if leaves == 1 {
		tree = fmt.Sprintf("{down: [%d], up: [1]}", perLeaf)
	}
	for _, fallback := range append(defaults, [2]string{"fabric.tree", tree}) {
		if err == nil && !d.tree.Has(fallback[0]) {
			err = teaching.Set(fallback[0], fallback[1])
		}
	}
	return &teaching, err
}

func (r *runs) explain(ctx context.Context, site *Site, index int) (e Explained, err error) {
	w := &r.cases[index]
	config, jobs, err := r.configure(ctx, site, w)
	if err != nil {
		return e, err
	}
	call, built := jobs[0].call, config.Job.Schedule
	e = Explained{
		Operation: call.Operation.Name, Algorithm: w.algorithm.Name, Ran: built.Ran, Summary: w.algorithm.Summary, Size: call.Size,
		Sweep: r.point.swept, Site: site, Hosts: call.Hosts,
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
	if config.Job.Iterations = 1; e.Fault == "" {
		e.Timing, err = timeLesson(ctx, config, &e)
	}
	return e, err
}

// routeOf gives a group's tree, or a message's path on the first rail that has one.
func routeOf(config sim.Config, t explain.Transfer) (route []topology.Channel) {
	if t.Group != nil {
		return config.Job.Schedule.Groups[*t.Group].Channels
	}
	f, from, to := config.Fabric, config.Job.Hosts[t.From[0]], config.Job.Hosts[t.To[0]]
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
