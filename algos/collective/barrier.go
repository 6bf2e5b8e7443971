package collective

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var barriers = family{algos.Barrier, []recipe{
	{1, "linear", barrierLinear, 0, "All signal rank 0, which releases one after another"},
	{2, "double_ring", barrierDoubleRing, 0, "A token goes round the ring twice"},
	{3, "recursive_doubling", barrierRecursiveDoubling, 0, "Swap signals with the rank 1, 2, 4, ... away"},
	{4, "bruck", barrierBruck, 0, "Signal the rank 1, 2, 4, ... to the right (dissemination)"},
	{5, twoProc, barrierBruck, 0, "Two ranks swap signals"},
	{6, "tree", barrierTree, 0, "Signals go up a binomial tree, and down again"},
}}

func barrierBruck(j *job) schedule.Schedule {
	return j.schedule(schedule.Rounds("disseminate", j.doublings(), func(s *step, r rank, k int) {
		s.Recv(j.Around(r, -1<<k), signal)
		s.Send(j.Around(r, 1<<k), signal)
	}))
}

func barrierLinear(j *job) schedule.Schedule {
	arrive := schedule.Once("arrive", func(s *step, r rank) {
		if r > 0 {
			s.Send(0, signal)
			return
		}
		for peer := rank(1); int(peer) < j.Ranks; peer++ {
			s.Recv(peer, signal)
		}
	})
	return j.schedule(arrive, j.rootedAtZero().rootLoop("release", func(s *step, peer rank) {
		if peer > 0 {
			s.Send(peer, signal)
		}
	}, func(s *step, _ rank) { s.Recv(0, signal) }))
}

func barrierDoubleRing(j *job) schedule.Schedule {
	return j.schedule(schedule.Rounds("token", 4, func(s *step, r rank, k int) {
		if (r == 0) == (k%2 == 0) { // Rank 0 sends first, and the others receive first.
			s.Send(j.Around(r, 1), signal)
		} else {
			s.Recv(j.Around(r, -1), signal)
		}
	}))
}

// barrierRecursiveDoubling has each rank beyond a power of two report to one within it.
func barrierRecursiveDoubling(j *job) schedule.Schedule {
	doublings := bits.Len(uint(j.Ranks)) - 1
	players := rank(1) << doublings
	plays := func(r rank) bool { return r < players }
	hasSpare := func(r rank) bool { return int(r+players) < j.Ranks }

	foldIn := schedule.Once("fold in", func(s *step, r rank) {
		if !plays(r) {
			exchange(s, r-players, signal, signal)
		} else if hasSpare(r) {
			s.Recv(r+players, signal)
		}
	})
	double := schedule.Rounds("double", doublings, func(s *step, r rank, k int) { exchange(s, r^1<<k, signal, signal) })
	foldOut := schedule.Once("fold out", func(s *step, r rank) { s.Send(r+players, signal) })
	return j.schedule(foldIn, only(plays, double), only(hasSpare, foldOut))
}

func barrierTree(j *job) schedule.Schedule {
	t := j.rootedAtZero().tree(lowBitBinomial)
	return j.schedule(t.up("arrive", receiving(signal), sending(signal)), t.down("release", receiving(signal), sending(signal)))
}
