package ranges

import "github.com/fabricsim/fabricsim/topology"

// informed holds the hosts that have the data, as one stack per leaf: senders on a leaf are alike.
type informed struct {
	p      *Problem
	hosts  []topology.HostID // a leaf's stack starts at the index of its first host
	onLeaf []int32
	total  int
}

func newInformed(p *Problem) *informed {
	in := &informed{p: p, hosts: make([]topology.HostID, p.Tree.Hosts()), onLeaf: make([]int32, p.leaves())}
	in.reset()
	return in
}

// reset leaves only the source.
func (in *informed) reset() {
	clear(in.onLeaf)
	leaf := in.p.subtreeAt(1, in.p.Source)
	in.hosts[in.p.firstHost(leaf)] = in.p.Source
	in.onLeaf[leaf] = 1
	in.total = 1
}

// nth is a leaf's host at a height in its stack, from 1.
func (in *informed) nth(leaf subtreeID, height int32) topology.HostID {
	return in.hosts[int(leaf)*in.p.Tree.Span(1)+int(height)-1]
}

func (in *informed) add(id runID) { in.change(id, 1) }

// remove undoes the latest add.
func (in *informed) remove(id runID) { in.change(id, -1) }

func (in *informed) change(id runID, sign int32) {
	run, target := in.p.runs[id], &in.p.targets[id]
	span := topology.HostID(in.p.Tree.Span(1))
	for leaf := target.firstLeaf; leaf <= target.lastLeaf; leaf++ {
		first := topology.HostID(leaf) * span
		height := in.onLeaf[leaf]
		for host := max(first, run.First); host <= min(first+span-1, run.Last); host++ {
			if host == in.p.Source {
				continue
			}
			if sign > 0 {
				in.hosts[first+topology.HostID(height)] = host
			}
			height += sign
		}
		in.onLeaf[leaf] = height
	}
	in.total += int(sign * target.gain)
}

// gainUnder is the number of hosts that a run adds to the informed of a leaf that it touches.
func (p *Problem) gainUnder(leaf subtreeID, id runID) int32 {
	first := p.firstHost(leaf)
	part := Run{max(first, p.runs[id].First), min(first+topology.HostID(p.Tree.Span(1)-1), p.runs[id].Last)}
	if part.Holds(p.Source) {
		return int32(part.Size() - 1)
	}
	return int32(part.Size())
}
