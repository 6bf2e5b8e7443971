package collective

import "github.com/fabricsim/fabricsim/algos/schedule"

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
			s.Send(child, data.at(k))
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
