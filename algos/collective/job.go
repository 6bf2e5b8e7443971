package collective

import (
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// job is a call of a collective, by the user or by another collective.
type job struct {
	algos.Job
	library *library
	// own is where a reduction finds a rank's vector, and result where a reduce leaves the sum.
	own, result schedule.Buffer
}

// follow builds an algorithm, unless MPI would need none: no data takes nothing, and one rank a copy.
func (j *job) follow(build func(*job) schedule.Schedule) schedule.Schedule {
	switch {
	case j.Size == 0 && j.Operation != algos.Barrier:
		return j.schedule()
	case j.Ranks > 1:
		return build(j)
	case j.Operation == algos.Barrier || j.Operation == algos.Bcast:
		return j.schedule()
	default:
		return j.schedule(j.startSum(everywhere(output.First(j.Size))))
	}
}

// call is another collective on the same ranks, rooted at 0, by the algorithm that Open MPI picks.
func (j job) call(operation *algos.Operation, size units.Bytes) schedule.Schedule {
	j.Operation = operation
	j.Size = size
	j.Root = 0
	return j.follow(ompiChoice)
}

func (j *job) schedule(phases ...schedule.Phase) schedule.Schedule {
	return schedule.New(j.Ranks, phases...)
}

// rootedAtZero is the same job with rank 0 as its root.
func (j job) rootedAtZero() *job {
	j.Root = 0
	return &j
}

// fromRoot numbers the ranks round the ring so that the root is 0.
func (j *job) fromRoot(r rank) rank { return j.Around(r, -int(j.Root)) }

// withRoot undoes fromRoot.
func (j *job) withRoot(v rank) rank { return j.Around(v, int(j.Root)) }

// blocks is a run of blocks of a buffer that has one for each rank.
func (j *job) blocks(b schedule.Buffer, first, count rank) span {
	return b.At(units.Bytes(first)*j.Size, units.Bytes(count)*j.Size)
}

// total is the size of a buffer that has a block for each rank.
func (j *job) total() units.Bytes { return units.Bytes(j.Ranks) * j.Size }

// doublings is the number of times that 1 must double to cover all ranks.
func (j *job) doublings() int { return bits.Len(uint(j.Ranks - 1)) }

func (j *job) powerOfTwo() bool { return j.Ranks&(j.Ranks-1) == 0 }

// rootLoop is a phase in which the root takes a step for each rank, and every other rank takes one.
func (j *job) rootLoop(name string, root func(s *step, peer rank), other func(s *step, r rank)) schedule.Phase {
	return schedule.Phase{
		Name: name,
		Steps: func(r rank) int {
			if r == j.Root {
				return j.Ranks
			}
			return 1
		},
		Emit: func(s *step, r rank, k int) {
			if r == j.Root {
				root(s, rank(k))
			} else {
				other(s, r)
			}
		},
	}
}

// fallBack marks s as the algorithm that ran in place of another. If s is itself a fall-back, its
// name stands and the reasons add up.
func fallBack(name, why string, s schedule.Schedule) schedule.Schedule {
	if s.Ran != "" {
		name = s.Ran
		why = why + "; " + s.Why
	}
	s.Ran = name
	s.Why = why
	return s
}

// inSequence runs one schedule after another. The result is an algorithm of its own, not a fall-back.
func inSequence(first, second schedule.Schedule) schedule.Schedule {
	return schedule.New(first.Ranks, slices.Concat(first.Phases, second.Phases)...)
}

// sumIn is where each rank of a reduce adds up: only the root has a buffer for the result.
func (j *job) sumIn(r rank) span {
	if r == j.Root {
		return j.result.First(j.Size)
	}
	return scratch.First(j.Size)
}

// startSum copies each rank's own vector to where it adds up.
func (j *job) startSum(sum func(rank) span) schedule.Phase {
	return schedule.Once("copy", func(s *step, r rank) { s.Copy(sum(r), j.own.First(sum(r).Size)) })
}

// exchange is MPI_Sendrecv with one peer.
func exchange(s *step, peer rank, send, into span) {
	s.Recv(peer, into)
	s.Send(peer, send)
}

// reduceFrom receives into inbox, and adds that to sum once everything in flight has completed.
func reduceFrom(s *step, peer rank, inbox, sum span) {
	s.Recv(peer, inbox)
	s.Wait()
	s.Reduce(sum, inbox)
}

// exchangeAndReduce gives a peer one part of a vector, and adds the peer's share of another to it.
func exchangeAndReduce(s *step, peer rank, give, keep span) {
	inbox := keep.In(scratch + 1)
	exchange(s, peer, give, inbox)
	s.Wait()
	s.Reduce(keep, inbox)
}

// Reasons for a fall-back that several algorithms share.
const (
	fewerElementsThanRanks  = "there are fewer elements than ranks"
	fewerElementsThanPlaces = "there are fewer elements than the largest power of two within the ranks"
)
