package inmemory

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/fifo"
	"github.com/fabricsim/fabricsim/topology/units"
)

// endpoint implements [device.Endpoint]. Its sends move when it polls, or as virtual time passes.
type endpoint struct {
	*Network
	hostClock
	limits device.Config
	number uint32
	memory []byte
	routes []*route
	ports  []port
	// outboxes has one for each rail, and then that of datagrams.
	outboxes    []fifo.Queue[request]
	datagrams   buffers
	inFlight    int
	completions fifo.Queue[device.Completion]
	batch       [4]device.Completion
}

type port struct {
	shared                 buffers
	sendsUntil, receivedAt time.Duration
}

// buffers is a receive queue.
type buffers struct {
	fifo.Queue[buffer]
	room  int
	owner *endpoint
}

type buffer struct {
	id   device.WorkID
	span device.Span
}

type route struct {
	outbox int
	// own is where a pair receives, and to where the other end does. A route to a group has neither.
	own, to *buffers
	group   *group
}

type group struct {
	founder   device.Port
	listeners []listener
}

type listener struct {
	*buffers
	routed time.Duration
}

type request struct {
	*route
	id     device.WorkID
	notice uint32
	data   device.Span
	offset units.Bytes
	// These are zero unless time is virtual.
	length, due time.Duration
}

func newEndpoint(n *Network, limits device.Config, number uint32) *endpoint {
	e := &endpoint{Network: n, limits: limits, number: number, memory: make([]byte, limits.Memory)}
	e.offset = time.Duration(n.random.Int64N(int64(time.Hour)))
	e.pace = 1 + maxDrift*(2*n.random.Float64()-1)
	for range limits.Rails {
		e.ports = append(e.ports, port{shared: e.newBuffers(limits.Receives)})
	}
	for range len(limits.Rails) + 1 {
		e.outboxes = append(e.outboxes, fifo.WithRoom[request](limits.Sends))
	}
	e.datagrams = e.newBuffers(limits.Datagrams)
	e.completions = fifo.WithRoom[device.Completion](limits.Sends + limits.Receives*len(limits.Rails) + limits.Datagrams)
	return e
}

func (e *endpoint) newBuffers(room int) buffers { return buffers{fifo.WithRoom[buffer](room), room, e} }

func (e *endpoint) Memory() []byte { return e.memory }

func (e *endpoint) Address(rail int) device.Address {
	return device.Address{Port: e.limits.Rails[rail], Datagrams: e.number}
}

func (e *endpoint) add(r route) device.Route {
	e.routes = append(e.routes, &r)
	return device.Route(len(e.routes) - 1)
}

func (e *endpoint) NewPair(rail, room int) (device.Route, uint32, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	own := &e.ports[rail].shared
	if !e.limits.Rails[rail].SharedQueue {
		own = new(e.newBuffers(room))
	}
	id := e.add(route{outbox: rail, own: own})
	return id, uint32(id), nil
}

func (e *endpoint) Connect(id device.Route, peer device.Address, number uint32) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.routes[id].to = e.endpoints[peer.Datagrams].routes[number].own
	e.usage.Pairs++
	return nil
}

func (e *endpoint) Reach(peer device.Address) (device.Route, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.add(route{outbox: len(e.ports), to: &e.endpoints[peer.Datagrams].datagrams}), nil
}

func (e *endpoint) Join(address netip.Addr, listen bool) (device.Route, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	own := e.limits.Rails[0]
	if e.groups[address] == nil {
		e.groups[address] = &group{founder: own}
	}
	g := e.groups[address]
	if own.Rate < g.founder.Rate || own.MTU < g.founder.MTU {
		return 0, fmt.Errorf("the group %v has a rate or an MTU that %v lacks", address, own)
	}
	if listen {
		g.listeners = append(g.listeners, listener{&e.datagrams, e.now() + e.config.RoutingDelay})
	}
	return e.add(route{outbox: len(e.ports), group: g}), nil
}

func (e *endpoint) Send(id device.WorkID, route device.Route, data device.Span) error {
	return e.Write(id, route, data, 0, 0)
}

// Write needs no lock, since others look at an outbox only while its endpoint waits.
func (e *endpoint) Write(id device.WorkID, route device.Route, data device.Span, offset units.Bytes, notice uint32) error {
	r := e.routes[route]
	limit := e.config.MaxMessage
	if r.own == nil {
		limit = e.limits.Rails[0].MTU
	}
	e.inFlight++
	if e.inFlight > e.limits.Sends || data.Size > limit {
		return fmt.Errorf("send %d of %d has %d bytes of at most %d", e.inFlight, e.limits.Sends, data.Size, limit)
	}
	sent := e.outboxes[r.outbox].Add()
	*sent = request{route: r, id: id, notice: notice, data: data, offset: offset, due: e.virtual + e.config.Latency}
	if e.isVirtual() && r.own != nil {
		sent.length, sent.due = e.depart(r.outbox, r.to.owner, data.Size)
	}
	return nil
}

func (e *endpoint) Receive(id device.WorkID, route device.Route, span device.Span) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	queue := &e.datagrams
	if route != device.Datagrams {
		queue = e.routes[route].own
	}
	if queue.Len() == queue.room {
		return fmt.Errorf("the receive queue is full with %d buffers", queue.room)
	}
	queue.Push(buffer{id, span})
	return nil
}

func (e *endpoint) Poll() ([]device.Completion, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	for i := range e.outboxes {
		// Rails overtake each other.
		if e.outboxes[i].Len() > 0 && (len(e.ports) == 1 || e.random.IntN(2) == 0) {
			e.deliver(i)
		}
	}
	batch := e.batch[:min(len(e.batch), e.completions.Len())]
	for i := range batch {
		batch[i] = e.completions.Pop()
	}
	return batch, nil
}

var errDown = errors.New("the link of memory0:1 is down")

func (e *endpoint) Check() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.faults.Down {
		return errDown
	}
	return nil
}

func (e *endpoint) Close() error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.open = slices.DeleteFunc(e.open, func(other *endpoint) bool { return other == e })
	if e.isVirtual() {
		e.advance()
	}
	return nil
}
