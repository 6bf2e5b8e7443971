package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

// transfer is one multicast of a broadcast.
type transfer struct {
	schedule.Group
	// step counts from zero. A transfer's sources have the data after the steps before it.
	step int
	// origin is the leader whose data it carries.
	origin rank
}

// broadcasts plans a broadcast from each of the given leaders to all the others.
func (p *placement) broadcasts(origins ...rank) ([]transfer, error) {
	if len(p.hosts) == 1 {
		return nil, nil
	}
	var transfers []transfer
	if p.Multicast.Rule == multicast.Table {
		tree, err := p.tree()
		if err != nil {
			return nil, err
		}
		for _, origin := range origins {
			transfers = append(transfers, transfer{Group: p.multicastOver(tree, origin), origin: origin})
		}
		return transfers, nil
	}
	network := p.Multicast.Sharing(len(origins))
	for _, origin := range origins {
		more, err := p.rangeBroadcast(network, origin)
		if err != nil {
			return nil, err
		}
		transfers = append(transfers, more...)
	}
	return transfers, nil
}

func (p *placement) rangeBroadcast(network *multicast.Network, origin rank) ([]transfer, error) {
	problem, plan, err := network.PlanRanges(p.Host(origin), p.hosts)
	if err != nil {
		return nil, err
	}
	var transfers []transfer
	for k, multicasts := range plan.Steps {
		for i, channels := range problem.Channels(multicasts) {
			m := multicasts[i]
			first := p.index(m.First)
			transfers = append(transfers, transfer{step: k, origin: origin, Group: schedule.Group{
				Sources: []rank{p.leaders[p.index(m.Source)]}, Sinks: p.leadersOf(first, first+m.Size(), origin),
				Channels: channels, Longest: channels[:2*network.Tree.Level(m.Root)], Exclusive: true,
			}})
		}
	}
	return transfers, p.unreachable(plan.Unreachable, "multicast under the rule "+string(network.Rule))
}

// tree plans the spanning tree of all the job's hosts.
func (p *placement) tree() (tables.Tree, error) {
	plan, err := p.Multicast.PlanTables(p.hosts)
	if err != nil {
		return tables.Tree{}, err
	}
	var lost []topology.HostID
	for _, nic := range plan.Unreachable[0] {
		lost = append(lost, p.Multicast.Fabric().HostOf(nic))
	}
	return plan.Trees[0], p.unreachable(lost, "spanning tree")
}

// multicastOver sends from one leader over a spanning tree to all the others.
func (p *placement) multicastOver(tree tables.Tree, origin rank) schedule.Group {
	f := p.Multicast.Fabric()
	tree = tree.From(f, f.NIC(p.Host(origin), p.Multicast.Rail))
	return schedule.Group{Sources: []rank{origin}, Sinks: p.leadersOf(0, len(p.hosts), origin), Channels: tree.Channels, Longest: tree.Deepest(f)}
}

// upwards runs a multicast backwards, so that the switches combine what its sinks send.
func upwards(g schedule.Group) schedule.Group {
	return schedule.Group{Sources: g.Sinks, Sinks: g.Sources, Channels: reversed(g.Channels), Longest: reversed(g.Longest), Exclusive: g.Exclusive}
}

func reversed(path []topology.Channel) []topology.Channel {
	back := make([]topology.Channel, 0, len(path))
	for _, c := range slices.Backward(path) {
		back = append(back, c.Reverse())
	}
	return back
}
