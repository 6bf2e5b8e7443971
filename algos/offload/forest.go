package offload

import "github.com/fabricsim/fabricsim/algos/schedule"

const noRank rank = -1

// forest is a set of software trees over the ranks.
type forest struct {
	parents  []rank
	children lists[rank]
	// tag tells its messages from those of other forests that are used at the same time.
	tag schedule.Tag
}

func newForest(parents []rank) forest {
	return forest{parents: parents, children: newLists(len(parents), func(add func(rank, rank)) {
		for child, parent := range parents {
			if parent != noRank {
				add(parent, rank(child))
			}
		}
	})}
}

// phase is a phase of one step, or none if no rank has a parent.
func (f forest) phase(name string, emit func(s *step, r rank)) []schedule.Phase {
	if len(f.children.items) == 0 {
		return nil
	}
	return []schedule.Phase{schedule.Once(name, emit)}
}

// spread hands a span from each root down to all its descendants.
func (f forest) spread(name string, data schedule.Span) []schedule.Phase {
	return f.phase(name, func(s *step, r rank) {
		if f.parents[r] != noRank {
			s.Recv(f.parents[r], data).Tagged(f.tag)
			s.Wait()
		}
		for _, child := range f.children.of(r) {
			s.Send(child, data).Tagged(f.tag)
		}
	})
}

// collect has each rank hear from its children, then send to its parent. The data is that of the sender.
func (f forest) collect(name string, data func(sender rank) schedule.Span) []schedule.Phase {
	return f.phase(name, func(s *step, r rank) {
		for _, child := range f.children.of(r) {
			s.Recv(child, data(child)).Tagged(f.tag)
		}
		if f.parents[r] != noRank {
			s.Wait()
			s.Send(f.parents[r], data(r)).Tagged(f.tag)
		}
	})
}

func nothing(rank) schedule.Span { return schedule.Span{} }

// lists holds a list for every rank in one array.
type lists[T any] struct {
	first []int32
	items []T
}

// newLists calls fill twice: once to count the items, and once to store them.
func newLists[T any](ranks int, fill func(add func(rank, T))) lists[T] {
	first := make([]int32, ranks+2)
	fill(func(r rank, _ T) { first[r+2]++ })
	for r := 2; r < len(first); r++ {
		first[r] += first[r-1]
	}
	// first[r+1] starts as r's first slot, and ends as r+1's.
	items := make([]T, first[ranks+1])
	fill(func(r rank, item T) {
		items[first[r+1]] = item
		first[r+1]++
	})
	return lists[T]{first, items}
}

func (l lists[T]) of(r rank) []T { return l.items[l.first[r]:l.first[r+1]] }
