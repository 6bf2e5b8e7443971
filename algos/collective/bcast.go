package collective

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var bcasts = family{algos.Bcast, []recipe{
	{1, "basic_linear", bcastLinear, 0, "The root sends to all at once"},
	{2, chainName, bcastChain, algos.UsesSegment | algos.UsesFanout, "Segments flow from the root along several chains"},
	{3, "pipeline", bcastDown(pipeline), algos.UsesSegment, "Segments flow from the root along one chain"},
	{4, "split_binary_tree", bcastSplitBinary, algos.UsesSegment, "Half goes down each side of a binary tree, then the sides swap"},
	{5, "binary_tree", bcastDown(binary), algos.UsesSegment, "Segments flow down a binary tree"},
	{6, "binomial", bcastDown(highBitBinomial), algos.UsesSegment, "Segments flow down a binomial tree, to all children at once"},
	{7, knomialName, bcastKnomial, algos.UsesSegment | algos.UsesFanout, "Segments flow down a k-nomial tree, to all children at once"},
	{8, "scatter_allgather", inElements(scatterAndDouble), 0, "Binomial scatter, then allgather by recursive doubling"},
	{9, "scatter_allgather_ring", inElements(scatterAndRing), 0, "Binomial scatter, then allgather round a ring"},
	{0, "mpich_binomial", bcastMPICHBinomial, 0, "Down a binomial tree, to one child after another, farthest first"},
	{0, "mpich_scatter_allgather", inBytes(scatterAndDouble), 0, "As scatter_allgather, but cutting bytes and not elements"},
	{0, "mpich_scatter_allgather_ring", inBytes(scatterAndRing), 0, "As scatter_allgather_ring, but cutting bytes and not elements"},
	{0, "two_level", bcastTwoLevel, 0, "Broadcast between hosts, then inside each"},
}}

func bcastLinear(j *job) schedule.Schedule {
	return j.schedule(j.star().broadcast(segments{output.First(j.Size), j.Size}))
}

func bcastDown(children shape) func(*job) schedule.Schedule {
	return func(j *job) schedule.Schedule { return j.schedule(j.tree(children).broadcast(j.segmented(output))) }
}

func bcastChain(j *job) schedule.Schedule { return bcastDown(j.chains())(j) }

func bcastKnomial(j *job) schedule.Schedule {
	if j.Fanout == 1 {
		return fallBack("binomial", "a radix is at least 2", bcastDown(highBitBinomial)(j))
	}
	return bcastDown(knomial(min(cmp.Or(j.Fanout, defaultRadix), j.Ranks)))(j)
}

// bcastMPICHBinomial doubles the ranks that have the vector at each step, so it takes log2(P).
func bcastMPICHBinomial(j *job) schedule.Schedule {
	return j.schedule(j.tree(lowBitBinomial).broadcastWhole(output.First(j.Size)))
}
