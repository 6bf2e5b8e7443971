package collective

import "github.com/fabricsim/fabricsim/algos"

var allreduceAlgorithms = []algos.Algorithm{
	{
		Operation: algos.Allreduce, Name: "recursive_doubling", Number: 3, Build: algos.Always(allreduceRecursiveDoubling),
		Summary: "Swap whole vectors with the rank 1, 2, 4, ... away",
	},
	{
		Operation: algos.Allreduce, Name: "ring", Number: 4, Build: algos.Always(allreduceRing),
		Summary: "Reduce blocks round a ring, then pass the sums round it",
	},
}
