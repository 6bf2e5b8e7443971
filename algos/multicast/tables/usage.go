package tables

import (
	"iter"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

// usage counts the groups on each link between switches, and in each switch's table.
type usage struct {
	load, entries []int32
	// weights is by link, and nil if all are 1.
	weights []int32
}

func (u *usage) weigh(f *topology.Fabric, weight func(topology.LinkID) int) {
	if weight == nil {
		return
	}
	u.weights = slices.Repeat([]int32{1}, f.Links())
	for link := range topology.LinkID(f.Links()) {
		if f.IsSwitch(f.Link(link).Lower) {
			u.weights[link] = int32(weight(link))
		}
	}
}

func (u *usage) weightOf(c topology.Channel) int32 {
	if u.weights == nil {
		return 1
	}
	return u.weights[c.Link()]
}

// loadWithOneMore is what a link's load would become.
func (u *usage) loadWithOneMore(c topology.Channel) int { return int(u.load[c.Link()] + u.weightOf(c)) }

func (u usage) clone() usage { return usage{slices.Clone(u.load), slices.Clone(u.entries), u.weights} }

func (u usage) addLinks(f *topology.Fabric, t Tree) {
	for _, c := range t.Channels {
		if f.IsSwitch(f.Target(c)) {
			u.load[c.Link()] += u.weightOf(c)
		}
	}
}

func (u usage) mostLoad() int {
	most := int32(0)
	for _, load := range u.load {
		most = max(most, load)
	}
	return int(most)
}

// transit yields the switches of a group's skeleton that are not its terminals.
func (g *group) transit(k skeleton) iter.Seq[switchID] {
	return func(yield func(switchID) bool) {
		if !g.ends(k.root) && !yield(k.root) {
			return
		}
		for _, a := range k.arcs {
			if !g.ends(a.To) && !yield(a.To) {
				return
			}
		}
	}
}

// book adds a group's skeleton, or with a sign of -1 takes it out again.
func (u usage) book(g *group, k skeleton, sign int32) {
	for _, a := range k.arcs {
		u.load[a.Channel.Link()] += sign * u.weightOf(a.Channel)
	}
	for s := range g.transit(k) {
		u.entries[s] += sign
	}
}

// anyLoad is a limit on load that closes no link.
const anyLoad = far

// viewWithin leaves a group the links that it would not load beyond a limit, and the switches with room.
func (p *Problem) viewWithin(used usage, g *group, limit int, meter *effort.Meter) view {
	v := view{graph: &p.graph, group: g, meter: meter}
	if limit != anyLoad || p.TableSize > 0 {
		v.closed = func(a arc) bool {
			return used.loadWithOneMore(a.Channel) > limit || p.full(&used, a.To) && !g.ends(a.To)
		}
	}
	return v
}

// layout is a skeleton for every group.
type layout []skeleton

func (p *Problem) usageOf(l layout) usage {
	used := p.installed.clone()
	for g, k := range l {
		used.book(&p.groups[g], k, 1)
	}
	return used
}

func (p *Problem) costOf(l layout) Cost {
	cost := Cost{Load: p.usageOf(l).mostLoad()}
	for g, k := range l {
		cost.Depth = max(cost.Depth, int(k.radius)+1)
		cost.Links += len(k.arcs) + len(p.groups[g].drops)
	}
	return cost
}

func (p *Problem) planOf(l layout, nodes int64) Plan {
	trees := make([]Tree, len(l))
	for g, k := range l {
		channels := make([]topology.Channel, 0, len(k.arcs)+len(p.groups[g].drops))
		for _, a := range k.arcs {
			channels = append(channels, a.Channel)
		}
		trees[g] = Tree{Root: p.NodeOf(k.root), Channels: append(channels, p.groups[g].drops...)}
	}
	return p.NewPlan(trees, nodes)
}
