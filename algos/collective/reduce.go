package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var reduces = family{algos.Reduce, []recipe{
	{1, "linear", reduceLinear, 0, "The root adds in one vector after another"},
	{2, chainName, reduceChain, algos.UsesSegment | algos.UsesFanout, "Segments flow to the root along several chains"},
	{3, "pipeline", reduceUp(pipeline), algos.UsesSegment, "Segments flow to the root along one chain"},
	{4, "binary", reduceUp(binary), algos.UsesSegment, "Segments flow up a binary tree"},
	{5, "binomial", reduceUp(lowBitBinomial), algos.UsesSegment, "Segments flow up a binomial tree"},
	{6, "in_order_binary", reduceInOrderBinary, algos.UsesSegment, "Up a binary tree that keeps the order of ranks, then to the root"},
	{7, "rabenseifner", reduceRabenseifner, 0, "Reduce-scatter by recursive halving, then a binomial gather"},
	{0, "mpich_binomial", reduceMPICHBinomial, 0, "Whole vectors up a binomial tree, from one child after another"},
	{0, "mpich_rabenseifner", reduceMPICHRabenseifner, 0, "As rabenseifner, but spare ranks hand over their whole vector"},
}}

// reduceLinear has the root take the vectors one at a time, from the last rank down.
func reduceLinear(j *job) schedule.Schedule {
	sum := j.result.First(j.Size)
	own := j.own.First(j.Size)
	last := rank(j.Ranks - 1)
	return j.schedule(j.rootLoop("reduce", func(s *step, k rank) {
		switch peer := last - k; {
		case k == 0 && peer == j.Root:
			s.Copy(sum, own)
		case k == 0:
			s.Recv(peer, sum)
		case peer == j.Root:
			s.Reduce(sum, own)
		default:
			reduceFrom(s, peer, scratch.First(j.Size), sum)
		}
	}, func(s *step, _ rank) { s.Send(j.Root, own) }))
}

func reduceUp(children shape) func(*job) schedule.Schedule {
	return func(j *job) schedule.Schedule {
		return j.schedule(j.tree(children).reduce(j.segmented(j.own), j.sumIn))
	}
}

func reduceChain(j *job) schedule.Schedule { return reduceUp(j.chains())(j) }

// reduceInOrderBinary suits operations that do not commute. Its tree ends at the last rank, whichever
// is the root.
func reduceInOrderBinary(j *job) schedule.Schedule {
	last := rank(j.Ranks - 1)
	sumIn := j.sumIn
	if j.Root != last {
		sumIn = everywhere(scratch.First(j.Size))
	}
	handOver := schedule.Once("hand over", func(s *step, r rank) {
		if r == j.Root && r != last {
			s.Recv(last, j.sumIn(r))
		} else if r == last && r != j.Root {
			s.Send(j.Root, j.sumIn(r))
		}
	})
	return j.schedule(inOrderBinary(j.Ranks).reduce(j.segmented(j.own), sumIn), handOver)
}

func reduceMPICHBinomial(j *job) schedule.Schedule {
	return j.schedule(j.startSum(j.sumIn), j.tree(lowBitBinomial).reduceWhole(j.sumIn))
}
