package measure

import (
	"errors"
)

// Layout is where the ranks ran. What a file does not state is zero.
type Layout struct {
	// Ranks counts those of all groups.
	Ranks, RanksPerHost int
	// Cyclic is set if they were dealt to the hosts in turn.
	Cyclic bool
	// Paired is set if the first half talk to the second, which by custom is on other hosts.
	Paired bool
	Split  Split
	// Group is the shape of the groups, if the ranks were split and the file gives it.
	Group Group
	// Launch is set if the benchmark took some of a job's ranks, or took them in another order.
	Launch *Launch

	// PerHostChoices are the values of RanksPerHost that agree with an incomplete list of ranks.
	PerHostChoices []int
	// Communicator is the number of ranks in one group, or in all if there are none, that the figures imply.
	Communicator Range
}

// Split says whether the ranks ran in groups, side by side.
type Split uint8

// The answers.
const (
	NotSplit Split = iota
	MaybeSplit
	IsSplit
)

// Group is Size ranks that lie Stride apart, as in a scenario's job.group.
type Group struct{ Size, Stride int }

// Range is the counts from Least to Most.
type Range struct{ Least, Most int }

// Holds reports whether the range has the count.
func (r Range) Holds(count int) bool { return r.Least <= count && count <= r.Most }

func (r Range) isEmpty() bool { return r.Least > r.Most }

// Launch is the job that a benchmark took its ranks from.
type Launch struct {
	Ranks int
	// Chosen is the job's rank of each of the benchmark's. If it is nil, they are the first, in order.
	Chosen []int
}

func (l *Launch) rankOf(own int) int {
	if l == nil || l.Chosen == nil {
		return own
	}
	return l.Chosen[own]
}

// Within is the layout of a benchmark's ranks, once it is known how the job of its Launch was placed.
func (l Layout) Within(ranksPerHost int, cyclic bool) (Layout, error) {
	hosts := (l.Launch.Ranks + ranksPerHost - 1) / ranksPerHost
	return l.on(func(rank int) int {
		if cyclic {
			return rank % hosts
		}
		return rank / ranksPerHost
	})
}

var errUneven = errors.New("the ranks lie on their hosts in a way that no job.ranks_per_host and job.placement describe")

// on fills in how the ranks lie, given a number for the host of each of the job's ranks.
func (l Layout) on(hostOf func(rank int) int) (Layout, error) {
	order := map[int]int{} // of first appearance
	hosts := make([]int, l.Ranks)
	onFirst := 0
	for rank := range hosts {
		host := hostOf(l.Launch.rankOf(rank))
		if _, seen := order[host]; !seen {
			order[host] = len(order)
		}
		hosts[rank] = order[host]
		if hosts[rank] == 0 {
			onFirst++
		}
	}
	needed := (l.Ranks + onFirst - 1) / onFirst
	inBlocks := true
	inTurn := true
	for rank, host := range hosts {
		inBlocks = inBlocks && host == rank/onFirst
		inTurn = inTurn && host == rank%needed
	}
	if !inBlocks && !inTurn {
		return l, errUneven
	}
	l.RanksPerHost = onFirst
	l.Cyclic = !inBlocks
	l.Launch = nil
	return l, nil
}

var errShapeless = errors.New("the ranks were split into groups that no size and stride of job.group describe")

// groupOf finds the shape of the groups, given a number for the group of each rank.
func groupOf(colours []int) (Group, error) {
	var first []int
	for rank, colour := range colours {
		if colour == colours[0] {
			first = append(first, rank)
		}
	}
	g := Group{Size: len(first), Stride: 1}
	if g.Size > 1 {
		g.Stride = first[1]
	}
	span := g.Size * g.Stride
	if len(colours)%span != 0 {
		return Group{}, errShapeless
	}
	leaders := map[int]int{}
	for rank, colour := range colours {
		if _, seen := leaders[colour]; !seen {
			leaders[colour] = rank
		}
		if leaders[colour] != rank/span*span+rank%g.Stride {
			return Group{}, errShapeless
		}
	}
	return g, nil
}
