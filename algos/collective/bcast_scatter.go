package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// These are van de Geijn's broadcasts, which move the vector about twice whatever the rank count.
// Vertex v of the scatter gets block v; the last blocks may be short or empty.

// inElements cuts the vector into blocks as Open MPI does.
func inElements(build func(*job, segments) schedule.Schedule) func(*job) schedule.Schedule {
	return func(j *job) schedule.Schedule {
		if j.Count() < int64(j.Ranks) {
			return fallBack("basic_linear", fewerElementsThanRanks, bcastLinear(j))
		}
		return build(j, segments{output.First(j.Size), j.Size.DivideUp(units.Bytes(j.Ranks)*j.Element) * j.Element})
	}
}

// inBytes cuts the vector into blocks as MPICH does.
func inBytes(build func(*job, segments) schedule.Schedule) func(*job) schedule.Schedule {
	return func(j *job) schedule.Schedule {
		return build(j, segments{output.First(j.Size), j.Size.DivideUp(units.Bytes(j.Ranks))})
	}
}

func scatterAndRing(j *job, blocks segments) schedule.Schedule {
	return j.schedule(j.scatterVector(blocks), j.ringAllgather(-int(j.Root), func(v rank) span { return blocks.at(int(v)) }))
}

func scatterAndDouble(j *job, blocks segments) schedule.Schedule {
	return j.schedule(j.scatterVector(blocks), schedule.Rounds("allgather", j.doublings(), func(s *step, r rank, k int) {
		v := int(j.fromRoot(r))
		width := 1 << k
		mine, theirs := v&^(width-1), v&^(width-1)^width
		lack := blocks.run(theirs, width)
		if v^width < j.Ranks {
			exchange(s, j.withRoot(rank(v^width)), blocks.run(mine, width), lack)
			s.Wait()
		}
		if partnered := j.Ranks - theirs; 0 < partnered && partnered < width {
			j.shareWithGroup(s, v, width, partnered, lack)
		}
	}))
}

func (j *job) scatterVector(blocks segments) schedule.Phase {
	share := func(r rank) span { return blocks.run(int(j.fromRoot(r)), int(j.subtree(r))) }
	return j.tree(lowBitBinomial).down("scatter", func(s *step, r, parent rank) {
		if data := share(r); data.Size > 0 {
			s.Recv(parent, data)
		}
	}, func(s *step, _, child rank) {
		if data := share(child); data.Size > 0 {
			s.Send(child, data)
		}
	})
}

// shareWithGroup spreads data through v's group of vertices, of which only the first few had a
// partner to get it from.
func (j *job) shareWithGroup(s *step, v, width, partnered int, data span) {
	for distance := width / 2; distance > 0; distance /= 2 {
		has := func(v int) bool { return v&(2*distance-1) < partnered }
		if peer := v ^ distance; has(v) && !has(peer) {
			s.Send(j.withRoot(rank(peer)), data)
			s.Wait()
		} else if !has(v) && has(peer) {
			s.Recv(j.withRoot(rank(peer)), data)
			s.Wait()
		}
	}
}
