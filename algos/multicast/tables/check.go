package tables

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Check returns nil if each tree of a plan spans just its group's members over working links, the
// tables hold them all, and the plan's cost is what it says. It follows the cables of the fabric, and
// shares no logic with the planners. It cannot tell whether a lower bound is true, only whether the plan contradicts it.
func Check(p *Problem, plan Plan) error {
	if len(plan.Trees) != len(p.Groups) || len(plan.Unreachable) != len(p.Groups) {
		return fmt.Errorf("the plan has %d trees and %d lists of unreachable members for %d groups", len(plan.Trees), len(plan.Unreachable), len(p.Groups))
	}
	f := p.Health.Fabric()
	c := &checker{Request: p.Request, fabric: f, load: make([]int, f.Links()), entries: make([]int, f.Nodes())}
	for _, tree := range p.Installed {
		c.count(tree)
	}
	for g, tree := range plan.Trees {
		if err := c.tree(tree, p.Groups[g], plan.Unreachable[g]); err != nil {
			return p.inGroup(g, err)
		}
		if len(plan.Unreachable[g]) > len(p.groups[g].unreachable) {
			return p.inGroup(g, errors.New("the tree spans a smaller piece of the fabric than it could"))
		}
		c.count(tree)
	}
	if n := slices.IndexFunc(c.entries, func(entries int) bool { return entries > p.TableSize }); p.TableSize > 0 && n >= 0 {
		return fmt.Errorf("switch %s needs %d entries, but has %d", f.NodeName(topology.NodeID(n)), c.entries[n], p.TableSize)
	}
	if c.cost != plan.Cost {
		return fmt.Errorf("the plan gives its cost as %+v, but it is %+v", plan.Cost, c.cost)
	}
	if gap := plan.Compare(plan.LowerBound); gap < 0 || plan.Optimal && gap > 0 {
		return fmt.Errorf("the plan costs %+v, but gives a lower bound of %+v and optimal as %t", plan.Cost, plan.LowerBound, plan.Optimal)
	}
	return nil
}

type checker struct {
	Request
	fabric        *topology.Fabric
	load, entries []int
	cost          Cost
}

func (c *checker) count(t Tree) {
	c.entries[t.Root]++
	for _, channel := range t.Channels {
		if n := c.fabric.Target(channel); c.fabric.IsSwitch(n) {
			c.entries[n]++
			c.load[channel.Link()] += c.weight(channel.Link())
			c.cost.Load = max(c.cost.Load, c.load[channel.Link()])
		}
	}
}

func (c *checker) weight(link topology.LinkID) int {
	if c.Weight == nil {
		return 1
	}
	return c.Weight(link)
}

func (c *checker) tree(t Tree, members, unreachable []topology.NodeID) error {
	f := c.fabric
	if !f.IsSwitch(t.Root) || int(t.Root) >= f.Nodes() {
		return fmt.Errorf("the root, node %d, is not a switch", t.Root)
	}
	depths := make(map[topology.NodeID]int, len(t.Channels)+1)
	depths[t.Root] = 0
	members = slices.Compact(slices.Sorted(slices.Values(members)))
	for _, channel := range t.Channels {
		if channel < 0 || int(channel) >= f.Channels() {
			return fmt.Errorf("there is no channel %d", channel)
		}
		from, to := f.Source(channel), f.Target(channel)
		depth, fed := depths[from]
		_, loops := depths[to]
		_, member := slices.BinarySearch(members, to)
		switch {
		case !c.Health.LinkUp(channel.Link()):
			return fmt.Errorf("the link %s has failed", f.ChannelName(channel))
		case !fed || !f.IsSwitch(from):
			return fmt.Errorf("the link %s does not leave a switch that the root reaches", f.ChannelName(channel))
		case loops:
			return fmt.Errorf("the link %s closes a loop", f.ChannelName(channel))
		case !f.IsSwitch(to) && (!member || !c.Health.HostUp(f.HostOf(to))):
			return fmt.Errorf("%s gets the data, but is not a running member", f.NodeName(to))
		case member:
			c.cost.Depth = max(c.cost.Depth, depth+1)
		}
		depths[to] = depth + 1
	}
	c.cost.Links += len(t.Channels)
	missed := slices.DeleteFunc(members, func(n topology.NodeID) bool {
		_, reached := depths[n]
		return reached
	})
	return c.coverage(t.Root, missed, unreachable)
}

// coverage checks that the members that a tree misses are those named, and are out of its reach.
func (c *checker) coverage(root topology.NodeID, missed, named []topology.NodeID) error {
	if len(missed) > 0 {
		distances := c.Health.Distances(root)
		for _, nic := range missed {
			if distances[nic] >= 0 && c.Health.HostUp(c.fabric.HostOf(nic)) {
				return fmt.Errorf("the tree misses %s, though it can be reached", c.fabric.NodeName(nic))
			}
		}
	}
	if !slices.Equal(missed, named) {
		return errors.New("the members named as unreachable are not those that the tree misses")
	}
	return nil
}
