//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"errors"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const pollBatch = 16

// requests is what the calls of the timed path hand to the library. It is part of the endpoint, and
// so never moves as a stack may. The library keeps no pointer into it.
type requests struct {
	arguments   [3]uintptr
	piece       ibvSGE
	send        ibvSendWR
	receive     ibvRecvWR
	refused     uintptr
	portState   ibvPortAttr
	polled      [pollBatch]ibvWC
	completions [pollBatch]device.Completion
	// turn is the rail that is polled next.
	turn int
}

// call passes its arguments in an array that it keeps, since a fresh one would be allocated.
func (q *requests) call(function, a, b, c uintptr) int32 {
	q.arguments = [3]uintptr{a, b, c}
	result, _, _ := purego.SyscallN(function, q.arguments[:]...)
	return int32(result)
}

func addressOf[T any](pointer *T) uintptr { return uintptr(unsafe.Pointer(pointer)) }

func (e *endpoint) pieceOf(r *rail, data device.Span) *ibvSGE {
	e.piece = ibvSGE{address: e.base + uint64(data.Offset), length: uint32(data.Size), lkey: r.region.lkey}
	return &e.piece
}

func (e *endpoint) Send(id device.WorkID, route device.Route, data device.Span) error {
	return e.post(id, &e.routes[route], data, opSend, 0)
}

func (e *endpoint) Write(id device.WorkID, route device.Route, data device.Span, offset units.Bytes, notice uint32) error {
	e.send.notice = notice
	return e.post(id, &e.routes[route], data, opWriteWithNotice, offset)
}

func (e *endpoint) post(id device.WorkID, r *route, data device.Span, opcode uint32, offset units.Bytes) error {
	w := &e.send
	w.id = uint64(id)
	w.data = e.pieceOf(r.rail, data)
	w.pieces = 1
	w.opcode = opcode
	w.flags = 0
	w.target = r.target + uint64(offset)
	w.keyOrQP = r.keyOrQP
	w.qkey = r.qkey
	if data.Size <= r.inline {
		w.flags = sendInline
	}
	return failure("posting a send", e.call(r.context.postSend, addressOf(r.qp), addressOf(w), addressOf(&e.refused)))
}

func (e *endpoint) Receive(id device.WorkID, from device.Route, buffer device.Span) error {
	r := &e.datagrams
	if from != device.Datagrams {
		r = &e.routes[from]
	}
	function := r.context.postRecv
	target := addressOf(r.qp)
	if from != device.Datagrams && r.srq != 0 {
		function = r.context.postSRQRecv
		target = uintptr(r.srq)
	}
	e.receive.id = uint64(id)
	e.receive.data = e.pieceOf(r.rail, buffer)
	e.receive.pieces = 1
	return failure("posting a receive", e.call(function, target, addressOf(&e.receive), addressOf(&e.refused)))
}

func (e *endpoint) Poll() ([]device.Completion, error) {
	var count int32
	for tried := 0; tried < len(e.rails) && count == 0; tried++ {
		r := e.rails[e.turn]
		e.turn++
		if e.turn == len(e.rails) {
			e.turn = 0
		}
		count = e.call(r.context.pollCQ, uintptr(r.cq), pollBatch, addressOf(&e.polled))
	}
	if count < 0 {
		return nil, failure("polling for completions", count)
	}
	for i := range count {
		w := &e.polled[i]
		c := &e.completions[i]
		*c = device.Completion{ID: device.WorkID(w.id), Size: units.Bytes(w.length)}
		if w.status != 0 {
			c.Err = errors.New(e.StatusName(w.status))
		} else if w.opcode == gotNotice {
			c.Notice = w.notice
		}
	}
	return e.completions[:count], nil
}

func (e *endpoint) portIsDown(r *rail) bool {
	failed := e.call(e.QueryPortAddress, addressOf(r.context), uintptr(r.port.Number), addressOf(&e.portState))
	return failed != 0 || e.portState.state != portActive
}
