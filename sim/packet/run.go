package packet

import (
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// eventsPerTurn is how many events the engine runs before it lets the caller look for an interrupt.
	eventsPerTurn = 1 << 11
	// A search for deadlock reads every lane and packet, so it waits for many events for each.
	eventsPerLaneSearched, leastEventsPerSearch = 32, 1 << 16
)

// pacing keeps the engine's clock in step with the kernel's. Nothing outside can touch the network
// before the kernel's next event, so the engine runs ahead until then on its own agenda.
type pacing struct {
	horizon    units.Time
	unsearched int
	err        error
	onWake     event.Kind
}

func (e *engine) Settle() {
	if e.inHosts != nil {
		e.inHosts.Settle()
	}
	e.now = e.Kernel.Now()
	e.horizon = e.Kernel.Next()
	if e.purgeDue {
		e.purge()
	}
	e.unsearched += e.runAhead()
	stuck := len(e.heap) == 0 && e.inFlight > 0
	if stuck || e.unsearched > max(leastEventsPerSearch, eventsPerLaneSearched*(len(e.lanes)+4*e.inFlight)) {
		e.unsearched = 0
		e.fail(e.findDeadlock())
	}
	if len(e.heap) > 0 && (e.heap[0].at < e.horizon || e.horizon == units.Forever) {
		e.tellKernel(e.heap[0].at, e.onWake, 0)
	}
}

// runAhead handles events until the horizon or the end of its turn, and returns their number.
func (e *engine) runAhead() (ran int) {
	for ran < eventsPerTurn && len(e.heap) > 0 && e.heap[0].at < e.horizon {
		what, events := e.pop()
		ran += len(events)
		if len(e.lanes) > prefetchFrom && len(events) > 1 {
			e.prefetch(what, events)
		}
		switch what {
		case arrived:
			for _, event := range events {
				e.arrive(packetID(event.subject), laneID(event.detail))
			}
		case sent:
			for _, event := range events {
				e.finishSending(topology.Channel(event.subject), laneID(event.detail))
			}
		case credited:
			for _, event := range events {
				e.credit(laneID(event.subject), event.detail)
			}
		default:
			for _, event := range events {
				e.handleRarer(what, event)
			}
		}
	}
	return ran
}

func (e *engine) handleRarer(what action, event operands) {
	switch what {
	case read:
		e.finishReading(laneID(event.subject))
	case ready:
		e.askUnlessStopped(packetID(event.subject), topology.Channel(event.detail))
	case fed:
		e.offer(streamID(event.subject))
		e.letGo(streamID(event.subject))
	case drained:
		e.finishDraining(packetID(event.subject))
	case acked:
		e.breakCircuit(streamID(event.subject))
		e.letGo(streamID(event.subject))
	default:
		e.ring(timerID(event.subject))
	}
}

// tellKernel schedules an event outside, beyond which the engine must not run.
func (e *engine) tellKernel(at units.Time, kind event.Kind, subject int32) {
	e.horizon = min(e.horizon, at)
	e.Kernel.Schedule(at, kind, subject)
}

// fail ends the run at the engine's present, if err is not nil.
func (e *engine) fail(err error) {
	if err != nil && e.err == nil {
		e.err = err
		e.tellKernel(e.now, e.onWake, 0)
	}
}

func (e *engine) wake() {
	if e.err != nil {
		e.Fail(e.err)
	}
}

type timerID int32

// timer is a rare event of a stream. It does nothing once the stream's transfer is over.
type timer struct {
	stream streamID
	do     func()
}

func (e *engine) setTimer(at units.Time, owner streamID, do func()) {
	id := e.timers.Take()
	e.timers.Items[id] = timer{owner, do}
	e.streams.Items[owner].users++
	e.after(at-e.now, rang, int32(id), 0)
}

func (e *engine) ring(id timerID) {
	t := e.timers.Items[id]
	e.timers.Give(id)
	if e.streams.Items[t.stream].state == underWay {
		t.do()
	}
	e.letGo(t.stream)
}
