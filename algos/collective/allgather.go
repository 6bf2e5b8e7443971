package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var allgathers = family{algos.Allgather, []recipe{
	{4, "ring", allgatherRing, 0, "Pass blocks round a ring"},
}}

func allgatherRing(j *job) schedule.Schedule {
	return j.schedule(j.placeOwnBlock(), j.ringAllgather(0, func(i rank) span { return output.Block(i, j.Size) }))
}

func (j *job) placeOwnBlock() schedule.Phase {
	return schedule.Once("copy", func(s *step, r rank) { s.Copy(output.Block(r, j.Size), input.First(j.Size)) })
}
