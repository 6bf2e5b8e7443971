package offload

import (
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// transfer is one multicast of a broadcast.
type transfer struct {
	schedule.Group
	// step counts from zero. A transfer's sources have the data after the steps before it.
	step int
	// origin is the leader whose data it carries.
	origin rank
}

// planBroadcast plans one of so many bytes from the root to all other leaders.
func (w *way) planBroadcast(size units.Bytes) (err error) {
	switch {
	case w.tree != nil:
		w.transfers = []transfer{{Group: w.multicastOver(*w.tree, w.root), origin: w.root}}
	case len(w.hosts) > 1:
		w.transfers, w.timing, err = w.rangeBroadcast(w.Multicast.ForMessage(size, w.Element, w.Segment), w.root)
	}
	return err
}

func (p *placement) rangeBroadcast(network *multicast.Network, origin rank) ([]transfer, *ranges.Timing, error) {
	problem, plan, err := network.PlanRanges(p.Host(origin), p.hosts)
	if err != nil {
		return nil, nil, err
	}
	var transfers []transfer
	for k, routes := range problem.Routes(plan.Steps) {
		for i, channels := range routes {
			m := plan.Steps[k][i]
			first := p.index(m.First)
			transfers = append(transfers, transfer{step: k, origin: origin, Group: schedule.Group{
				Sources: []rank{p.leaders[p.index(m.Source)]}, Sinks: p.leadersOf(first, first+m.Size(), origin),
				Channels: channels, Longest: channels[:2*network.Tree.Level(m.Root)], Exclusive: true,
			}})
		}
	}
	return transfers, plan.Timing, p.unreachable(plan.Unreachable, "multicast under the rule "+string(network.Rule))
}

// multicastOver sends from one leader over a spanning tree to all the others.
func (p *placement) multicastOver(tree tables.Tree, origin rank) schedule.Group {
	channels, longest := p.layFrom(tree, origin)
	return schedule.Group{Sources: []rank{origin}, Sinks: p.leadersOf(0, len(p.hosts), origin), Channels: channels, Longest: longest}
}

// layFrom gives a tree as a rank's packets cross it. The first channel leaves the rank's NIC.
func (p *placement) layFrom(tree tables.Tree, origin rank) (channels, longest []topology.Channel) {
	f := p.Multicast.Fabric()
	tree = tree.From(f, f.NIC(p.Host(origin), p.Multicast.Rail))
	return tree.Channels, tree.Deepest(f)
}

// upwards runs a multicast backwards, so that the switches combine what its sinks send.
func upwards(g schedule.Group) schedule.Group {
	g.Sources, g.Sinks = g.Sinks, g.Sources
	g.Channels = topology.Reversed(g.Channels)
	g.Longest = topology.Reversed(g.Longest)
	return g
}
