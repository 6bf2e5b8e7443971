package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var allreduces = family{algos.Allreduce, []recipe{
	{1, "basic_linear", allreduceLinear, 0, "Rank 0 sums the vectors one by one, and sends the sum to all"},
	{2, "nonoverlapping", allreduceNonoverlapping, 0, "Open MPI's choice of reduce, then its choice of bcast"},
	{3, "recursive_doubling", allreduceRecursiveDoubling, 0, "Swap whole vectors with the rank 1, 2, 4, ... away"},
	{4, "ring", allreduceRing, 0, "Reduce blocks round a ring, then pass the sums round it"},
	{5, "segmented_ring", allreduceSegmentedRing, algos.UsesSegment, "As ring, but reducing a segment of each block at a time"},
	{6, "rabenseifner", allreduceRabenseifner, 0, "Reduce-scatter by recursive halving, then allgather by recursive doubling"},
	{0, "mpich_rabenseifner", allreduceMPICHRabenseifner, 0, "As rabenseifner, but spare ranks hand over their whole vector"},
	{0, "two_level", allreduceTwoLevel, 0, "Reduce inside each host, allreduce between hosts, broadcast inside"},
}}

func allreduceLinear(j *job) schedule.Schedule {
	return inSequence(reduceLinear(j.rootedAtZero()), bcastLinear(j.rootedAtZero()))
}

func allreduceNonoverlapping(j *job) schedule.Schedule {
	return inSequence(j.call(algos.Reduce, j.Size), j.call(algos.Bcast, j.Size))
}
