package flow

import (
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/flow/internal/crowd"
	"github.com/fabricsim/fabricsim/sim/flow/internal/maxmin"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// The cost of sharing is counted in visits, each of which looks at one flow.
const (
	// cheapVisits is what a crowd might make for each start or end. Only those beyond them count against the exact solver.
	cheapVisits = 48
	// costlyVisits is enough of those to be worth saving.
	costlyVisits = 400_000
	// visitsPerWork is the number that go with one change of a rate.
	visitsPerWork = 4
	// leastCrowd is the fewest flows that form a crowd. It breaks up at half as many.
	leastCrowd = 128
)

// exactVisits is how many a run may make before its first crowd: about 0.02, 1 and 10 s of them. The more a crowd's
// errors would grow, the more it is worth to stay exact.
var exactVisits = [...]int64{network.NoFeedback: costlyVisits, network.Repeated: 25_000_000, network.InRounds: 250_000_000}

// crowding decides whether the exact solver or a crowd has the flows, by what each costs.
type crowding struct {
	isExact bool
	// allowance is the run's exactVisits, or zero until it is needed.
	allowance int64
	// crowd is nil unless it has them.
	crowd *crowd.Crowd
	// changes counts the flows that have started or ended since the last weighing.
	changes int64
	// work counts the rates that the whole run has changed.
	work int64
	// exactly is the last stretch in which the exact solver was not cheap.
	exactly stretch
	// loss is how much more than that solver the crowd has lately cost.
	loss float64
	// setbacks counts the crowds that were given up for their cost, and crowds all that formed.
	setbacks, crowds int
	// joined has the flows that came at this instant, and awaited those whose end has an event in this batch.
	joined, awaited []network.ID
	uses            []crowd.Use
	// deadline is the latest end of the batch.
	deadline   units.Time
	onDeadline event.Kind
}

type stretch struct{ visits, changes int64 }

func (s stretch) excess() int64 { return s.visits - cheapVisits*s.changes }

// Effort implements [network.Toiler].
func (n *fluid) Effort() int64 { return n.work / 2 }

// weighSolver forms a crowd once the exact solver has cost too much.
func (n *fluid) weighSolver(now units.Time, changedRates int) {
	n.work += int64(changedRates)
	n.exactly.visits += n.solver.Visits()
	n.exactly.changes += n.changes
	n.changes = 0
	if n.exactly.excess() <= 0 {
		n.exactly = stretch{}
		return
	}
	tolerated := int64(costlyVisits) << (2 * n.setbacks)
	if n.crowds > n.setbacks { // A crowd has paid in this run, and is likely to again.
		tolerated /= 8
	}
	// Forming it looks at all flows.
	if n.isExact || n.entries < leastCrowd || n.exactly.excess() < max(tolerated, visitsPerWork*int64(len(n.channels))) {
		return
	}
	if n.crowds > 0 || n.exactly.excess() >= n.firstAllowance() {
		n.formCrowd(now)
	}
}

func (n *fluid) firstAllowance() int64 {
	if n.allowance == 0 && n.Feedback != nil {
		n.allowance = exactVisits[n.Feedback()]
	}
	return n.allowance
}

func (n *fluid) formCrowd(now units.Time) {
	moving := n.withdraw(n.moving())
	n.settleConvoys()
	n.solver.Solve()
	n.crowd = crowd.New(now)
	n.crowds++
	n.changes, n.loss = 0, 0
	n.restore(moving)
	n.changes = 0
	n.closeBatch(now)
}

// weighCrowd breaks it up once it is small, or has cost more than the exact solver would have.
func (n *fluid) weighCrowd(now units.Time, visits int) {
	n.work += int64(visits / visitsPerWork)
	saved := float64(n.changes) * float64(n.exactly.visits) / float64(max(1, n.exactly.changes))
	n.loss = max(0, n.loss+float64(visits)-saved)
	n.changes = 0
	switch {
	case n.loss > costlyVisits+256*float64(n.crowd.Size()):
		n.setbacks++
	case n.crowd.Size() >= leastCrowd/2:
		return
	}
	moving := n.withdraw(n.moving())
	n.crowd = nil
	n.exactly = stretch{}
	n.restore(moving)
	n.settleConvoys()
	n.work += int64(n.reshare(now))
}

func (n *fluid) joinCrowd(id network.ID, path []topology.Channel, weights []maxmin.Weight) {
	n.uses = n.uses[:0]
	for i, c := range path {
		ch, weight := &n.channels[c], float32(1)
		if weights != nil {
			weight = float32(weights[i])
		}
		if ch.user == 0 {
			ch.user = -int32(n.crowd.AddResource(n.room(c)))
		}
		n.uses = append(n.uses, crowd.Use{Resource: crowd.ResourceID(-ch.user), Weight: weight})
	}
	f := &n.flows[id]
	f.state, f.due = crowded, never
	n.crowd.Add(id, f.since, f.left, 1/f.pace, n.uses)
	n.joined = append(n.joined, id)
	n.changes++
}

func (n *fluid) leaveCrowd(id network.ID) {
	n.crowd.Remove(id, n.Kernel.Now())
	for _, c := range n.paths.get(id) {
		if ch := &n.channels[c]; ch.user < 0 && n.crowd.Users(crowd.ResourceID(-ch.user)) == 0 {
			ch.user = 0
		}
	}
	n.changes++
}

// resizeInCrowd takes in a channel's new rate.
func (n *fluid) resizeInCrowd(c topology.Channel) {
	if user := n.channels[c].user; user < 0 {
		n.crowd.Resize(crowd.ResourceID(-user), n.room(c), n.Kernel.Now())
		n.hurryCrowd()
	}
}

// hurryCrowd ends the batch at this instant.
func (n *fluid) hurryCrowd() { n.deadline = n.Kernel.Now() }

func (n *fluid) settleCrowd(now units.Time) {
	if now >= n.deadline || n.crowd.IsStale() {
		n.closeBatch(now)
		return
	}
	for _, id := range n.joined {
		if f := &n.flows[id]; f.left*f.pace < 2*float64(n.deadline-now) {
			n.heedShortFlow(id, now)
		}
	}
	n.joined = n.joined[:0]
}

// heedShortFlow is for a new flow that might end within the batch.
func (n *fluid) heedShortFlow(id network.ID, now units.Time) {
	duration, isSure := n.crowd.Prospect(id)
	if halfway := now.Plus(duration/2 + 1); !isSure && halfway < n.deadline {
		n.setDeadline(halfway)
	}
	if due := now.Plus(duration); due <= n.deadline {
		n.endAt(id, due)
	}
}

// closeBatch brings the rates up to date, and sets the ends that fall in the next batch.
func (n *fluid) closeBatch(now units.Time) {
	for _, id := range n.awaited {
		if f := &n.flows[id]; f.state == crowded {
			f.due = never
		}
	}
	n.joined, n.awaited = n.joined[:0], n.awaited[:0]
	n.weighCrowd(now, n.crowd.Update(now))
	if n.crowd == nil {
		return
	}
	n.setDeadline(now.Plus(n.crowd.Patience()))
	for id, after := range n.crowd.Ending() {
		n.endAt(id, now.Plus(after))
	}
}

func (n *fluid) setDeadline(at units.Time) {
	n.deadline = at
	n.Kernel.Schedule(at, n.onDeadline, 0)
}

func (n *fluid) endAt(id network.ID, due units.Time) {
	n.flows[id].due = due
	n.awaited = append(n.awaited, id)
	n.Kernel.Schedule(due, n.onDue, int32(id))
}

// isEarly delays the delivery of the last flow to leave a channel, if a crowd has let that carry more than it can.
func (n *fluid) isEarly(id network.ID, f *flow) bool {
	due := f.due
	for _, c := range n.paths.get(id) {
		if ch := &n.channels[c]; ch.user == 0 && int(c) < n.Channels() && !n.isSlowed(c) {
			due = max(due, n.Capacity(c).TimeFor(ch.carried))
		}
	}
	if due == f.due {
		return false
	}
	f.state, f.left, f.due = empty, 0, due
	n.Kernel.Schedule(due, n.onDue, int32(id))
	return true
}
