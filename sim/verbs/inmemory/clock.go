package inmemory

import (
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fabricsim/fabricsim/topology/units"
)

// maxDrift is how far the rate of a host's clock may be off, as that of a common crystal.
const maxDrift = 50e-6

// clock is a Network's true time.
type clock struct {
	born    time.Time
	virtual time.Duration
	// open lists the endpoints that virtual time waits for. moved tells them that some may go on.
	open  []*endpoint
	moved *sync.Cond
	// awaits counts the calls of Await.
	awaits int
}

// hostClock is how an endpoint sees time.
type hostClock struct {
	offset time.Duration
	pace   float64
	// A waiting endpoint goes on at wake or, if it is alert, when something completes.
	waiting, alert bool
	wake           time.Duration
}

func (n *Network) isVirtual() bool { return n.config.Latency > 0 }

func (n *Network) now() time.Duration {
	if n.isVirtual() {
		return n.virtual
	}
	return time.Since(n.born)
}

// Now needs no lock, since virtual time stands still while any endpoint runs.
func (e *endpoint) Now() time.Duration { return e.offset + time.Duration(float64(e.now())*e.pace) }

func (e *endpoint) Await(until time.Duration) {
	for !e.isVirtual() && e.Now() < until {
		runtime.Gosched()
	}
	if !e.isVirtual() {
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	wait := max(until-e.Now(), 0)
	if absences := e.faults.Absences; absences != nil {
		wait += absences[e.awaits%len(absences)]
	}
	e.awaits++
	e.wait(wait, false)
}

func (e *endpoint) Yield(idle, limit time.Duration) {
	if !e.isVirtual() {
		runtime.Gosched()
		if idle > 50*time.Microsecond && limit > time.Millisecond {
			time.Sleep(time.Microsecond)
		}
		return
	}
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.wait(max(limit, 1), true)
}

func (e *endpoint) wait(limit time.Duration, alert bool) {
	e.wake = e.virtual + limit
	e.alert = alert
	e.waiting = true
	e.advance()
	for e.waiting {
		e.moved.Wait()
	}
}

// advance moves virtual time on, if all endpoints wait, until one of them can go on.
func (n *Network) advance() {
	isRunning := func(e *endpoint) bool { return !e.waiting }
	for len(n.open) > 0 && !slices.ContainsFunc(n.open, isRunning) {
		next := never
		for _, e := range n.open {
			for i := range e.outboxes {
				next = min(next, e.deliver(i))
			}
		}
		for _, e := range n.open {
			e.waiting = e.wake > n.virtual && (!e.alert || e.completions.Len() == 0)
			next = min(next, e.wake)
		}
		if slices.ContainsFunc(n.open, isRunning) {
			n.moved.Broadcast()
		} else {
			n.virtual = next
		}
	}
}

// depart books the sender's port for a message. It says how long the bytes take to pass a port, and when
// they arrive if the receiver's is free.
func (e *endpoint) depart(rail int, to *endpoint, size units.Bytes) (length, due time.Duration) {
	own, other := e.limits.Rails[rail], to.limits.Rails[rail]
	rate := min(own.Rate, other.Rate)
	if e.config.Between != nil {
		rate = min(rate, e.config.Between(own, other))
	}
	if rate > 0 {
		length = time.Duration(rate.TimeFor(size) / units.Nanosecond)
	}
	p := &e.ports[rail]
	p.sendsUntil = max(e.virtual, p.sendsUntil) + length
	return length, p.sendsUntil + e.config.Latency
}
