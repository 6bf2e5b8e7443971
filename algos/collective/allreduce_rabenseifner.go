package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

// allreduceRabenseifner takes 2 log2(P) steps and, like the ring, moves the vector only twice.
func allreduceRabenseifner(j *job) schedule.Schedule {
	h := ompiHalving(j, inOutput)
	if j.Count() < int64(h.places()) {
		return fallBack("basic_linear", fewerElementsThanPlaces, allreduceLinear(j))
	}
	sum := output.First(j.Size)
	return j.schedule(h.copyInput(), h.foldInByHalves(), h.reduceScatter(), h.allgather(), h.out(sum, everywhere(sum)))
}

func inOutput(rank) schedule.Buffer { return output }
