package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var allreduces = family{algos.Allreduce, []recipe{
	{1, "basic_linear", allreduceLinear, 0, "Rank 0 sums the vectors one by one, and sends the sum to all"},
	{3, "recursive_doubling", allreduceRecursiveDoubling, 0, "Swap whole vectors with the rank 1, 2, 4, ... away"},
	{4, "ring", allreduceRing, 0, "Reduce blocks round a ring, then pass the sums round it"},
	{6, "rabenseifner", allreduceRabenseifner, 0, "Reduce-scatter by recursive halving, then allgather by recursive doubling"},
}}

func allreduceLinear(j *job) schedule.Schedule {
	return inSequence(reduceLinear(j.rootedAt(0)), bcastLinear(j.rootedAt(0)))
}
