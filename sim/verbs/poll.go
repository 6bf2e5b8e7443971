package verbs

import (
	"fmt"
	"math"
	"time"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

const (
	// After so many polls that find nothing, a rank shares its processor and looks for trouble.
	spinLimit = 32
	// checkPeriod is the time between two looks at the ports.
	checkPeriod = 200 * time.Millisecond
	// A rank that has a processor to itself keeps it for ownCoreSpin, since a call to the kernel would delay what arrives meanwhile.
	ownCoreSpin  = 500 * time.Microsecond
	longestSleep = 10 * time.Millisecond
	never        = time.Duration(math.MaxInt64)
)

// watch is what a rank knows of its own progress.
type watch struct {
	spins int
	// moved is set by any progress since the last check, and waiting if that check found none.
	moved, waiting                 bool
	idleSince, lastLook, lastCheck time.Duration
}

func (r *rank) now() time.Duration { return r.endpoint.Now() }

func (r *rank) poll() { r.pollUntil(never) }

// pollUntil is a poll that does not sleep past a time.
func (r *rank) pollUntil(deadline time.Duration) {
	if len(r.computing) > 0 {
		r.endComputations()
	}
	r.spins++
	if r.collect() {
		r.spins = 0
	} else if r.spins > spinLimit {
		r.idle(deadline)
	}
	if r.waiting && r.moved {
		r.waiting = false
		r.team.Waiting(false)
	}
}

// collect acts on what has completed, and reports whether anything had.
func (r *rank) collect() bool {
	r.flush()
	r.repost()
	completions, err := r.endpoint.Poll()
	r.fail(err)
	for i := 0; i < len(completions) && r.err == nil; i++ {
		switch c := &completions[i]; {
		case c.Err != nil:
			r.fail(r.explain(c))
		case c.ID < r.sendSlots:
			r.sent(c.ID)
		default:
			r.spent = append(r.spent, c.ID)
			r.received(c)
		}
	}
	return len(completions) > 0
}

func (r *rank) received(c *device.Completion) {
	if c.Notice != 0 {
		r.moved = true
		r.landed(transferID(c.Notice), c.Size)
		return
	}
	s := &r.slots[c.ID]
	message := s.buffer.Part(0, c.Size).Of(r.memory)
	if s.rail == noRail {
		message = message[device.DatagramPrefix:]
		if len(message) < int(headerSize) || headerOf(message).mark != r.Mark {
			return
		}
	}
	h := headerOf(message)
	payload := message[headerSize:]
	r.moved = r.moved || h.kind < ask
	switch h.kind {
	case eager, request:
		r.arrive(h, payload)
	case grant:
		r.granted(h)
	case signal, ask:
		r.hearOfBarrier(h)
	case ping, pong, prepared, begin:
		r.hearOfStart(h)
	case hail, hailed:
		r.hearOfGroup(h)
	default:
		r.hearOfCast(h, payload)
	}
}

func (r *rank) idle(deadline time.Duration) {
	r.lastLook = r.now()
	if r.spins == spinLimit+1 {
		r.idleSince = r.lastLook
	}
	r.probeOverdue(r.lastLook)
	if len(r.probing) > 0 {
		deadline = min(deadline, r.probing[0].probeAt)
	}
	for _, c := range r.computing {
		deadline = min(deadline, c.end)
	}
	r.fail(r.team.Err())
	if r.lastLook > r.lastCheck+checkPeriod {
		if !r.moved { // Asking a device is slow, and among many ranks one would be at it in every run.
			r.fail(r.endpoint.Check())
		}
		r.waiting = !r.moved
		r.moved = false
		r.lastCheck = r.lastLook
		r.team.Waiting(r.waiting)
		r.checkStandstill()
	}
	r.endpoint.Yield(r.lastLook-r.idleSince, min(deadline-r.lastLook, longestSleep))
}

// checkStandstill gives up once no rank has made progress for long. One with a send in flight knows
// most of the cause, and one in the barrier least, so they speak in that order.
func (r *rank) checkStandstill() {
	patience := r.team.Patience
	overdue := r.team.Standstill() - patience
	if overdue < 0 {
		return
	}
	stuck := func(format string, details ...any) {
		r.fail(fmt.Errorf("no rank has made progress for %v, and this one "+format, append([]any{patience}, details...)...))
	}
	if s := r.sendInFlight(); s != nil {
		stuck("gets no answer from %s", r.describe(s))
	}
	for _, e := range r.matcher.Unmatched() {
		if !e.Sent && e.From != schedule.AnyRank && overdue > patience/2 {
			stuck("waits for a message from rank %d", e.From)
		}
	}
	for _, b := range r.barrier {
		if b.heard < b.reached && overdue > patience {
			stuck("hears nothing from rank %d on %v", b.from, r.rails[0])
		}
	}
	if r.start.known != r.start.serial && overdue > patience {
		stuck("hears nothing of the next start on %v", r.rails[0])
	}
	if overdue > patience {
		stuck("is still in the schedule")
	}
}

func (r *rank) sendInFlight() *slot {
	idle := make([]bool, r.sendSlots)
	for _, id := range r.free {
		idle[id] = true
	}
	for id := range idle {
		if !idle[id] && r.slots[id].rail != noRail {
			return &r.slots[id]
		}
	}
	return nil
}

func (r *rank) describe(s *slot) string {
	rail := max(s.rail, 0)
	peer := fmt.Sprint("rank ", s.to)
	if s.to == schedule.AnyRank {
		peer = "a multicast group"
	}
	return fmt.Sprintf("%s over rail %d (%v)", peer, rail, r.rails[rail])
}

func (r *rank) explain(c *device.Completion) error {
	if err := r.endpoint.Check(); err != nil {
		return err
	}
	s := &r.slots[c.ID]
	if c.ID < r.sendSlots {
		return fmt.Errorf("a send to %s failed: %w", r.describe(s), c.Err)
	}
	return fmt.Errorf("a receive on %v failed: %w", r.rails[max(s.rail, 0)], c.Err)
}
