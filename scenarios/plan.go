package scenarios

import (
	"context"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Planned is one planner's answer in one trial.
type Planned struct {
	Planner string         `json:"planner"`
	Rule    multicast.Rule `json:"rule"`
	Status  Status         `json:"status"`
	Reason  string         `json:"reason,omitempty"`
	// Source is a host, and Members counts the job's hosts with it.
	Source  topology.HostID `json:"source"`
	Members int             `json:"members"`
	// Coverage is the share of the members that the plan reaches. Running hosts that are cut off, and that
	// the job would have had, count as members here. A plan that leaves some out is never Optimal.
	Coverage float64 `json:"coverage"`
	// Runs is the number of ranges that a range multicast must serve.
	Runs       int `json:"runs,omitempty"`
	Steps      int `json:"steps"`
	LowerBound int `json:"lower_bound"`
	// Optimal is set if the plan is proved to be the best.
	Optimal bool `json:"optimal"`
	// Nodes is the effort of the search.
	Nodes int64 `json:"nodes"`
	// Unserved lists the members that no multicast can reach.
	Unserved string `json:"unserved,omitempty"`
	*TableCost
	Sweep Swept `json:"sweep,omitempty"`
	Case  int   `json:"case"`
	Trial
	// Plan holds the steps of a range multicast, and Trees the trees of table multicast.
	Plan  [][]RangeMulticast `json:"plan,omitzero"`
	Trees []SpanningTree     `json:"trees,omitzero"`

	// problem is the same for results that differ only in planner.
	problem string
	// routes holds the channels of each multicast of each step, if the plan is watched.
	routes [][][]topology.Channel
}

// RangeMulticast takes the data from an informed host to a run of hosts.
type RangeMulticast struct {
	Source topology.HostID `json:"source"`
	First  topology.HostID `json:"first"`
	Last   topology.HostID `json:"last"`
	// Root names the switch at which it turns. Column numbers the candidates at that Level.
	Root   string `json:"root"`
	Level  int    `json:"level"`
	Column int    `json:"column"`
}

// PlanMulticasts answers with which tree, and in how many steps, each planner reaches the job's hosts
// from its root. The job needs no operation.
func PlanMulticasts(ctx context.Context, d *Document, options Options) (Answer[Planned], error) {
	return ask(ctx, d, options, (*study).posePlans)
}

func (s *study) posePlans(p *point) (question[Planned], error) {
	switch m := &p.Multicast; {
	case p.rule != multicast.Table && m.Groups+m.GroupSize+len(m.Changes) > 0:
		return question[Planned]{}, settings.Errorf("multicast", "groups, joins and leaves need the rule table")
	case m.Changes != nil && m.Groups+m.GroupSize > 0:
		return question[Planned]{}, settings.Errorf("multicast.changes", "they make the groups, so there are no random ones")
	}
	s.notes.aboutPlanning(p)
	s.Plans = s.Plans || s.PlansOfLoneTrial && len(s.points) == 1 && s.trials(p) == 1
	planners, ranks := p.planners(), orElse(p.Job.Ranks, 0)
	return question[Planned]{cases: len(ranks) * len(planners), answer: func(ctx context.Context, site *Site, index int) (Planned, error) {
		result := Planned{Planner: planners[index%len(planners)], Rule: p.rule, Status: OK, Sweep: p.swept, Case: index, Trial: site.Trial}
		result.problem = fmt.Sprint(p.contest, index/len(planners), site.Number)
		err := s.plan(ctx, p, site, ranks[index/len(planners)], &result)
		if p.killed(err) || errors.Is(err, tables.ErrTableFull) {
			result.Status, result.Reason = Failed, err.Error()
			return result, nil
		}
		result.cover(site.forgone(&p.Job, ranks[index/len(planners)]))
		return result, err
	}}, nil
}

// cover works out the coverage, given how many hosts the job had to go without.
func (r *Planned) cover(forgone int) {
	r.Coverage = 1
	if missed := hostlist.Count(r.Unserved) + forgone; missed > 0 {
		r.Coverage -= float64(missed) / float64(r.Members+forgone)
		r.Optimal = false
	}
}

// upgrade completes a result that was stored before results had a coverage.
func (r *Planned) upgrade() {
	if r.Status == OK && r.Coverage == 0 {
		optimal := r.Optimal
		r.cover(hostlist.Count(r.Unreachable))
		r.Optimal = optimal
	}
}

func (s *study) plan(ctx context.Context, p *point, site *Site, ranks int, result *Planned) error {
	job := p.Job
	job.Group = nil
	hosts, err := site.place("job", &job, ranks, nil)
	if err != nil {
		return err
	}
	if err := checkRank("job.root", p.Job.Root, len(hosts)); err != nil {
		return err
	}
	network, err := s.multicastNetwork(ctx, p, site, result.Planner)
	if err != nil {
		return err
	}
	result.Source = hosts[p.Job.Root]
	members := sortedSet(hosts)
	result.Members = len(members)
	if p.Multicast.Changes != nil {
		return s.followChanges(p, site, network, result)
	}
	if p.rule == multicast.Table {
		return s.planTables(p, site, network, members, result)
	}
	problem, plan, err := network.PlanRanges(result.Source, members)
	if err != nil {
		return fmt.Errorf("planner %s: %w", result.Planner, err)
	}
	result.Runs, result.Steps, result.LowerBound = len(problem.Runs()), len(plan.Steps), plan.LowerBound
	result.Optimal, result.Nodes, result.Unserved = plan.Optimal, plan.Nodes, site.listHosts(plan.Unreachable)
	if s.Plans {
		result.Plan = describeSteps(site, plan)
	}
	for i := 0; s.keepsRoutes && i < len(plan.Steps); i++ {
		result.routes = append(result.routes, problem.Channels(plan.Steps[i]))
	}
	return nil
}

func describeSteps(site *Site, plan ranges.Plan) [][]RangeMulticast {
	steps := make([][]RangeMulticast, len(plan.Steps))
	for i, step := range plan.Steps {
		for _, m := range step {
			level := site.Level(m.Root)
			column := int(m.Root - site.Tree.Vertex(0, level, m.Source, 0))
			steps[i] = append(steps[i], RangeMulticast{m.Source, m.First, m.Last, site.NodeName(m.Root), level, column})
		}
	}
	return steps
}
