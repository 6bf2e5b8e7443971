package multicast

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
)

func (p *planning) planTables(site *sites.Site, network *multicast.Network, members []topology.HostID, result *Planned) error {
	groups, err := site.DrawGroups(&p.Multicast, members)
	if err != nil {
		return err
	}
	plan, err := network.PlanTables(groups...)
	if err != nil {
		return err
	}
	p.recordTrees(site, groups, plan, result)
	return nil
}

// followChanges joins and leaves groups in order, as a subnet manager would, and reports on those that remain.
func (p *planning) followChanges(site *sites.Site, network *multicast.Network, result *Planned) error {
	manager := network.Manager()
	var refused []string
	for i, change := range p.Multicast.Changes {
		err := applyChange(network.Context, &change, site, manager)
		if errors.Is(err, tables.ErrTableFull) {
			refused = append(refused, fmt.Sprintf("changes[%d]: %v", i, err))
		} else if err != nil {
			return cmp.Or(network.Context.Err(), settings.Errorf(fmt.Sprintf("multicast.changes[%d]", i), "%w", err))
		}
	}
	request := tables.Request{Health: site.Health}
	var trees []tables.Tree
	var groups [][]topology.HostID
	for _, id := range manager.Groups() {
		var hosts []topology.HostID
		for _, nic := range manager.Members(id) {
			hosts = append(hosts, site.HostOf(nic))
		}
		request.Groups = append(request.Groups, manager.Members(id))
		trees = append(trees, manager.Tree(id))
		groups = append(groups, hosts)
	}
	plan := tables.Plan{Optimal: true}
	if groups != nil {
		problem, err := tables.NewProblem(request)
		if err != nil {
			return err
		}
		plan = problem.NewPlan(trees, 0)
	}
	p.recordTrees(site, groups, plan, result)
	result.Refused = refused
	result.Members = len(lists.Set(slices.Concat(groups...)))
	return nil
}

// applyChange passes over hosts that are down or cut off, as a job does.
func applyChange(ctx context.Context, c *spec.Change, site *sites.Site, manager *tables.Manager) error {
	if (c.Join == nil) == (c.Leave == nil) {
		return errors.New("each entry needs exactly one of join, leave")
	}
	hosts, err := site.ResolveHosts(slices.Concat(c.Join, c.Leave))
	if err != nil {
		return err
	}
	var nics []topology.NodeID
	for _, host := range hosts {
		if site.IsUsable(host) {
			nics = append(nics, site.NIC(host, 0))
		}
	}
	if c.Join != nil && nics != nil {
		return manager.Join(ctx, c.Group, nics...)
	}
	for _, nic := range nics {
		if err := manager.Leave(ctx, c.Group, nic); err != nil {
			return err
		}
	}
	return nil
}

func (p *planning) recordTrees(site *sites.Site, groups [][]topology.HostID, plan tables.Plan, result *Planned) {
	bound := plan.LowerBound
	steps := 0
	if slices.ContainsFunc(groups, func(hosts []topology.HostID) bool { return len(hosts) > 1 }) {
		steps = 1
	}
	result.TableCost = &TableCost{
		Groups: len(groups), MaxLinkGroups: plan.Load, Depth: plan.Depth, Links: plan.Links,
		Bound: [3]int{bound.Load, bound.Depth, bound.Links},
	}
	result.Steps = steps
	result.LowerBound = steps
	result.Optimal = plan.Optimal
	result.Nodes = plan.Nodes
	if p.keepsRoutes {
		result.routes = treeRoutes(plan)
	}
	var unserved []topology.HostID
	for _, nic := range slices.Concat(plan.Unreachable...) {
		unserved = append(unserved, site.HostOf(nic))
	}
	result.Unserved = site.ListHosts(lists.Set(unserved))
	if !p.keepsPlans {
		return
	}
	for i := range groups {
		tree := SpanningTree{Members: site.ListHosts(groups[i]), Links: []string{}}
		for _, c := range plan.Trees[i].Channels {
			tree.Root = site.NodeName(plan.Trees[i].Root)
			tree.Links = append(tree.Links, site.ChannelName(c))
		}
		result.Trees = append(result.Trees, tree)
	}
}
