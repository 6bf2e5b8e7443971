package ranges

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxSearchedMembers is where searchAll stops trying, well above what it can finish.
const maxSearchedMembers = 32

// exhaustive builds every plan one multicast at a time, for one size of segment. Each multicast goes in the
// first step that its sender and the links allow, and a plan is built only in order of step and then of host.
// A multicast never speeds up those before it, so a plan that is already too slow is dropped.
type exhaustive struct {
	*contest
	meter   *effort.Meter
	cabling *cabling
	// roots has every link free.
	roots   *Occupancy
	members []member // in order of host
	waiting int
	// busyUntil is, by resource, the last step that uses it, from 1.
	busyUntil []int32
	placed    []placed
}

type member struct {
	host topology.HostID
	// run is the index of the member's run, or -1 if it is in none. servedIn is the step that served it, from 1.
	run      int
	servedIn int32
	informed bool
}

type placed struct {
	Multicast
	step int32
}

// searchAll reports whether it has proved the contest's best plan the fastest.
func (c *contest) searchAll(meter *effort.Meter) bool {
	e := &exhaustive{contest: c, meter: meter, cabling: c.newCabling(), roots: c.NewOccupancy()}
	if !e.listMembers() {
		return false
	}
	e.busyUntil = make([]int32, len(c.uses))
	// The size of segment that won so far is the likeliest to prune the others.
	for _, segment := range slices.SortedStableFunc(slices.Values(c.Costs.segments()), c.byDistanceFromBest) {
		e.begin(segment)
		e.extend(e.leastPace())
	}
	if !meter.Stopped() {
		c.timing = c.time(c.steps)
	}
	return !meter.Stopped()
}

func (c *contest) byDistanceFromBest(a, b units.Bytes) int {
	best := c.timing.Segment
	return cmp.Compare(max(a, best)/max(1, min(a, best)), max(b, best)/max(1, min(b, best)))
}

func (e *exhaustive) listMembers() bool {
	e.members = []member{{host: e.Source, run: -1, informed: true}}
	for id, run := range e.runs {
		if len(e.members)+run.Size() > maxSearchedMembers+1 {
			return false
		}
		for host := run.First; host <= run.Last; host++ {
			if host == e.Source {
				e.members[0].run = id
			} else {
				e.members = append(e.members, member{host: host, run: id})
			}
		}
	}
	e.waiting = len(e.members) - 1
	slices.SortFunc(e.members, func(a, b member) int { return cmp.Compare(a.host, b.host) })
	return true
}

func (e *exhaustive) extend(least pace) {
	if e.timeOf(pace{max(e.soonestEnd(), least.first), max(e.cycle, least.cycle)}) >= e.timing.Time {
		return
	}
	if e.waiting == 0 {
		e.keep()
		return
	}
	for first := range e.members {
		for last := e.endOfPiece(first); last >= first && !e.meter.Stopped(); last-- {
			if e.members[last].host != e.Source || first < last {
				e.servePiece(first, last, least)
			}
		}
	}
}

// endOfPiece is the last member that a piece from the given one may hold. It may pass over the source.
func (e *exhaustive) endOfPiece(first int) int {
	last := first - 1
	for _, m := range e.members[first:] {
		if m.run != e.members[first].run || m.informed && m.host != e.Source {
			break
		}
		last++
	}
	return last
}

// soonestEnd bounds when the first segment can have reached all. Each waiting member needs one more multicast.
func (e *exhaustive) soonestEnd() units.Time {
	end := e.first
	transfer := e.transfer(e.Tree.FastestRate()) + e.Costs.Receive
	e.meter.Spend(len(e.members) * e.waiting / 4)
	for _, m := range e.members {
		if m.informed {
			continue
		}
		soonest := units.Forever
		for _, sender := range e.members {
			if sender.informed {
				start := max(e.holdsFrom[sender.host]+e.Costs.Send, e.uses[e.senderResource(sender.host)].free)
				soonest = min(soonest, start+e.leastLatency(e.Tree.CommonLevel(sender.host, m.host)))
			}
		}
		end = max(end, soonest+transfer)
	}
	return end
}

func (e *exhaustive) servePiece(first, last int, least pace) {
	piece := Run{e.members[first].host, e.members[last].host}
	for i, sender := range e.members {
		if !sender.informed {
			continue
		}
		for root := range e.roots.Roots(sender.host, piece) {
			if !e.meter.Spend(8) {
				return
			}
			e.try(Multicast{Source: sender.host, Run: piece, Root: root}, &e.members[i], e.members[first:last+1], least)
		}
	}
}

// try adds a multicast, searches on, and takes it out again.
func (e *exhaustive) try(m Multicast, sender *member, sinks []member, least pace) {
	clear(e.cabling.taken)
	channels := e.cabling.route(m)
	defer e.cabling.giveBack(channels)
	leg := e.newLeg(m, channels)
	step := sender.servedIn + 1
	for _, r := range leg.needs {
		step = max(step, e.busyUntil[r]+1)
	}
	if last := len(e.placed) - 1; last >= 0 && cmp.Or(cmp.Compare(step, e.placed[last].step), cmp.Compare(m.First, e.placed[last].First)) < 0 {
		return
	}

	type state struct {
		use
		busyUntil int32
	}
	before := make([]state, len(leg.needs))
	paceBefore := e.pace
	for i, r := range leg.needs {
		before[i] = state{e.uses[r], e.busyUntil[r]}
		e.busyUntil[r] = step
	}
	e.add(&leg)
	e.inform(sinks, step)
	e.placed = append(e.placed, placed{m, step})

	e.extend(least)

	e.placed = e.placed[:len(e.placed)-1]
	e.inform(sinks, 0)
	e.pace = paceBefore
	for i, r := range leg.needs {
		e.uses[r], e.busyUntil[r] = before[i].use, before[i].busyUntil
	}
}

// inform serves members in a step, or with a step of 0 takes that back.
func (e *exhaustive) inform(sinks []member, step int32) {
	for i := range sinks {
		switch m := &sinks[i]; {
		case m.host == e.Source:
		case step > 0:
			m.informed, m.servedIn = true, step
			e.waiting--
		default:
			m.informed = false
			e.waiting++
		}
	}
}

func (e *exhaustive) keep() {
	e.steps = make([][]Multicast, e.placed[len(e.placed)-1].step)
	for _, m := range e.placed {
		e.steps[m.step-1] = append(e.steps[m.step-1], m.Multicast)
	}
	e.timing.Time, e.timing.Segment = e.timeOf(e.pace), e.segment
}
