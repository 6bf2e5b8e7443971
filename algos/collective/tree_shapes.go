package collective

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

// binary fills level after level. The left children of a level come first, and then the right ones.
func binary(v, _ int, child func(int)) {
	width := 1 << (bits.Len(uint(v+1)) - 1)
	child(v + width)
	child(v + 2*width)
}

// pipeline is one chain through all vertices.
func pipeline(v, _ int, child func(int)) { child(v + 1) }

// flat makes every other vertex a child of the root.
func flat(v, n int, child func(int)) {
	if v != 0 {
		return
	}
	for c := 1; c < n; c++ {
		child(c)
	}
}

// Open MPI's defaults and limit for Job.Fanout.
const (
	defaultChains = 4
	defaultRadix  = 4
	maxChains     = 32
)

// chains hangs some chains of nearly equal length from the root, the longer ones first.
func (j *job) chains() shape {
	count := min(cmp.Or(j.Fanout, defaultChains), maxChains, j.Ranks-1)
	lengths := splitEvenly(span{Size: units.Bytes(j.Ranks - 1)}, 1, count)
	heads := make([]int, count)
	for c := range heads {
		heads[c] = 1 + int(lengths.start(rank(c)))
	}
	return func(v, _ int, child func(int)) {
		if v == 0 {
			for _, head := range heads {
				child(head)
			}
		} else if !slices.Contains(heads, v+1) {
			child(v + 1)
		}
	}
}

// knomial is the tree in which clearing the lowest digit that is not zero gives the parent. Children
// with larger subtrees come first.
func knomial(radix int) shape {
	return func(v, n int, child func(int)) {
		weight := 1
		for weight < n && v%(weight*radix) == 0 {
			weight *= radix
		}
		for weight /= radix; weight > 0; weight /= radix {
			for digit := 1; digit < radix && v+digit*weight < n; digit++ {
				child(v + digit*weight)
			}
		}
	}
}

// inOrderBinary is a binary tree in which every subtree is a run of ranks, with its last on top.
func inOrderBinary(ranks int) *tree {
	t := newTree(ranks)
	var grow func(first, top rank)
	grow = func(first, top rank) {
		if first >= top {
			return
		}
		upper := first + (top-first+1)/2
		if upper < top {
			t.link(top, top-1)
		}
		t.link(top, upper-1)
		grow(upper, top-1)
		grow(first, upper-1)
	}
	grow(0, rank(ranks-1))
	return t
}

// highBitBinomial is the binomial tree in which clearing the highest bit gives the parent.
func highBitBinomial(v, n int, child func(int)) {
	for bit := 1 << bits.Len(uint(v)); bit < n; bit *= 2 {
		child(v + bit)
	}
}

// lowBitBinomial is the binomial tree in which clearing the lowest bit gives the parent. Every
// subtree is a run of vertices.
func lowBitBinomial(v, n int, child func(int)) {
	for bit := 1; bit < n && v&bit == 0; bit *= 2 {
		child(v + bit)
	}
}

// subtree is the number of ranks at and below r in the lowBitBinomial tree.
func (j *job) subtree(r rank) rank {
	v := j.fromRoot(r)
	if v == 0 {
		return rank(j.Ranks)
	}
	return min(v&-v, rank(j.Ranks)-v)
}
