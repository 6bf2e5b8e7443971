package nccl

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The stages of a rank in a sum.
const (
	// feeding only hands over the rank's input.
	feeding uint8 = iota
	up
	down
)

// trees pipes slices up a tree while their sums flow down it. Channels take turns at two trees of nodes, in
// which the leaves of one are the inner vertices of the other, and each pair of them has its own rail.
func (b *builder) trees() {
	b.useChannels(units.Bytes(byProtocol{4 << 10, 5 << 10, 32 << 10}.of(b.protocol)))
	// A thread block divides its time among its sends: two in a chain, and two more to a node's children.
	inChain := min(b.perNode()-1, 1)
	b.threads = [2]float64{1 / float64(max(1, min(b.Ranks-1, 2))), 1 / float64(b.treeDegree()+inChain)}
	for channel := range b.channels {
		t := nodeTree{nodes: len(b.nodes), second: channel%2 == 1}
		member := func(node, i int) rank {
			own := b.nodes[node]
			if len(b.nodes) == 1 {
				return own[(channel+i)%len(own)]
			}
			return own[(channel/2+i)%len(own)]
		}
		root := member(t.root(), 0)
		roles := func(r rank, stage uint8) role { return role{adds: stage == up, keeps: stage == down || r == root} }
		// Both walks give each child with its parent.
		links := func(yield func(parent, child rank) bool, upwards bool) bool {
			chain := func(node int) bool {
				length := len(b.nodes[node])
				for i := 1; i < length; i++ {
					at := i
					if upwards {
						at = length - i
					}
					if !yield(member(node, at-1), member(node, at)) {
						return false
					}
				}
				return true
			}
			return t.walk(upwards, chain, func(parent, child int) bool { return yield(member(parent, 0), member(child, 0)) })
		}
		part := b.partOf(channel, b.channels)
		b.flow(part, b.treeChunk(part.Size), roles, func(yield func(schedule.Hop) bool) {
			_ = links(func(parent, child rank) bool { return yield(b.hop(child, parent, up, up)) }, true) &&
				links(func(parent, child rank) bool { return yield(b.hop(parent, child, sumStage(parent, root), down)) }, false)
		})
	}
}

// sumStage is where a rank has the whole sum.
func sumStage(r, root rank) uint8 {
	if r == root {
		return up
	}
	return down
}

// treeDegree is the most other nodes that one is joined to.
func (b *builder) treeDegree() int { return max(1, min(len(b.nodes)-1, 3)) }

// treeChunk is a slot, which LL128 halves until there are enough to fill the pipeline.
func (b *builder) treeChunk(part units.Bytes) units.Bytes {
	chunk := slotOf(b.protocol)
	if b.protocol == schedule.LL128 {
		perNode := float64(b.Ranks) / float64(len(b.nodes))
		depth := (1 + b.levels() + 0.1*perNode) / perNode
		for float64(part/chunk) < 64*depth && chunk > 128*kib || float64(part/chunk) < 16*depth && chunk > 32*kib {
			chunk /= 2
		}
	}
	return b.chunk(chunk)
}

// nodeTree is a binary search tree under vertex 0, in which a vertex's lowest bit gives its height. The second
// tree is the first mirrored or, for an odd number of nodes, shifted by one.
type nodeTree struct {
	nodes  int
	second bool
}

func (t nodeTree) nodeAt(v int) int {
	switch {
	case !t.second:
		return v
	case t.nodes%2 == 0:
		return t.nodes - 1 - v
	}
	return (v + 1) % t.nodes
}

func (t nodeTree) root() int { return t.nodeAt(0) }

// children has zero for one that is missing.
func (t nodeTree) children(v int) (both [2]int) {
	reach := v & -v / 2
	if v == 0 {
		reach = 1 << bits.Len(uint(t.nodes))
	} else if reach > 0 {
		both[0] = v - reach
	}
	for reach > 0 && v+reach >= t.nodes {
		reach /= 2
	}
	if reach > 0 {
		both[1] = v + reach
	}
	return both
}

// walk visits each node and each link, in an order in which data can flow one way. It stops at the first false.
func (t nodeTree) walk(upwards bool, node func(int) bool, link func(parent, child int) bool) bool {
	var from func(v int) bool
	from = func(v int) bool {
		for _, child := range t.children(v) {
			switch {
			case child == 0:
			case upwards && (!from(child) || !link(t.nodeAt(v), t.nodeAt(child))):
				return false
			case !upwards && (!link(t.nodeAt(v), t.nodeAt(child)) || !from(child)):
				return false
			}
		}
		return node(t.nodeAt(v))
	}
	return from(0)
}
