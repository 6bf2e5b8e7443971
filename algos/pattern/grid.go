package pattern

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

func onGrid(axes int) algos.Algorithm {
	summary := fmt.Sprintf("Each rank sends to its %d neighbours in a grid that wraps round", 2*axes)
	a := allAtOnce(fmt.Sprintf("halo%dd", axes), summary, algos.UsesSize|algos.UsesGrid, haloIn(axes))
	a.Operation.Axes = axes
	return a
}

// haloIn has each rank send a face to both its neighbours along each axis of a grid that wraps round.
// Ranks count along the last axis first, as in MPI's Cartesian communicators.
func haloIn(axes int) func(j *algos.Job) []algos.Flow {
	return func(j *algos.Job) (flows []algos.Flow) {
		grid := j.Grid
		if grid == nil {
			grid = evenGrid(j.Ranks, axes)
		}
		for from := range j.Ranks {
			stride := 1
			for _, extent := range slices.Backward(grid) {
				place := from / stride % extent
				for _, step := range []int{extent - 1, 1} {
					if to := from + ((place+step)%extent-place)*stride; to != from {
						flows = append(flows, algos.Flow{From: schedule.Rank(from), To: schedule.Rank(to), Size: j.Size})
					}
				}
				stride *= extent
			}
		}
		return flows
	}
}

// evenGrid is the one whose longest side is shortest, with its sides in falling order.
func evenGrid(ranks, axes int) []int {
	if axes == 1 {
		return []int{ranks}
	}
	for longest := 1; ; longest++ {
		if ranks%longest != 0 {
			continue
		}
		if rest := evenGrid(ranks/longest, axes-1); rest[0] <= longest {
			return append([]int{longest}, rest...)
		}
	}
}
