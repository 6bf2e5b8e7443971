package inmemory

import (
	"errors"
	"fmt"
	"net/netip"
	"runtime"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/fifo"
	"github.com/fabricsim/fabricsim/topology/units"
)

// endpoint implements [device.Endpoint]. Its sends move when it polls.
type endpoint struct {
	*Network
	limits device.Config
	number uint32
	memory []byte
	routes []route
	// queues has the datagram queue first, and then one for each rail.
	queues      []queue
	inFlight    int
	completions fifo.Queue[device.Completion]
	batch       [4]device.Completion
}

type queue struct{ sends, buffers fifo.Queue[request] }

type route struct {
	queue int
	to    *[]*endpoint
}

type request struct {
	id     device.WorkID
	to     []*endpoint
	data   device.Span
	offset units.Bytes
	notice uint32
}

func newEndpoint(n *Network, limits device.Config, number uint32) *endpoint {
	e := &endpoint{Network: n, limits: limits, number: number, memory: make([]byte, limits.Memory)}
	for range 1 + len(limits.Rails) {
		e.queues = append(e.queues, queue{fifo.WithRoom[request](limits.Sends), fifo.WithRoom[request](max(limits.Receives, limits.Datagrams))})
	}
	e.completions = fifo.WithRoom[device.Completion](limits.Sends + limits.Receives*len(limits.Rails) + limits.Datagrams)
	return e
}

func (e *endpoint) queue(index int) *queue { return &e.queues[index-device.DatagramQueue] }

func (e *endpoint) Memory() []byte { return e.memory }

func (e *endpoint) Address(rail int) device.Address {
	return device.Address{Port: e.limits.Rails[rail], Datagrams: e.number}
}

func (e *endpoint) add(r route) device.Route {
	e.routes = append(e.routes, r)
	return device.Route(len(e.routes) - 1)
}

func (e *endpoint) NewPair(rail int) (device.Route, uint32, error) {
	return e.add(route{queue: rail}), e.number, nil
}

func (e *endpoint) Connect(id device.Route, _ device.Address, number uint32) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.routes[id].to = &[]*endpoint{e.endpoints[number]}
	e.usage.Pairs++
	return nil
}

func (e *endpoint) Reach(peer device.Address) (device.Route, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	return e.add(route{device.DatagramQueue, &[]*endpoint{e.endpoints[peer.Datagrams]}}), nil
}

func (e *endpoint) Join(group netip.Addr, listen bool) (device.Route, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	if e.listeners[group] == nil {
		e.listeners[group] = new([]*endpoint)
	}
	if listen {
		*e.listeners[group] = append(*e.listeners[group], e)
	}
	return e.add(route{device.DatagramQueue, e.listeners[group]}), nil
}

func (e *endpoint) Send(id device.WorkID, route device.Route, data device.Span) error {
	return e.Write(id, route, data, 0, 0)
}

func (e *endpoint) Write(id device.WorkID, route device.Route, data device.Span, offset units.Bytes, notice uint32) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	r, limit := e.routes[route], e.config.MaxMessage
	if r.queue == device.DatagramQueue {
		limit = e.config.MTU
	}
	e.inFlight++
	if e.inFlight > e.limits.Sends || data.Size > limit {
		return fmt.Errorf("send %d of %d has %d bytes of at most %d", e.inFlight, e.limits.Sends, data.Size, limit)
	}
	e.queue(r.queue).sends.Push(request{id, *r.to, data, offset, notice})
	return nil
}

func (e *endpoint) Receive(id device.WorkID, queue int, buffer device.Span) error {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	e.queue(queue).buffers.Push(request{id: id, data: buffer})
	return nil
}

func (e *endpoint) Poll() ([]device.Completion, error) {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	index := device.DatagramQueue + e.random.IntN(len(e.queues))
	for sends := &e.queue(index).sends; sends.Len() > 0; e.inFlight-- {
		gone, err := e.carry(index, sends.Front())
		if !gone {
			break
		}
		e.completions.Push(device.Completion{ID: sends.Pop().id, Err: err})
	}
	batch := e.batch[:min(len(e.batch), e.completions.Len())]
	for i := range batch {
		batch[i] = e.completions.Pop()
	}
	return batch, nil
}

func (e *endpoint) carry(index int, r *request) (gone bool, err error) {
	switch {
	case e.faults.Down:
		return false, nil
	case index == device.DatagramQueue:
		for _, to := range r.to {
			if e.random.Float64() >= e.config.Loss && to.queue(index).buffers.Len() > 0 {
				to.land(index, device.DatagramPrefix, r.data.Of(e.memory))
			}
		}
		return true, nil
	case e.faults.Broken:
		return true, errors.New("transport retry counter exceeded")
	case e.faults.Stalled || r.to[0].queue(index).buffers.Len() == 0:
		return false, nil
	case r.notice == 0:
		r.to[0].land(index, 0, r.data.Of(e.memory))
		return true, nil
	}
	to := r.to[0]
	written := to.memory[r.offset:][:r.data.Size]
	copy(written, r.data.Of(e.memory))
	if e.faults.Corrupt {
		written[len(written)-1]++
	}
	e.usage.Written[index] += r.data.Size
	to.completions.Push(device.Completion{ID: to.queue(index).buffers.Pop().id, Size: r.data.Size, Notice: r.notice})
	return true, nil
}

func (e *endpoint) land(index int, prefix units.Bytes, message []byte) {
	buffer := e.queue(index).buffers.Pop()
	c := device.Completion{ID: buffer.id, Size: prefix + units.Bytes(len(message))}
	if copy(buffer.data.Of(e.memory)[prefix:], message) < len(message) {
		c.Err = errors.New("local length error")
	}
	e.completions.Push(c)
}

func (e *endpoint) Yield(idle time.Duration) {
	runtime.Gosched()
	if idle > 50*time.Microsecond {
		time.Sleep(time.Microsecond)
	}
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

func (e *endpoint) Close() error { return nil }
