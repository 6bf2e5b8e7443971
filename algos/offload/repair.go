package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

// Repair mends one group of a job's schedule for a new state of the fabric, and leaves the others
// alone. Sinks on dead hosts are left out. It fails if a live member cannot be reached.
//
// A spanning tree keeps what still works, and the planner joins its pieces. A range multicast is
// replaced by the planner's broadcast to what is left of its run.
func Repair(j *job, broken *schedule.Group, health *topology.Health) (schedule.Detour, error) {
	damaged := onRail(j, railOf(health.Fabric(), broken))
	network := damaged.Multicast
	network.Health = health

	both := len(broken.Sources) > 1 && len(broken.Sinks) > 1
	if len(broken.Sources) > 1 && !both { // A reduction is a multicast run backwards.
		detour, err := Repair(j, new(upwards(*broken)), health)
		slices.Reverse(detour.Stages)
		for _, stage := range detour.Stages {
			for i := range stage {
				stage[i] = upwards(stage[i])
			}
		}
		return detour, err
	}
	p := among(damaged, broken)
	if len(p.hosts) <= 1 || !health.HostUp(j.Host(p.root)) { // Nobody is left to get it.
		return schedule.Detour{}, nil
	}
	if broken.Address == 0 {
		return p.replanRun()
	}
	tree, err := p.graft(broken.Channels)
	if err != nil {
		return schedule.Detour{}, err
	}
	mended := p.upAndDown(tree)
	if !both {
		mended = p.multicastOver(tree, p.root)
	}
	mended.Address = broken.Address
	detour := schedule.Detour{Stages: [][]schedule.Group{{mended}}}
	detour.Changed, detour.Switches = tables.Changes(network.Fabric(), broken.Channels, mended.Channels)
	return detour, nil
}

// railOf is the rail that a group's tree lies on. Its first channel leaves a NIC.
func railOf(f *topology.Fabric, group *schedule.Group) int {
	nic := f.Source(group.Channels[0])
	return int(nic - f.NIC(f.HostOf(nic), 0))
}

// among is the placement of a group's live members, with its first source for the root.
func among(j *job, group *schedule.Group) *placement {
	p := &placement{job: j, root: group.Sources[0], leaders: slices.Concat(group.Sources[:1], group.Sinks)}
	p.leaders = slices.DeleteFunc(p.leaders, func(r rank) bool { return !j.Multicast.Health.HostUp(j.Host(r)) })
	slices.SortStableFunc(p.leaders, func(a, b rank) int { return int(j.Host(a) - j.Host(b)) })
	p.leaders = slices.CompactFunc(p.leaders, func(a, b rank) bool { return j.Host(a) == j.Host(b) })
	for _, r := range p.leaders {
		p.hosts = append(p.hosts, j.Host(r))
	}
	return p
}

// replanRun needs no tables, so it changes no switch.
func (p *placement) replanRun() (detour schedule.Detour, err error) {
	p.Multicast.Costs = nil // Each stage waits for the last, so the fewest are best.
	transfers, _, err := p.rangeBroadcast(p.Multicast, p.root)
	for _, t := range transfers {
		if t.step == len(detour.Stages) {
			detour.Stages = append(detour.Stages, nil)
		}
		detour.Stages[t.step] = append(detour.Stages[t.step], t.Group)
	}
	return detour, err
}

// graft joins what still works of a tree into one that spans the members.
func (p *placement) graft(old []topology.Channel) (tables.Tree, error) {
	f := p.Multicast.Fabric()
	health := p.Multicast.Health
	links := linkSet{}
	for _, c := range old {
		if health.LinkUp(c.Link()) {
			links.add(f, c.Link())
		}
	}
	nics := make([]topology.NodeID, len(p.hosts))
	pieces := &placement{job: p.job}
	reached := map[topology.NodeID]bool{}
	for i, host := range p.hosts {
		nics[i] = f.NIC(host, p.Multicast.Rail)
		if !reached[nics[i]] {
			pieces.hosts = append(pieces.hosts, host)
			links.span(f, nics[i], reached)
		}
	}
	if len(pieces.hosts) > 1 {
		bridge, err := pieces.tree()
		if err != nil {
			return tables.Tree{}, err
		}
		for _, c := range bridge.Channels {
			links.add(f, c.Link())
		}
	}
	top := f.Target(links[nics[0]][0])
	return tables.Tree{Root: top, Channels: links.span(f, top, map[topology.NodeID]bool{})}.Pruned(f, nics), nil
}

// linkSet holds, by node, the channels that leave it.
type linkSet map[topology.NodeID][]topology.Channel

func (s linkSet) add(f *topology.Fabric, link topology.LinkID) {
	for _, c := range []topology.Channel{link.Up(), link.Down()} {
		s[f.Source(c)] = append(s[f.Source(c)], c)
	}
}

// span lists, breadth first, the channels from root to the nodes that were not yet reached.
func (s linkSet) span(f *topology.Fabric, root topology.NodeID, reached map[topology.NodeID]bool) (tree []topology.Channel) {
	reached[root] = true
	for next, at := 0, root; ; next, at = next+1, f.Target(tree[next]) {
		for _, c := range s[at] {
			if !reached[f.Target(c)] {
				reached[f.Target(c)] = true
				tree = append(tree, c)
			}
		}
		if next == len(tree) {
			return tree
		}
	}
}

// tree plans the spanning tree of all the job's hosts.
func (p *placement) tree() (tables.Tree, error) {
	plan, err := p.Multicast.ForMessage(p.Size, p.Element, 0).PlanTables(p.hosts)
	if err != nil {
		return tables.Tree{}, err
	}
	var lost []topology.HostID
	for _, nic := range plan.Unreachable[0] {
		lost = append(lost, p.Multicast.Fabric().HostOf(nic))
	}
	return plan.Trees[0], p.unreachable(lost, "spanning tree")
}
