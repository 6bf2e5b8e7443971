package study

import (
	"cmp"
	"context"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/scenarios/internal/catalog"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/sim/hardware"
)

// chooseRule settles the rule of multicast, and makes sure that the planners serve it.
func (p *Point) chooseRule(isTree bool) (err error) {
	const key = "multicast.rule"
	p.Rule, err = settings.Pick("rule", p.Multicast.Rule, multicast.Rules(), func(r multicast.Rule) string { return string(r) })
	if err != nil {
		return &settings.KeyError{Key: key, Err: err}
	}
	if p.Rule != multicast.Table && !isTree {
		if p.Given.Has(key) {
			return settings.Errorf(key, "%s needs a generated tree whose cabling was not edited; any fabric takes %s", p.Rule, multicast.Table)
		}
		p.Rule = multicast.Table
	}
	for _, name := range p.Multicast.Planners() {
		found, err := p.Study.Catalog.Planner(p.Rule, name)
		if err != nil {
			return err
		}
		p.Planners = append(p.Planners, found)
	}
	return nil
}

// PlannerKeys lists the sections of its planners.
func (p *Point) PlannerKeys() (sections []keys.Declared) {
	for _, planner := range p.Planners {
		sections = append(sections, catalog.KeysOf(planner))
	}
	return sections
}

// MulticastNetwork is a site's multicast hardware, with one of the point's planners. The objective is that
// of the question, which the scenario's own replaces.
func (p *Point) MulticastNetwork(ctx context.Context, site *sites.Site, name string, objective multicast.Objective) (*multicast.Network, error) {
	if site.Switches() == 0 {
		return nil, settings.Errorf("fabric", "it has no switch to multicast with")
	}
	f := &p.Fabric
	n := &multicast.Network{
		Tree: site.Tree, Health: site.Health, Rule: p.Rule, TableSize: f.Switch.MulticastGroups, Reductions: f.Switch.Limits,
		Window: f.RailWindow, OwnRails: f.RailPolicy == hardware.PerRank, Slowed: site.Drawn.StandingRates(),
		Budget: p.Multicast.Budget, Keys: p.Keys, Context: ctx,
	}
	if cmp.Or(p.Multicast.Objective, objective) == multicast.Time {
		n.Costs = &ranges.Costs{
			Wire: f.Link.WireSize, Send: f.Host.SendOverhead, Receive: f.Host.RecvOverhead,
			NIC: f.NIC.Latency, Switch: f.Switch.Latency, Bus: f.NIC.PCIRate, Duplex: f.NIC.PCIDuplexRate,
		}
	}
	planner, err := p.Study.Catalog.Planner(p.Rule, name)
	n.TablePlanner, _ = planner.(tables.Planner)
	n.RangePlanner, _ = planner.(ranges.Planner)
	return n, err
}
