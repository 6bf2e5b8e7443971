package pattern

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Linear lists the exchanges as MPI does them when it posts all at once.
func Linear() []algos.Algorithm {
	return []algos.Algorithm{
		{Operation: algos.Alltoallv, Name: "linear", Summary: "Post every receive and send at once", Build: algos.Always(alltoallv)},
		{Operation: algos.Sendrecv, Name: "linear", Summary: "One receive and one send", Build: algos.Always(sendrecv)},
	}
}

func alltoallv(j *algos.Job) schedule.Schedule {
	layout := j.Layout()
	return schedule.New(j.Ranks, schedule.Once("exchange", func(s *schedule.Step, r schedule.Rank) {
		s.Copy(layout.Received(r, r), layout.Sent(r, r))
		for distance := 1; distance < j.Ranks; distance++ {
			if from := j.Around(r, distance); j.Block(from, r) > 0 {
				s.Recv(from, layout.Received(from, r))
			}
		}
		for distance := 1; distance < j.Ranks; distance++ {
			if to := j.Around(r, -distance); j.Block(r, to) > 0 {
				s.Send(to, layout.Sent(r, to)).Nonblocking()
			}
		}
	}))
}

func sendrecv(j *algos.Job) schedule.Schedule {
	return schedule.New(j.Ranks, schedule.Once("exchange", func(s *schedule.Step, r schedule.Rank) {
		s.Recv(j.Around(r, -j.Offset), schedule.Output.First(j.Size))
		s.Send(j.Around(r, j.Offset), schedule.Input.First(j.Size))
	}))
}
