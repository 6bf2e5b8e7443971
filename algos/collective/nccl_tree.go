package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// allreduceNCCLTree pipes chunks up a tree while their sums flow down it. Channels take turns at two
// trees of hosts, in which the leaves of one are the inner vertices of the other, so that every host
// sends and receives about as much. Each pair of channels has its own rail.
func allreduceNCCLTree(j *job) schedule.Schedule {
	return j.schedule(j.channels(func(c *channel) []schedule.Phase {
		t, chunks := c.tree(), c.chunks(c.treeChunk())
		up := reduceChunks(t, chunks, func(s *step, root rank, sum span) {
			for _, child := range t.children(root) {
				s.Send(child, sum)
			}
		})
		down := only(func(r rank) bool { return t.parent(r) != noParent }, t.broadcast(chunks))
		return []schedule.Phase{c.over(up), c.over(down)}
	}))
}

// tree joins the heads of the hosts by a binary tree, and hangs each host's other ranks from its head
// in a chain. The second tree is the first mirrored or, for an odd number of hosts, shifted by one.
func (c *channel) tree() *tree {
	n := len(c.hosts)
	member := func(v, i int) rank {
		if c.index%2 == 1 && n%2 == 0 {
			v = n - 1 - v
		} else if c.index%2 == 1 {
			v = (v + 1) % n
		}
		return c.hosts[v][(c.index/2+i)%len(c.hosts[v])]
	}
	t := newTree(c.Ranks)
	for v := range n {
		head := member(v, 0)
		oddLeaves(v, n, func(child int) { t.link(head, member(child, 0)) })
		for i := 1; member(v, i) != head; i++ {
			t.link(member(v, i-1), member(v, i))
		}
	}
	return t
}

// oddLeaves is a binary search tree under vertex 0, in which a vertex's lowest bit gives its height.
func oddLeaves(v, n int, child func(int)) {
	reach := v & -v / 2
	if v == 0 {
		reach = 1 << bits.Len(uint(n))
	} else if reach > 0 {
		child(v - reach)
	}
	for reach > 0 && v+reach >= n {
		reach /= 2
	}
	if reach > 0 {
		child(v + reach)
	}
}

// treeChunk shrinks the chunks until there are enough to fill the tree's pipeline.
func (c *channel) treeChunk() units.Bytes {
	depth := units.Bytes(c.Ranks/len(c.hosts) - 1 + bits.Len(uint(len(c.hosts))) - 1)
	size := ncclStep
	for _, limit := range []struct{ chunksPerLevel, least units.Bytes }{{8, 128 * kib}, {4, 64 * kib}, {1, 32 * kib}} {
		for c.part.Size/size < depth*limit.chunksPerLevel && size > limit.least {
			size /= 2
		}
	}
	return size
}
