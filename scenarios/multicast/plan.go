// Package multicast answers with which tree, and in how many steps, each planner reaches a job's hosts.
package multicast

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Plan answers with which tree, and in how many steps or how soon, each planner reaches the job's hosts
// from its root. The job needs no operation.
func Plan(ctx context.Context, d *spec.Document, options study.Options) (study.Answer[Planned], error) {
	return study.Ask(ctx, d, options, posePlans)
}

// planning is the cases of one point: each planner for each number of ranks.
type planning struct {
	*study.Point
	// keepsPlans adds its steps to each result, and keepsRoutes their channels.
	keepsPlans, keepsRoutes bool
}

func posePlans(p *study.Point) (study.Question[Planned], error) {
	m := &p.Multicast
	drawsGroups := m.DrawsGroups()
	switch {
	case p.Rule != multicast.Table && (drawsGroups || len(m.Changes) > 0):
		return study.Question[Planned]{}, settings.Errorf("multicast", "groups, joins and leaves need the rule table")
	case m.Changes != nil && drawsGroups:
		return study.Question[Planned]{}, settings.Errorf("multicast.changes", "they make the groups, so there are no random ones")
	}
	read := []string{"multicast", "fabric.switch.multicast_groups", "job.ranks", "job.ranks_per_host", "job.hosts", "job.placement", "job.root"}
	if m.Objective == multicast.Time {
		read = append(read, "job.size", "job.segment", "job.element", "fabric.link", "fabric.switch.latency", "fabric.nic", "fabric.host.send_overhead", "fabric.host.recv_overhead")
	}
	p.ReadsOnly(read, p.PlannerKeys()...)
	p.Require(p.Rule == multicast.Table, "multicast.rule: table", "fabric.switch.multicast_groups")
	p.Require(slices.ContainsFunc(p.Planners, searches) && m.Changes == nil, "a planner that searches, such as backtracking, and no changes", "multicast.budget")
	p.Require(m.Changes == nil, "groups that are not made by changes", "multicast.objective")
	q := &planning{Point: p, keepsPlans: p.Study.Plans || p.Study.PlansOfLoneTrial && p.IsLone()}
	return study.Question[Planned]{Cases: q.cases(), Answer: q.answer}, nil
}

func searches(p catalog.Planner) bool {
	_, isHeuristic := p.(multicast.Heuristic)
	return !isHeuristic
}

func (p *planning) cases() int { return max(len(p.Job.Ranks), 1) * len(p.sizes()) * len(p.Planners) }

// sizes has only zero, unless the objective is time.
func (p *planning) sizes() []units.Bytes {
	if p.Multicast.Objective != multicast.Time {
		return []units.Bytes{0}
	}
	return p.Job.Sizes()
}

func (p *planning) answer(ctx context.Context, site *sites.Site, index int) (Planned, error) {
	names := p.Multicast.Planners()
	problem := index / len(names)
	sizes := p.sizes()
	ranks := lists.OrElse(p.Job.Ranks, 0)[problem/len(sizes)]
	result := Planned{
		Size:    sizes[problem%len(sizes)],
		Planner: names[index%len(names)], Rule: p.Rule, Status: study.OK, Sweep: p.Swept, Case: index, Trial: site.Trial,
		problem: fmt.Sprint(p.Contest, problem, site.Number),
	}
	err := p.plan(ctx, site, ranks, &result)
	if p.Killed(err) || errors.Is(err, tables.ErrTableFull) {
		result.Status = study.Failed
		result.Reason = err.Error()
		return result, nil
	}
	result.cover(site.Forgone(&p.Job, ranks))
	return result, err
}

func (p *planning) plan(ctx context.Context, site *sites.Site, ranks int, result *Planned) error {
	job := p.Job
	job.Group = nil
	hosts, err := site.Place("job", &job, ranks, nil)
	if err != nil {
		return err
	}
	if err := sites.CheckRank("job.root", p.Job.Root, len(hosts)); err != nil {
		return err
	}
	network, err := p.MulticastNetwork(ctx, site, result.Planner, multicast.Steps)
	if err != nil {
		return err
	}
	network = network.ForMessage(result.Size, p.Job.ElementOf(result.Size), p.Job.Segment)
	result.Source = hosts[p.Job.Root]
	members := lists.Set(hosts)
	result.Members = len(members)
	if p.Multicast.Changes != nil {
		return p.followChanges(site, network, result)
	}
	if p.Rule == multicast.Table {
		return p.planTables(site, network, members, result)
	}
	problem, plan, err := network.PlanRanges(result.Source, members)
	if err != nil {
		return err
	}
	result.Runs = len(problem.Runs())
	result.Steps = len(plan.Steps)
	result.LowerBound = plan.LowerBound
	result.Optimal = plan.Optimal
	result.Timing = timingOf(plan.Timing)
	result.Nodes = plan.Nodes
	result.Unserved = site.ListHosts(plan.Unreachable)
	if p.keepsPlans {
		result.Plan = describeSteps(site, plan)
	}
	if p.keepsRoutes {
		for _, step := range plan.Steps {
			result.routes = append(result.routes, problem.Channels(step))
		}
	}
	return nil
}

func describeSteps(site *sites.Site, plan ranges.Plan) [][]RangeMulticast {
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
