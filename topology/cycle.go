package topology

import (
	"iter"
	"slices"
)

// FindCycle searches depth first among ids below a count, and returns the first cycle that it meets, or nil.
// gonum can only list all cycles, of which a fabric may have exponentially many.
func FindCycle[ID ~int32](count int, starts iter.Seq[ID], next func(ID) iter.Seq[ID]) []ID {
	onTrail, cleared := make([]bool, count), make([]bool, count)
	var trail []ID
	var search func(ids iter.Seq[ID]) []ID
	search = func(ids iter.Seq[ID]) []ID {
		for id := range ids {
			if cleared[id] {
				continue
			}
			if onTrail[id] {
				return trail[slices.Index(trail, id):]
			}
			onTrail[id] = true
			trail = append(trail, id)
			if cycle := search(next(id)); cycle != nil {
				return cycle
			}
			cleared[id] = true
			trail = trail[:len(trail)-1]
		}
		return nil
	}
	return search(starts)
}
