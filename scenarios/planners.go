package scenarios

import (
	"context"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/settings"
)

func (p *point) planners() (names []string) {
	for _, name := range orElse(p.Multicast.Planner, "greedy") {
		names = append(names, settings.Normal(name))
	}
	return names
}

// checkMulticast settles the point's rule, and makes sure that its planners serve it.
func (s *study) checkMulticast(p *point) (err error) {
	if p.rule, err = find("rule", p.Multicast.Rule, multicast.Rules(), func(r multicast.Rule) string { return string(r) }); err != nil {
		return &settings.KeyError{Key: "multicast.rule", Err: err}
	}
	if p.rule != multicast.Table && !p.isTree {
		if p.tree.Has("multicast.rule") {
			return settings.Errorf("multicast.rule", "%s needs a generated tree whose cabling was not edited; any fabric takes %s", p.rule, multicast.Table)
		}
		p.rule = multicast.Table
	}
	for _, planner := range p.planners() {
		if err := s.Catalog.equip(&multicast.Network{Rule: p.rule}, planner); err != nil {
			return err
		}
	}
	return nil
}

func (s *study) multicastNetwork(ctx context.Context, p *point, site *Site, planner string) (*multicast.Network, error) {
	if site.Switches() == 0 {
		return nil, settings.Errorf("fabric", "it has no switch to multicast with")
	}
	n := &multicast.Network{
		Tree: site.Tree, Health: site.Health, Rule: p.rule, TableSize: p.Fabric.Switch.MulticastGroups, Budget: p.Multicast.Budget, Context: ctx,
	}
	return n, s.Catalog.equip(n, planner)
}

// equip gives a network the planner of that name for its rule.
func (c *Catalog) equip(n *multicast.Network, planner string) (err error) {
	if n.Rule == multicast.Table {
		n.TablePlanner, err = find("planner", planner, c.TablePlanners, tables.Planner.Name)
	} else {
		n.RangePlanner, err = find("planner", planner, c.RangePlanners, ranges.Planner.Name)
	}
	if err != nil {
		return &settings.KeyError{Key: "multicast.planner", Err: fmt.Errorf("under the rule %s: %w", n.Rule, err)}
	}
	return nil
}
