package verbs

import (
	"math"
	"math/bits"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

// Ranks start a run at one time, which each knows on its own clock. They form a binomial tree, whose
// edges are among the barrier's. Before each run, from the leaves up, a rank times some round trips
// to its parent. The quickest gives the difference of their clocks, if both ways take equally long.
// The leader then picks a time, which is passed down and converted on each edge. So no clock has more
// than a few round trips in which to drift.
const (
	pings = 8
	// closeCall is the time before a start in which a rank only watches its clock.
	closeCall = 2 * time.Microsecond
	// firstSlack is the factor by which the leader allows more time than word of the start should need.
	firstSlack = 2
	// longestHush limits the time for which a rank that has ended keeps from disturbing those that have not.
	longestHush = time.Millisecond
	// maxDrift is how far the rates of two clocks may differ: that of two common crystals, off in opposite ways.
	maxDrift = 100e-6
)

// starter is a rank's state in agreeing on starts.
type starter struct {
	// serial counts the runs, and known is the last one whose start this rank has heard of.
	serial, known uint32
	at            time.Duration
	// doubt bounds how far at is from the leader's start, given that the quickest trips ever seen were even.
	doubt time.Duration
	// children has the rounds in which this rank is a parent, and prepared marks those that await this run's start.
	children, prepared uint32
	// reach is the time in which word should get from here to all ranks below.
	reach time.Duration
	slack int
	// lasted is how long the run before took: the ranks below this one and then, once the start is known, all.
	lasted time.Duration
	// ahead is how far the parent's clock is ahead of this one, by the quickest trip before this run.
	ahead, quickest, quickestEver time.Duration
	// compared is when that trip was made.
	compared time.Duration
	// pinged is when the ping left whose answer is awaited, or else zero. trips sums this run's round trips.
	pinged, trips time.Duration
}

func newStarter(self, ranks int) starter {
	s := starter{slack: firstSlack, quickestEver: math.MaxInt64}
	for turn := 0; turn < bits.TrailingZeros(uint(self)) && self+1<<turn < ranks; turn++ {
		s.children |= 1 << turn
	}
	return s
}

// agreeOnStart is called when all ranks have ended the run before.
func (r *rank) agreeOnStart() {
	s := &r.start
	r.insist(func() bool { return s.prepared == s.children }, func() {})
	if r.self == team.Leader {
		r.announce(r.now()+time.Duration(s.slack)*(s.reach+closeCall), 0)
		return
	}
	toParent := header{turn: uint8(bits.TrailingZeros(uint(r.self))), serial: s.serial}
	r.compareClocks(toParent)
	toParent.kind = prepared
	*toParent.stamps() = stamps{span: s.reach + s.trips/time.Duration(r.pings()), before: s.lasted}
	r.sendBack(toParent)
	r.insist(func() bool { return s.known == s.serial }, func() { r.sendBack(toParent) })
}

// pings is few where ranks share processors, since each then waits for the scheduler.
func (r *rank) pings() int {
	if r.crowded {
		return 1
	}
	return pings
}

func (r *rank) compareClocks(h header) {
	s := &r.start
	s.quickest = math.MaxInt64
	s.trips = 0
	h.kind = ping
	send := func() {
		s.pinged = r.now()
		h.stamps().before = s.pinged
		r.sendBack(h)
	}
	for range r.pings() {
		send()
		r.insist(func() bool { return s.pinged == 0 }, send)
	}
	s.quickestEver = min(s.quickestEver, s.quickest)
}

// announce passes the start on, to the child with most ranks below it first.
func (r *rank) announce(at, doubt time.Duration) {
	s := &r.start
	s.at = at
	s.doubt = doubt
	s.known = s.serial
	s.prepared = 0
	s.reach = 0
	for turn := bits.Len32(s.children) - 1; turn >= 0; turn-- {
		r.tellStart(uint8(turn))
	}
}

func (r *rank) tellStart(turn uint8) {
	h := header{kind: begin, turn: turn, serial: r.start.known}
	*h.stamps() = stamps{at: r.start.at, span: r.start.doubt, before: r.start.lasted}
	r.sendOnward(h)
}

func (r *rank) hearOfStart(h *header) {
	s := &r.start
	times := h.stamps()
	switch {
	case h.kind == ping:
		answer := header{kind: pong, turn: h.turn}
		*answer.stamps() = stamps{before: times.before, at: r.now()}
		r.sendOnward(answer)
	case h.kind == pong && times.before == s.pinged:
		trip := r.now() - s.pinged
		if trip <= s.quickest {
			s.quickest = trip
			s.compared = s.pinged
			s.ahead = times.at - (s.pinged + trip/2)
		}
		s.trips += trip
		s.pinged = 0
	case h.kind == prepared && h.serial > s.known:
		s.prepared |= 1 << h.turn
		s.reach = max(s.reach, times.span)
		s.lasted = max(s.lasted, times.before)
	case h.kind == prepared:
		r.tellStart(h.turn)
	case h.kind == begin && h.serial > s.known:
		s.lasted = times.before
		at := times.at - s.ahead
		r.announce(at, times.span+(s.quickest-s.quickestEver)/2+time.Duration(maxDrift*float64(at-s.compared)))
	}
}

// awaitStart returns how far from the leader's start this rank may be starting.
func (r *rank) awaitStart() (skew time.Duration) {
	s := &r.start
	r.pollThrough(s.at - closeCall)
	if r.err != nil {
		return 0
	}
	r.repost()
	r.endpoint.Await(s.at)
	return max(r.now()-s.at, 0) + s.doubt
}

// hush holds back the next barrier's datagrams while other ranks are likely to be in the run.
func (r *rank) hush(elapsed time.Duration) {
	s := &r.start
	r.pollThrough(s.at + min(s.lasted+s.lasted/4, longestHush))
	s.lasted = elapsed
}

func (r *rank) pollThrough(end time.Duration) {
	for r.err == nil && r.now() < end {
		r.pollUntil(end)
	}
}
