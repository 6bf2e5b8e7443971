package offload

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// allreduceInNetwork streams the vectors up a spanning tree on each rail, and their sum down it.
func allreduceInNetwork(c *call) ([]schedule.Phase, error) {
	c.spreadLeaders()
	return c.together(func(w *way) []schedule.Phase {
		return w.combine(func() schedule.Group { return w.upAndDown(*w.tree) }, true)
	}), nil
}

// reduceInNetwork streams the vectors up a spanning tree to the root's switch.
func reduceInNetwork(c *call) ([]schedule.Phase, error) {
	c.spreadLeaders()
	return c.together(func(w *way) []schedule.Phase {
		return w.combine(func() schedule.Group { return *new(w.towards(c.root)).Laid() }, false)
	}), nil
}

// barrierInNetwork is an allreduce of nothing.
func barrierInNetwork(c *call) ([]schedule.Phase, error) {
	w := c.ways[0]
	phases := w.local.collect("arrive within hosts", nothing)
	if w.tree != nil {
		id := w.add(w.upAndDown(*w.tree))
		phases = append(phases, schedule.Once("in the network", func(s *step, r rank) {
			if w.leads(r) {
				s.GroupRecv(id, schedule.Span{})
				s.GroupSend(id, schedule.Span{})
			}
		}))
	}
	return append(phases, w.local.spread("release within hosts", schedule.Span{})...), nil
}

// reduceScatterInNetwork reduces each block to its rank, a few at a time. A host sends the vector once, and gets only its blocks.
func reduceScatterInNetwork(c *call) ([]schedule.Phase, error) {
	vector := input.First(units.Bytes(c.Ranks) * c.Size)
	if len(c.hosts) == 1 {
		return append(c.sumWithinHosts(vector), c.scatterWithinHost(vector)), nil
	}
	return slices.Concat(c.sumWithinHosts(vector), c.together(func(w *way) []schedule.Phase {
		first := schedule.GroupID(len(c.groups))
		for owner := range rank(c.Ranks) {
			w.add(w.towards(owner))
		}
		waves := newWaves(c.Ranks, c.Fanout)
		steps := func(r rank) int {
			if c.leads(r) {
				return waves.count()
			}
			return 1
		}
		return []schedule.Phase{{Name: "in the network", Steps: steps, Emit: func(s *step, r rank, k int) {
			from, to := waves.at(k)
			if !c.leads(r) || from <= int(r) && int(r) < to {
				s.GroupRecv(first+schedule.GroupID(r), w.part(output.First(c.Size)))
			}
			if !c.leads(r) {
				return
			}
			for owner := from; owner < to; owner++ {
				s.GroupSend(first+schedule.GroupID(owner), w.part(c.hostSum(r, vector).Buffer.Block(rank(owner), c.Size)))
			}
		}}}
	})), nil
}

func (p *placement) scatterWithinHost(vector schedule.Span) schedule.Phase {
	leader := p.leaders[0]
	sums := p.hostSum(leader, vector).Buffer
	return schedule.Once("scatter within the host", func(s *step, r rank) {
		if r != leader {
			s.Recv(leader, output.First(p.Size))
			return
		}
		s.Copy(output.First(p.Size), sums.Block(r, p.Size))
		for _, child := range p.local.children.of(r) {
			s.Send(child, sums.Block(child, p.Size))
		}
	})
}

func (p *placement) upAndDown(tree tables.Tree) schedule.Group {
	channels, longest := tree.UpAndDown(p.Multicast.Fabric())
	return schedule.Group{Sources: p.leaders, Sinks: p.leaders, Channels: channels, Longest: longest}
}

// towards adds up what all leaders send, that of the sink's own host too, in the sink's switch.
func (w *way) towards(sink rank) schedule.Group {
	return schedule.Group{Sources: w.leaders, Sinks: []rank{sink}, Lay: func() (channels, longest []topology.Channel) {
		outward, longest := w.layFrom(*w.tree, sink)
		own := outward[0]
		return append(topology.Reversed(outward[1:]), own, own.Reverse()), topology.Reversed(longest)
	}}
}

// hostSum is where a leader holds the sum of its host's spans.
func (p *placement) hostSum(leader rank, own schedule.Span) schedule.Span {
	if len(p.local.children.of(leader)) == 0 {
		return own
	}
	return own.In(scratch)
}

// sumWithinHosts has each leader add up its host's inputs, one after another.
func (p *placement) sumWithinHosts(own schedule.Span) []schedule.Phase {
	if len(p.hosts) == p.Ranks {
		return nil
	}
	inbox := own.In(scratch + 1)
	return []schedule.Phase{{
		Name: "sum within hosts",
		Steps: func(r rank) int {
			if !p.leads(r) {
				return 1
			}
			return len(p.local.children.of(r))
		},
		Emit: func(s *step, r rank, k int) {
			if !p.leads(r) {
				s.Send(p.local.parents[r], own)
				return
			}
			if k == 0 {
				s.Copy(p.hostSum(r, own), own)
			}
			s.Recv(p.local.children.of(r)[k], inbox)
			s.Wait()
			s.Reduce(p.hostSum(r, own), inbox)
		},
	}}
}
