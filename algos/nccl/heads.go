package nccl

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// In these algorithms a few ranks of each node, its heads, each own a share of the vector. A head sums that
// over its node, then with the heads of the other nodes, and hands the result back.

// share is one pipeline of a head.
type share struct {
	*builder
	heads []rank // by node
	// root holds the whole sum on its way up. It is noRoot if switches sum across the nodes.
	root rank
	hops []schedule.Hop
}

const noRoot rank = -1

// shares has each head take so many pipelines, in slices of a chunk.
func (b *builder) shares(perHead int, chunk units.Bytes, join func(s *share, head, turn int)) {
	count := b.atMostElements(b.heads() * perHead)
	for i := range count {
		head := i % b.heads()
		s := &share{builder: b, heads: b.column(head), root: noRoot}
		join(s, head, i/b.heads())
		inSwitch := slices.ContainsFunc(s.hops, func(h schedule.Hop) bool { return h.Pace == inNVSwitch })
		roles := func(r rank, stage uint8) role {
			return role{adds: stage == up && !inSwitch, keeps: stage == down || stage == up && r == s.root}
		}
		b.flow(b.partOf(i, count), b.chunk(chunk), roles, slices.Values(s.hops))
	}
}

func (s *share) others(node int) []rank {
	return slices.DeleteFunc(slices.Clone(s.nodes[node]), func(r rank) bool { return r == s.heads[node] })
}

func (s *share) sumInNVSwitches() {
	for node, head := range s.heads {
		s.hops = append(s.hops, s.addGroup(schedule.Group{Sources: s.nodes[node], Sinks: []rank{head}, Pace: inNVSwitch}, feeding, up))
	}
}

func (s *share) spreadInNVSwitches() {
	for node, head := range s.heads {
		s.hops = append(s.hops, s.addGroup(schedule.Group{Sources: []rank{head}, Sinks: s.others(node), Pace: inNVSwitch}, sumStage(head, s.root), down))
	}
}

func (s *share) sumInNetwork(head int) {
	group := schedule.Group{Sources: s.heads, Sinks: s.heads, Address: int32(len(s.groups) + 1), Pace: inNetwork}
	group.Channels, group.Longest = s.grants[head].Tree.UpAndDown(s.Multicast.Fabric())
	s.hops = append(s.hops, s.addGroup(group, up, down))
}

// useNVLSChannels gives what all channels together take of a head's share at a time, up to a limit for each.
func (b *builder) useNVLSChannels(largest units.Bytes) units.Bytes {
	b.channels = min(cmp.Or(b.Fanout, b.generation().nvlsChannels[min(len(b.nodes)-1, 1)]), maxChannels)
	chunk := largest
	all := units.Bytes(b.channels * b.heads())
	for _, limit := range []struct{ slices, chunk units.Bytes }{{64, 64 * kib}, {8, 32 * kib}, {2, 16 * kib}} {
		if b.Size < limit.slices*all*chunk {
			chunk = min(chunk, limit.chunk)
		}
	}
	return chunk * units.Bytes(b.channels)
}

func (b *builder) nvls() {
	b.shares(1, b.useNVLSChannels(128*kib), func(s *share, head, _ int) {
		s.sumInNVSwitches()
		if len(b.nodes) == 1 {
			s.root = s.heads[0]
		} else {
			s.sumInNetwork(head)
		}
		s.spreadInNVSwitches()
	})
}

// nvlsTrees joins each column of heads by both trees of nodes. Each tree has one thread block's worth of sending.
func (b *builder) nvlsTrees() {
	const trees = 2
	largest := 128 * kib
	if len(b.nodes) >= 4 {
		largest = 64 * kib
	}
	b.threads[1] = 1 / float64(b.treeDegree())
	b.shares(trees, b.useNVLSChannels(largest)/trees, func(s *share, _, turn int) {
		t := nodeTree{nodes: len(b.nodes), second: turn == 1}
		s.root = s.heads[t.root()]
		s.sumInNVSwitches()
		for _, upwards := range []bool{true, false} {
			t.walk(upwards, func(int) bool { return true }, func(parent, child int) bool {
				if upwards {
					s.hops = append(s.hops, b.hop(s.heads[child], s.heads[parent], up, up))
				} else {
					s.hops = append(s.hops, b.hop(s.heads[parent], s.heads[child], sumStage(s.heads[parent], s.root), down))
				}
				return true
			})
		}
		s.spreadInNVSwitches()
	})
}

// collNet has the ranks of a node send each head its share, and get the sum back from it.
func (b *builder) collNet() {
	b.channels = min(cmp.Or(b.Fanout, b.allChannels()), maxChannels)
	// Each rank has a connection to each head, and a head one to each rank.
	b.threads[0] = float64(b.channels) / float64(b.heads()+b.perNode()-1)
	chunk := 512 * kib
	all := units.Bytes(b.channels * b.heads())
	for b.Size/(all*chunk) < 64 && chunk > 128*kib || b.Size/(all*chunk) < 8 && chunk > 32*kib {
		chunk /= 2
	}
	b.shares(1, chunk*units.Bytes(b.channels), func(s *share, head, _ int) {
		var back []schedule.Hop
		for node, own := range s.heads {
			for _, r := range s.others(node) {
				s.hops = append(s.hops, b.hop(r, own, feeding, up))
				back = append(back, b.hop(own, r, down, down))
			}
		}
		s.sumInNetwork(head)
		s.hops = append(s.hops, back...)
	})
}
