package collective

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// hop is what rank r does about one of its neighbours in a tree.
type hop func(s *step, r, neighbour rank)

func sending(data span) hop   { return func(s *step, _, to rank) { s.Send(to, data) } }
func receiving(into span) hop { return func(s *step, _, from rank) { s.Recv(from, into) } }

// up has each rank hear from its children, one after another, and then speak to its parent.
func (t *tree) up(name string, fromChild, toParent hop) schedule.Phase {
	return schedule.Phase{Name: name, Steps: t.degree, Emit: func(s *step, r rank, k int) {
		if children := t.children(r); k < len(children) {
			fromChild(s, r, children[k])
		} else {
			toParent(s, r, t.parent(r))
		}
	}}
}

// down is up run backwards: the parent first, and then the children from last to first.
func (t *tree) down(name string, fromParent, toChild hop) schedule.Phase {
	up := t.up(name, toChild, fromParent).Emit
	return schedule.Phase{Name: name, Steps: t.degree, Emit: func(s *step, r rank, k int) { up(s, r, t.degree(r)-1-k) }}
}

func (t *tree) degree(r rank) int {
	if t.parent(r) == noParent {
		return len(t.children(r))
	}
	return len(t.children(r)) + 1
}

// broadcast pipes segments down the tree. A rank sends each to all its children at once, with the
// receive for the next already posted.
func (t *tree) broadcast(data segments) schedule.Phase {
	count := data.count()
	return schedule.Rounds("broadcast", count, func(s *step, r rank, k int) {
		children := t.children(r)
		if parent := t.parent(r); parent != noParent {
			awaitSegment(s, parent, data, k, min(len(children), 1))
		}
		for _, child := range children {
			s.Send(child, data.at(k)).Nonblocking()
		}
	})
}

// awaitSegment waits for segment k, having posted the receive for the next. The caller then waits
// the given number of times before it asks for that one.
func awaitSegment(s *step, from rank, data segments, k, waits int) {
	if k == 0 {
		s.Recv(from, data.at(0))
	}
	if next := data.at(k + 1); next.Size > 0 {
		s.Recv(from, next).Later(schedule.Patience(1 + waits))
	}
	s.Wait()
}

// reduce pipes segments up the tree. A rank takes one segment from one child at each step, with the
// next receive already posted, and sends a segment on once it has heard every child.
func (t *tree) reduce(own segments, sumIn func(rank) span) schedule.Phase {
	count := own.count()
	steps := func(r rank) int {
		if children := len(t.children(r)); children > 0 {
			return count*children + 1
		}
		return count
	}
	inbox := func(k int, size units.Bytes) span { return (scratch + 1 + schedule.Buffer(k&1)).First(size) }
	return schedule.Phase{Name: "reduce", Steps: steps, Emit: func(s *step, r rank, k int) {
		parent, children := t.parent(r), t.children(r)
		if len(children) == 0 {
			s.Send(parent, own.at(k))
			return
		}
		buffer := sumIn(r).Buffer
		segment, child := k/len(children), k%len(children)
		sends := k > 0 && child == 0 && parent != noParent
		if segment < count {
			into := own.at(segment).In(buffer) // The first child's data starts the sum.
			if child > 0 {
				into = inbox(k, into.Size)
			}
			op := s.Recv(children[child], into).Later(1)
			if sends {
				op.Later(2)
			}
		}
		s.Wait()
		if k == 0 {
			return
		}
		child--
		if child < 0 {
			segment--
			child = len(children) - 1
		}
		sum := own.at(segment).In(buffer)
		addend := own.at(segment)
		if child > 0 {
			addend = inbox(k-1, sum.Size)
		}
		s.Reduce(sum, addend)
		if sends {
			s.Send(parent, sum)
		}
	}}
}

// reduceWhole sends whole vectors up the tree. A rank adds in one child's before it asks for the next.
func (t *tree) reduceWhole(sum func(rank) span) schedule.Phase {
	return t.up("reduce",
		func(s *step, r, child rank) { reduceFrom(s, child, sum(r).In(scratch+1), sum(r)) },
		func(s *step, r, parent rank) { s.Send(parent, sum(r)) })
}

// broadcastWhole sends data down the tree, to one child after another.
func (t *tree) broadcastWhole(data span) schedule.Phase {
	return t.down("broadcast", receiving(data), sending(data))
}
