package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var barriers = family{algos.Barrier, []recipe{
	{4, "bruck", barrierBruck, 0, "Signal the rank 1, 2, 4, ... to the right (dissemination)"},
}}

func barrierBruck(j *job) schedule.Schedule {
	return j.schedule(schedule.Rounds("disseminate", j.doublings(), func(s *step, r rank, k int) {
		s.Recv(j.Around(r, -1<<k), signal)
		s.Send(j.Around(r, 1<<k), signal)
	}))
}
