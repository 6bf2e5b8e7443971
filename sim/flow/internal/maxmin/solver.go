// Package maxmin keeps a max-min fair allocation up to date as flows come and go. It knows nothing
// of networks.
//
// Each flow f has a limit and uses some resources, each with a capacity, of which it takes its rate times a weight. Rates are max-min fair when
// no resource is over capacity, and every flow is at its limit or has a bottleneck: a full resource
// on which no flow is faster. Progressive filling finds them: raise a common level from zero, and
// freeze the flows of each resource as it fills.
//
// Solve replays that filling only where it differs from last time. A resource that a change touches
// is queued at a lower bound on the level at which something can happen to it. At its turn it
// computes the level x at which it fills, from
//
//	sum over its flows of weight(f) * min(x, bound(f)) = capacity,
//
// where bound is the limit for a flow that may rise, and the present rate for any other. If x is its
// old level, the change stops there. If x is lower, it freezes the faster flows at x. If x is higher,
// it opens the flows that it held, and queues again at x. Only flows that are frozen anew or opened
// touch further resources, so the work follows the rates that change.
//
// One entry can stand for several copies of a flow, since those have one rate. Its weights then count so many times.
package maxmin

import "github.com/fabricsim/fabricsim/sim/internal/pool"

// FlowID is the caller's number for a flow. The Solver keeps an array of them.
type FlowID int32

// ResourceID is positive.
type ResourceID int32

// Unconstrained is the bottleneck of a flow that runs at its limit.
const Unconstrained ResourceID = 0

// opened stands for the bottleneck of a flow whose rate is being decided.
const opened ResourceID = -1

// Solver holds flows, resources and rates. The zero value is ready to use.
type Solver struct {
	flows     []flow
	uses      [][]use // by flow
	resources pool.Pool[ResourceID, resource]
	users     [][]User // by resource
	touched   []ResourceID
	queue     queue
	changed   []FlowID
	bounds    []bound
	round     uint64
	visits    int64
}

type flow struct {
	rate, limit float64
	bottleneck  ResourceID
	copies      Copies
	listed      bool // in Solver.changed
}

// Copies is the number of like flows that an entry stands for.
type Copies uint16

// times gives what all copies weigh together.
func (f *flow) times(weight Weight) int64 { return int64(weight) * int64(f.copies) }

// A use and a User point at each other, so that a flow leaves a resource in constant time.
type use struct {
	resource ResourceID
	position int32
	weight   Weight
}

// Weight is positive. It is a whole number, so that sums of weights never drift.
type Weight int32

// User is a flow on a resource.
type User struct {
	Flow     FlowID
	position int32
	weight   Weight
}

type resource struct {
	capacity float64
	// load sums the weighted rates of the flows that are neither open nor held here.
	load float64
	// demand is what all its flows would take at their limits.
	demand float64
	// level is the rate of the held flows, those for which this is the bottleneck.
	level float64
	// open and held sum the weights of such flows.
	open, held int64
	// openedIn is the last round in which it let its flows rise. Rounding must not make it do so twice.
	openedIn uint64
	touched  bool
}

// AddResource makes a resource, which lasts until its last flow is removed.
func (s *Solver) AddResource(capacity float64) ResourceID {
	id := s.resources.Take()
	s.users = pool.Reach(s.users, int(id))
	s.queue.places = pool.Reach(s.queue.places, int(id))
	r := &s.resources.Items[id]
	*r = resource{capacity: capacity, touched: r.touched}
	return id
}

// AddFlow makes a flow that uses nothing yet. Its limit must be finite.
func (s *Solver) AddFlow(id FlowID, limit float64) {
	s.flows, s.uses = pool.Reach(s.flows, int(id)), pool.Reach(s.uses, int(id))
	f := &s.flows[id]
	f.rate, f.limit, f.bottleneck = 0, limit, opened
	f.copies = 1
	s.list(id, f)
}

