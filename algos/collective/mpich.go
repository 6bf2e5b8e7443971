package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

func mpichChoice(j *job) schedule.Schedule {
	name := mpichName(j)
	r, _ := j.library.find(j.Operation, func(r recipe) bool { return r.name == name })
	return j.picked(r, "MPICH")
}

// mpichName has MPICH 3.2's default thresholds. It names one of Open MPI's algorithms where that
// sends the same messages in the same order.
func mpichName(j *job) string {
	worthHalving := j.Size > 2*kib && j.Count() >= int64(newFold(j.Ranks, evenPlays).places())
	switch op := j.Operation; {
	case op == algos.Barrier:
		return "bruck"

	case op == algos.Bcast && (j.Size < 12*kib || j.Ranks < 8):
		return "mpich_binomial"
	case op == algos.Bcast && j.Size < 512*kib && j.powerOfTwo():
		return "mpich_scatter_allgather"
	case op == algos.Bcast:
		return "mpich_scatter_allgather_ring"

	case (op == algos.Reduce || op == algos.Allreduce) && worthHalving:
		return "mpich_rabenseifner"
	case op == algos.Reduce:
		return "mpich_binomial"
	case op == algos.Allreduce:
		return "recursive_doubling"

	case op == algos.ReduceScatter && j.total() < 512*kib:
		return "recursive_halving"

	case op == algos.Gather || op == algos.Scatter:
		return "binomial"

	case op == algos.Allgather && j.total() < 512*kib && j.powerOfTwo():
		return "recursive_doubling"
	case op == algos.Allgather && j.total() < 80*kib:
		return "bruck"
	case op == algos.Allgather:
		return "ring"

	case op == algos.Alltoall && j.Size <= 256 && j.Ranks >= 8:
		return "modified_bruck"
	case op == algos.Alltoall && j.Size <= 32*kib:
		return "mpich_scattered"

	default: // A long reduce_scatter or alltoall.
		return "mpich_pairwise"
	}
}
