package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// allreduceInNetwork is one transfer: the vectors stream up a spanning tree, and their sum down it.
func allreduceInNetwork(p *placement) (schedule.Schedule, error) {
	groups, err := p.overTree(p.upAndDown)
	if err != nil {
		return schedule.Schedule{}, err
	}
	vector := output.First(p.Size)
	return p.schedule(groups,
		p.sumWithinHosts(),
		p.amongLeaders(func(s *step, r rank) {
			if groups == nil {
				s.Copy(vector, p.hostSum(r))
				return
			}
			s.GroupRecv(0, vector)
			s.GroupSend(0, p.hostSum(r))
		}),
		p.local.spread("spread within hosts", vector),
	), nil
}

// reduceInNetwork is a multicast from the root run backwards. The root adds its own host's part.
func reduceInNetwork(p *placement) (schedule.Schedule, error) {
	groups, err := p.overTree(func(tree tables.Tree) schedule.Group { return upwards(p.multicastOver(tree, p.root)) })
	if err != nil {
		return schedule.Schedule{}, err
	}
	vector := output.First(p.Size)
	return p.schedule(groups,
		p.sumWithinHosts(),
		p.amongLeaders(func(s *step, r rank) {
			switch {
			case groups == nil:
				s.Copy(vector, p.hostSum(r))
			case r == p.root:
				s.GroupRecv(0, vector)
				s.Wait()
				s.Reduce(vector, p.hostSum(r))
			default:
				s.GroupSend(0, p.hostSum(r))
			}
		}),
	), nil
}

// barrierInNetwork is an allreduce of nothing.
func barrierInNetwork(p *placement) (schedule.Schedule, error) {
	groups, err := p.overTree(p.upAndDown)
	if err != nil {
		return schedule.Schedule{}, err
	}
	return p.schedule(groups,
		p.local.collect("arrive within hosts", nothing),
		p.amongLeaders(func(s *step, _ rank) {
			if groups != nil {
				s.GroupRecv(0, schedule.Span{})
				s.GroupSend(0, schedule.Span{})
			}
		}),
		p.local.spread("release within hosts", schedule.Span{}),
	), nil
}

// overTree makes the one group that uses the job's spanning tree. A job on one host has none.
func (p *placement) overTree(group func(tables.Tree) schedule.Group) ([]schedule.Group, error) {
	if len(p.hosts) == 1 {
		return nil, nil
	}
	tree, err := p.tree()
	if err != nil {
		return nil, err
	}
	return []schedule.Group{group(tree)}, nil
}

func (p *placement) upAndDown(tree tables.Tree) schedule.Group {
	deepest := tree.Deepest(p.Multicast.Fabric())
	return schedule.Group{
		Sources: p.leaders, Sinks: p.leaders,
		Channels: slices.Concat(reversed(tree.Channels), tree.Channels), Longest: slices.Concat(reversed(deepest), deepest),
	}
}

func (p *placement) amongLeaders(emit func(s *step, r rank)) []schedule.Phase {
	return []schedule.Phase{schedule.Once("in the network", func(s *step, r rank) {
		if p.local.parents[r] == noRank {
			emit(s, r)
		}
	})}
}

// hostSum is where a leader holds the sum of its host's vectors, after sumWithinHosts.
func (p *placement) hostSum(leader rank) schedule.Span {
	if len(p.local.children.of(leader)) == 0 {
		return input.First(p.Size)
	}
	return scratch.First(p.Size)
}

// sumWithinHosts has each leader add up its host's vectors, one after another.
func (p *placement) sumWithinHosts() []schedule.Phase {
	if len(p.hosts) == p.Ranks {
		return nil
	}
	own, inbox := input.First(p.Size), (scratch + 1).First(p.Size)
	return []schedule.Phase{{
		Name: "sum within hosts",
		Steps: func(r rank) int {
			if p.local.parents[r] != noRank {
				return 1
			}
			return len(p.local.children.of(r))
		},
		Emit: func(s *step, r rank, k int) {
			if leader := p.local.parents[r]; leader != noRank {
				s.Send(leader, own)
				return
			}
			if k == 0 {
				s.Copy(p.hostSum(r), own)
			}
			s.Recv(p.local.children.of(r)[k], inbox)
			s.Wait()
			s.Reduce(p.hostSum(r), inbox)
		},
	}}
}
