package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var bcasts = family{algos.Bcast, []recipe{
	{1, "basic_linear", bcastLinear, 0, "The root sends to all at once"},
	{6, "binomial", bcastDown(highBitBinomial), algos.UsesSegment, "Down a binomial tree, to all children at once"},
	{0, "mpich_binomial", bcastMPICHBinomial, 0, "Down a binomial tree, to one child after another, farthest first"},
}}

func bcastLinear(j *job) schedule.Schedule {
	return j.schedule(j.star().broadcast(segments{output.First(j.Size), j.Size}))
}

func bcastDown(children shape) func(*job) schedule.Schedule {
	return func(j *job) schedule.Schedule { return j.schedule(j.tree(children).broadcast(j.segmented(output))) }
}

// bcastMPICHBinomial doubles the ranks that have the vector at each step, so it takes log2(P).
func bcastMPICHBinomial(j *job) schedule.Schedule {
	vector := output.First(j.Size)
	return j.schedule(j.tree(lowBitBinomial).down("broadcast", receiving(vector), sending(vector)))
}
