// Package tables plans multicast on any fabric whose switches hold a set of ports per group, as
// InfiniBand's and Omni-Path's do. Each group needs one spanning tree, which all its members share.
package tables

import (
	"cmp"
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Tree is a group's spanning tree. It takes one table entry in each of its switches.
type Tree struct {
	Root topology.NodeID
	// Channels lead away from the root, down to the members' NICs. Each comes after the one that feeds it.
	Channels []topology.Channel
}

// Cost is what planners minimise, in the order of the fields.
type Cost struct {
	// Load is the most groups on one link between switches, those already installed included. See Request.Weight.
	Load int
	// Depth is the most links from a root to a member.
	Depth int
	// Links is the sum over all trees, the members' own links included.
	Links int
}

// Compare is negative if c is better than other, and zero if they are equal.
func (c Cost) Compare(other Cost) int {
	return cmp.Or(c.Load-other.Load, c.Depth-other.Depth, c.Links-other.Links)
}

// Plan is a planner's answer.
type Plan struct {
	// Trees has one entry per group.
	Trees []Tree
	Cost
	// LowerBound is a cost that no plan compares better than.
	LowerBound Cost
	// Optimal is set if the plan is proved to have the least cost.
	Optimal bool
	// Nodes is the search effort.
	Nodes int64
	// Unreachable lists, by group and in order, the members that have failed or are cut off from most others.
	Unreachable [][]topology.NodeID
}

// Planner finds plans. It must be safe for concurrent use, and give the same plan for the same problem.
type Planner interface {
	// Name is in lower case, with _ between words.
	Name() string
	// Plan spans the Members of each group. It fails with an error that wraps ErrTableFull if it
	// finds no room, or with the context's error if that ends first.
	Plan(ctx context.Context, p *Problem) (Plan, error)
}

// Planners lists the planners of this package.
func Planners() []Planner { return []Planner{OpenSM{}, Greedy{}, Backtracking{}} }

// NewPlan wraps one tree per group in a Plan, with its cost, the problem's lower bound and its unreachable members.
func (p *Problem) NewPlan(trees []Tree, nodes int64) Plan {
	plan := Plan{Trees: trees, LowerBound: p.LowerBound(), Nodes: nodes}
	used := p.installed.clone()
	for g, tree := range trees {
		used.addLinks(p.Fabric, tree)
		plan.Depth = max(plan.Depth, len(tree.Deepest(p.Fabric)))
		plan.Links += len(tree.Channels)
		plan.Unreachable = append(plan.Unreachable, p.groups[g].unreachable)
	}
	plan.Load = used.mostLoad()
	plan.Optimal = plan.Cost == plan.LowerBound
	return plan
}

// Deepest is a longest path from the root to a member.
func (t Tree) Deepest(f *topology.Fabric) []topology.Channel {
	type entry struct {
		by    topology.Channel
		depth int
	}
	entries := map[topology.NodeID]entry{}
	var deepest entry
	for _, c := range t.Channels {
		e := entry{c, entries[f.Source(c)].depth + 1}
		if f.IsSwitch(f.Target(c)) {
			entries[f.Target(c)] = e
		} else if e.depth > deepest.depth {
			deepest = e
		}
	}
	path := make([]topology.Channel, deepest.depth)
	for e := deepest; e.depth > 0; e = entries[f.Source(e.by)] {
		path[e.depth-1] = e.by
	}
	return path
}

// From is the same tree as a member's packets cross it: rooted at that member's NIC.
func (t Tree) From(f *topology.Fabric, member topology.NodeID) Tree {
	turned := Tree{Root: member, Channels: make([]topology.Channel, 0, len(t.Channels))}
	var others []topology.Channel
	at := member
	for _, c := range slices.Backward(t.Channels) {
		if f.Target(c) == at {
			turned.Channels = append(turned.Channels, c.Reverse())
			at = f.Source(c)
		} else {
			others = append(others, c)
		}
	}
	slices.Reverse(others)
	turned.Channels = append(turned.Channels, others...)
	return turned
}

// UpAndDown gives the channels of a reduction to the root whose sum returns to all members, and a longest path through them.
func (t Tree) UpAndDown(f *topology.Fabric) (channels, longest []topology.Channel) {
	deepest := t.Deepest(f)
	return slices.Concat(topology.Reversed(t.Channels), t.Channels), slices.Concat(topology.Reversed(deepest), deepest)
}

// Pruned is the part of the tree that leads to the given members.
func (t Tree) Pruned(f *topology.Fabric, members []topology.NodeID) Tree {
	needed := make([]bool, f.Nodes())
	for _, member := range members {
		needed[member] = true
	}
	pruned := Tree{Root: t.Root}
	for _, c := range slices.Backward(t.Channels) {
		if needed[f.Target(c)] {
			pruned.Channels = append(pruned.Channels, c)
			needed[f.Source(c)] = true
		}
	}
	slices.Reverse(pruned.Channels)
	return pruned
}
