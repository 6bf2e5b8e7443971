package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

// reduceLinear has the root take the vectors one at a time, from the last rank down.
func reduceLinear(j *job) schedule.Schedule {
	sum, own, last := j.result.First(j.Size), input.First(j.Size), rank(j.Ranks-1)
	return j.schedule(j.rootLoop("reduce", func(s *step, k rank) {
		switch peer := last - k; {
		case k == 0 && peer == j.Root:
			s.Copy(sum, own)
		case k == 0:
			s.Recv(peer, sum)
		case peer == j.Root:
			s.Reduce(sum, own)
		default:
			reduceFrom(s, peer, scratch.First(j.Size), sum)
		}
	}, func(s *step, _ rank) { s.Send(j.Root, own) }))
}
