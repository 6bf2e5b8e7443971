package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

// allreduceRabenseifner takes 2 log2(P) steps and, like the ring, moves the vector only twice.
func allreduceRabenseifner(j *job) schedule.Schedule {
	sum := output.First(j.Size)
	h := j.halveElements(everywhere(sum))
	if j.Count() < int64(h.places()) {
		return fallBack("basic_linear", fewerElementsThanPlaces, allreduceLinear(j))
	}
	return j.schedule(j.startSum(h.sum), h.foldInByHalves(), h.reduceScatter(), h.allgather(), h.out(sum, h.sum))
}

func allreduceMPICHRabenseifner(j *job) schedule.Schedule {
	sum := output.First(j.Size)
	h := j.halveEvenBlocks(oddPlays, everywhere(sum))
	if j.Count() < int64(h.places()) {
		return fallBack("recursive_doubling", fewerElementsThanPlaces, allreduceRecursiveDoubling(j))
	}
	return j.schedule(j.startSum(h.sum), h.foldIn(), h.reduceScatter(), h.allgather(), h.out(sum, h.sum))
}

func reduceRabenseifner(j *job) schedule.Schedule {
	h := j.halveElements(j.sumIn)
	if j.Count() < int64(h.places()) {
		return fallBack("linear", fewerElementsThanPlaces, reduceLinear(j))
	}
	return inSequence(j.schedule(j.startSum(h.sum), h.foldInByHalves(), h.reduceScatter()), j.schedule(h.gather(j.Root)...))
}

func reduceMPICHRabenseifner(j *job) schedule.Schedule {
	h := j.halveEvenBlocks(evenPlays, j.sumIn)
	if j.Count() < int64(h.places()) {
		return fallBack("mpich_binomial", fewerElementsThanPlaces, reduceMPICHBinomial(j))
	}
	return inSequence(j.schedule(j.startSum(h.sum), h.foldIn(), h.reduceScatter()), j.schedule(h.gather(j.Root)...))
}
