package algos

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

const usesData = UsesSize | UsesElement

// MPI's collective operations.
var (
	Barrier = &Operation{
		Name: "barrier", Summary: "No rank leaves before all have entered",
		Contract: func(*Job) Contract { return Contract{Synchronises: true} },
		Volume:   func(*Job) (float64, float64) { return 0, 0 },
	}
	Bcast = &Operation{
		Name: "bcast", Summary: "Every rank gets the root's vector", Uses: usesData | UsesRoot, Volume: vectorVolume, FromRoot: true,
		Contract: func(j *Job) Contract {
			return Contract{Given: atRoot(j, always(schedule.Output.First(j.Size))), Wanted: always(j.vectorFrom(j.Root))}
		},
	}
	Reduce = &Operation{
		Name: "reduce", Summary: "The root gets the sum of all vectors", Uses: usesData | UsesRoot, Volume: vectorVolume,
		Contract: func(j *Job) Contract {
			return Contract{Given: j.input(1), Wanted: atRoot(j, always(j.vectorFrom(Everyone)))}
		},
	}
	Allreduce = &Operation{
		Name: "allreduce", Summary: "Every rank gets the sum of all vectors", Uses: usesData,
		Contract: func(j *Job) Contract { return Contract{Given: j.input(1), Wanted: always(j.vectorFrom(Everyone))} },
		Volume: func(j *Job) (float64, float64) {
			return float64(j.Size), 2 * float64(j.Size) * float64(j.Ranks-1) / float64(j.Ranks)
		},
	}
	ReduceScatter = &Operation{
		Name: "reduce_scatter", Summary: "Rank i gets the sum of every rank's block i", Uses: usesData, Volume: blocksVolume,
		Contract: func(j *Job) Contract { return Contract{Given: j.input(j.Ranks), Wanted: j.ownBlockFrom(Everyone)} },
	}
	Gather = &Operation{
		Name: "gather", Summary: "The root gets every rank's block", Uses: usesData | UsesRoot, Volume: blocksVolume,
		Contract: func(j *Job) Contract {
			return Contract{Given: j.input(1), Wanted: atRoot(j, always(j.blockFromEach(0)))}
		},
	}
	Scatter = &Operation{
		Name: "scatter", Summary: "Rank i gets the root's block i", Uses: usesData | UsesRoot, Volume: blocksVolume, FromRoot: true,
		Contract: func(j *Job) Contract {
			return Contract{Given: atRoot(j, j.input(j.Ranks)), Wanted: j.ownBlockFrom(j.Root)}
		},
	}
	Allgather = &Operation{
		Name: "allgather", Summary: "Every rank gets every rank's block", Uses: usesData, Volume: blocksVolume,
		Contract: func(j *Job) Contract { return Contract{Given: j.input(1), Wanted: always(j.blockFromEach(0))} },
	}
	Alltoall = &Operation{
		Name: "alltoall", Summary: "Rank i gets every rank's block i", Uses: usesData, Volume: blocksVolume,
		Contract: func(j *Job) Contract { return Contract{Given: j.input(j.Ranks), Wanted: j.blockFromEach} },
	}
)

func vectorVolume(j *Job) (algorithm, bus float64) { return float64(j.Size), float64(j.Size) }

func blocksVolume(j *Job) (algorithm, bus float64) {
	return float64(j.Size) * float64(j.Ranks), float64(j.Size) * float64(j.Ranks-1)
}

func always[T schedule.Span | []Want](value T) func(schedule.Rank) T {
	return func(schedule.Rank) T { return value }
}

func atRoot[T schedule.Span | []Want](j *Job, value func(schedule.Rank) T) func(schedule.Rank) T {
	return func(rank schedule.Rank) (nothing T) {
		if rank != j.Root {
			return nothing
		}
		return value(rank)
	}
}

func (j *Job) input(blocks int) func(schedule.Rank) schedule.Span {
	return always(schedule.Input.First(units.Bytes(blocks) * j.Size))
}

func (j *Job) vectorFrom(rank schedule.Rank) []Want {
	return []Want{{Span: schedule.Output.First(j.Size), From: rank}}
}

func (j *Job) ownBlockFrom(from schedule.Rank) func(schedule.Rank) []Want {
	return func(rank schedule.Rank) []Want {
		return []Want{{Span: schedule.Output.First(j.Size), From: from, Offset: units.Bytes(rank) * j.Size}}
	}
}

func (j *Job) blockFromEach(block schedule.Rank) []Want {
	wants := make([]Want, j.Ranks)
	for from := range schedule.Rank(j.Ranks) {
		wants[from] = Want{Span: schedule.Output.Block(from, j.Size), From: from, Offset: units.Bytes(block) * j.Size}
	}
	return wants
}
