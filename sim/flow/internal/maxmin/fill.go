package maxmin

import "math"

// tolerance is the relative difference below which two rates count as equal.
const tolerance = 1e-9

func above(a, b float64) bool { return a > b*(1+tolerance) }

// Solve brings the rates up to date. It returns the flows whose rate or bottleneck may have changed,
// in a slice that is valid until the next change.
func (s *Solver) Solve() []FlowID {
	s.round++
	s.visits = 0
	for s.queueTouched(); len(s.queue.entries) > 0; s.queueTouched() {
		s.visit(s.queue.pop())
	}
	changed := s.changed[:0]
	for _, id := range s.changed {
		f := &s.flows[id]
		if f.bottleneck == opened {
			s.freeze(id, f.limit, Unconstrained)
		}
		f.listed = false
		if f.limit > 0 {
			changed = append(changed, id)
		}
	}
	s.changed = changed[:0]
	return changed
}

// Visits is how often the last Solve looked at a flow to find a level, which is most of its cost.
func (s *Solver) Visits() int64 { return s.visits }

// Unsolved reports whether anything has changed since the last Solve.
func (s *Solver) Unsolved() bool { return len(s.touched)+len(s.changed) > 0 }

func (s *Solver) queueTouched() {
	for _, id := range s.touched {
		r := &s.resources.Items[id]
		r.touched = false
		if r.held > 0 || r.open > 0 && above(r.demand, r.capacity) {
			s.queue.lower(id, r.turnFor(r.leastLevel()))
		}
	}
	s.touched = s.touched[:0]
}

// leastLevel is a lower bound on the level at which the resource fills.
func (r *resource) leastLevel() float64 {
	return max(0, r.capacity-r.load) / float64(max(1, r.open+r.held))
}

// turnFor is when a resource that fills at the given level must act: no later than its old level,
// beyond which its held flows would have to rise.
func (r *resource) turnFor(level float64) float64 {
	if r.held > 0 && r.level < level {
		return r.level
	}
	return level
}

func (s *Solver) visit(id ResourceID) {
	r := &s.resources.Items[id]
	settled := r.open+r.held == 0 && !above(r.load, r.capacity)
	if settled || s.postpone(id, r.turnFor(r.leastLevel())) {
		return
	}
	level := s.fillLevel(id, r)
	if s.postpone(id, r.turnFor(level)) {
		return
	}
	switch {
	case r.held == 0 || above(r.level, level):
	case above(level, r.level) && r.openedIn != s.round:
		r.openedIn = s.round
		s.openHeld(id, r, level)
		return
	default:
		level = r.level
	}
	s.fill(id, r, level)
}

// postpone queues a resource again if another's turn comes before the given level.
func (s *Solver) postpone(id ResourceID, level float64) bool {
	if len(s.queue.entries) == 0 || !above(level, s.queue.entries[0].level) {
		return false
	}
	s.queue.lower(id, level)
	return true
}

// fillLevel solves for the level at which a resource fills, which is infinite if it never does.
func (s *Solver) fillLevel(id ResourceID, r *resource) float64 {
	s.visits += int64(len(s.users[id]))
	bounds, load, weights := s.bounds[:0], 0.0, 0.0
	for _, user := range s.users[id] {
		f := &s.flows[user.Flow]
		weight := float64(f.times(user.weight))
		weights += weight
		if f.bottleneck == opened || f.bottleneck == id {
			bounds = append(bounds, bound{f.limit, weight})
		} else {
			bounds = append(bounds, bound{f.rate, weight})
			load += f.rate * weight
		}
	}
	s.bounds, r.load = bounds, load // A fresh sum sheds the rounding of past updates.
	left, level := r.capacity, max(r.leastLevel(), r.capacity/weights)
	for first := true; ; first = false {
		faster := bounds[:0]
		for _, b := range bounds {
			if b.rate > level {
				faster = append(faster, b)
			} else {
				left -= b.rate * b.weight
				weights -= b.weight
			}
		}
		if len(faster) == 0 {
			return math.Inf(1)
		}
		if len(faster) == len(bounds) && !first {
			return level
		}
		bounds, level = faster, left/weights
	}
}

// bound is the most that a flow can take of a resource.
type bound struct{ rate, weight float64 }

func (s *Solver) openHeld(id ResourceID, r *resource, level float64) {
	r.touched = true // It queues itself, at the exact level.
	for _, user := range s.users[id] {
		if s.flows[user.Flow].bottleneck == id {
			s.open(user.Flow)
		}
	}
	r.touched = false
	s.queue.lower(id, level)
}

// fill freezes at level every flow on a resource that could go faster.
func (s *Solver) fill(id ResourceID, r *resource, level float64) {
	if math.IsInf(level, 1) {
		return
	}
	r.touched, r.level = true, level // Its own work does not queue it again.
	for _, user := range s.users[id] {
		f := &s.flows[user.Flow]
		if f.bottleneck == opened && f.limit > level || f.bottleneck == id && f.rate != level || f.bottleneck != opened && above(f.rate, level) {
			s.freeze(user.Flow, level, id)
		}
	}
	r.touched = false
}

// open lets a flow rise, which may fill any of its resources at a lower level than before.
func (s *Solver) open(id FlowID) {
	f := &s.flows[id]
	if f.bottleneck == opened {
		return
	}
	for _, u := range s.uses[id] {
		r := &s.resources.Items[u.resource]
		r.drop(u, f)
		r.open += f.times(u.weight)
		s.touch(u.resource, r)
	}
	f.bottleneck = opened
	s.list(id, f)
}

func (s *Solver) freeze(id FlowID, rate float64, bottleneck ResourceID) {
	f := &s.flows[id]
	for _, u := range s.uses[id] {
		r := &s.resources.Items[u.resource]
		r.drop(u, f)
		if u.resource == bottleneck {
			r.held += f.times(u.weight)
			continue
		}
		r.load += rate * float64(f.times(u.weight))
		// The resources of an open flow are queued already.
		if r.held > 0 && f.bottleneck != opened {
			s.touch(u.resource, r)
		}
	}
	f.rate, f.bottleneck = rate, bottleneck
	s.list(id, f)
}