// Use puts a flow on a resource.
func (s *Solver) Use(id FlowID, on ResourceID, weight Weight) {
	s.open(id)
	s.users[on] = append(s.users[on], User{id, int32(len(s.uses[id])), weight})
	s.uses[id] = append(s.uses[id], use{on, int32(len(s.users[on]) - 1), weight})
	s.addOpen(on, &s.flows[id], s.flows[id].times(weight))
}

func (s *Solver) addOpen(on ResourceID, f *flow, weight int64) {
	r := &s.resources.Items[on]
	r.open += weight
	r.demand += f.limit * float64(weight)
	s.touch(on, r)
}

// SetCopies has an entry stand for so many flows, at least one. It reports whether that is a change.
func (s *Solver) SetCopies(id FlowID, copies Copies) bool {
	f := &s.flows[id]
	added := int64(copies) - int64(f.copies)
	if added == 0 {
		return false
	}
	s.open(id)
	for _, u := range s.uses[id] {
		s.addOpen(u.resource, f, added*int64(u.weight))
	}
	f.copies = copies
	return true
}

// Rename moves an entry to a number that is not in use. No rate changes.
func (s *Solver) Rename(id, to FlowID) {
	s.flows, s.uses = pool.Reach(s.flows, int(to)), pool.Reach(s.uses, int(to))
	old, f := &s.flows[id], &s.flows[to]
	*f = flow{rate: old.rate, limit: old.limit, bottleneck: old.bottleneck, copies: old.copies, listed: f.listed}
	if old.listed {
		s.list(to, f)
	}
	old.bottleneck, old.limit = Unconstrained, 0
	s.uses[id], s.uses[to] = s.uses[to], s.uses[id]
	for _, u := range s.uses[to] {
		s.users[u.resource][u.position].Flow = to
	}
}

// RemoveFlow deletes a flow, and with it the resources that only it used.
func (s *Solver) RemoveFlow(id FlowID) {
	f := &s.flows[id]
	for _, u := range s.uses[id] {
		r, users := &s.resources.Items[u.resource], s.users[u.resource]
		r.drop(u, f)
		r.demand -= f.limit * float64(f.times(u.weight))
		last := users[len(users)-1]
		users[u.position], s.uses[last.Flow][last.position].position = last, u.position
		s.users[u.resource] = users[:len(users)-1]
		if len(users) == 1 {
			s.resources.Give(u.resource)
		} else if r.held > 0 {
			s.touch(u.resource, r)
		}
	}
	s.uses[id], f.bottleneck, f.limit = s.uses[id][:0], Unconstrained, 0
}

// Rate is a flow's rate as of the last Solve.
func (s *Solver) Rate(id FlowID) float64 { return s.flows[id].rate }

// Limit is the limit that a flow was added with.
func (s *Solver) Limit(id FlowID) float64 { return s.flows[id].limit }

// Bottleneck is the resource that holds a flow back as of the last Solve, or Unconstrained.
func (s *Solver) Bottleneck(id FlowID) ResourceID { return s.flows[id].bottleneck }

// IsOpen reports whether the next Solve is sure to return a flow.
func (s *Solver) IsOpen(id FlowID) bool { return s.flows[id].bottleneck == opened }

// MayHold reports whether a resource is a flow's bottleneck, or that is yet to be decided.
func (s *Solver) MayHold(on ResourceID, id FlowID) bool {
	return s.flows[id].bottleneck == on || s.flows[id].bottleneck == opened
}

// Users lists the flows on a resource. It is valid until the next change.
func (s *Solver) Users(id ResourceID) []User { return s.users[id] }

// drop takes a flow out of the resource's sums.
func (r *resource) drop(u use, f *flow) {
	switch f.bottleneck {
	case opened:
		r.open -= f.times(u.weight)
	case u.resource:
		r.held -= f.times(u.weight)
	default:
		r.load -= f.rate * float64(f.times(u.weight))
	}
}

func (s *Solver) touch(id ResourceID, r *resource) {
	if !r.touched {
		r.touched = true
		s.touched = append(s.touched, id)
	}
}

func (s *Solver) list(id FlowID, f *flow) {
	if !f.listed {
		f.listed = true
		s.changed = append(s.changed, id)
	}
}
