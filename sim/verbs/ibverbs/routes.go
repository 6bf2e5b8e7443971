//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"cmp"
	"errors"
	"fmt"
	"math/bits"
	"syscall"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// Seven retries would mean for ever on Soft-RoCE.
	ackRetries = 6
	// A receiver that has no buffer is tried again after 0.06 ms, for ever.
	rnrPause, rnrRetries = 5, 7
	hopLimit             = 64
)

// inlineSizes are how much of a send we ask the NIC to take with the request, sparing it a read. No call
// tells a device's limit, so they are tried in turn. Most are those that perftest has for one device or another.
var inlineSizes = []uint32{236, 188, 128, 101, 96, 64, 48, 32, 0}

func (p Provider) retryCode() uint8 {
	multiple := (cmp.Or(p.RetryTimeout, DefaultRetryTimeout) + retryUnit - 1) / retryUnit
	return uint8(max(bits.Len64(uint64(multiple-1)), 1)) // Zero would mean never.
}

// route is a queue pair, and where its sends go.
type route struct {
	*rail
	qp     *ibvQP
	inline units.Bytes
	// target, keyOrQP and qkey are as in a request.
	target        uint64
	keyOrQP, qkey uint32
}

func (e *endpoint) add(r route) device.Route {
	e.routes = append(e.routes, r)
	return device.Route(len(e.routes) - 1)
}

func (e *endpoint) newQueuePair(on *rail, attr ibvQPInitAttr) (r route, err error) {
	attr.sendCQ = on.cq
	attr.recvCQ = on.cq
	attr.maxSendWR = uint32(e.config.Sends)
	attr.maxSendSGE = 1
	attr.signalAll = 1
	for sizes := on.inlines[attr.kind]; len(sizes) > 0; sizes = sizes[1:] {
		asked := attr // The library writes to it.
		asked.maxInline = sizes[0]
		r = route{rail: on, inline: units.Bytes(sizes[0])}
		err = create(e, fmt.Sprintf("making a queue pair on %v", on.port), &r.qp, func() *ibvQP { return e.CreateQP(on.pd, &asked) }, e.DestroyQP)
		if err == nil {
			on.inlines[attr.kind] = sizes
			break
		}
	}
	return r, err
}

func (e *endpoint) advance(r *route, attr ibvQPAttr, mask int32) error {
	return failure("setting up a queue pair", e.ModifyQP(r.qp, &attr, setState|mask))
}

func (e *endpoint) openDatagrams() (err error) {
	r := &e.datagrams
	if *r, err = e.newQueuePair(e.rails[0], ibvQPInitAttr{kind: unreliable, maxRecvWR: uint32(e.config.Datagrams), maxRecvSGE: 1}); err != nil {
		return err
	}
	return cmp.Or(
		e.advance(r, ibvQPAttr{state: stateInit, port: uint8(r.port.Number), pkeyIndex: r.port.PKeyIndex, qkey: datagramKey}, setPKeyIndex|setPort|setQKey),
		e.advance(r, ibvQPAttr{state: stateReadyToReceive}, 0),
		e.advance(r, ibvQPAttr{state: stateReadyToSend}, setSendPSN),
	)
}

func (e *endpoint) NewPair(rail, buffers int) (device.Route, uint32, error) {
	attr := ibvQPInitAttr{kind: reliable, srq: e.rails[rail].srq}
	if attr.srq == 0 {
		attr.maxRecvWR = uint32(buffers)
		attr.maxRecvSGE = 1
	}
	r, err := e.newQueuePair(e.rails[rail], attr)
	if errors.Is(err, syscall.EOPNOTSUPP) {
		return 0, 0, fmt.Errorf("%v has no reliable connections (RC): %w", e.rails[rail].port, err)
	}
	if err != nil {
		return 0, 0, err
	}
	err = e.advance(&r, ibvQPAttr{state: stateInit, port: uint8(r.port.Number), pkeyIndex: r.port.PKeyIndex, access: accessRemoteWrite}, setPKeyIndex|setPort|setAccess)
	return e.add(r), r.qp.number, err
}

func (e *endpoint) Connect(id device.Route, peer device.Address, number uint32) error {
	r := &e.routes[id]
	r.target = peer.Base
	r.keyOrQP = peer.Key
	path, err := e.provider.pathTo(r.port, peer.Port)
	if err != nil {
		return err
	}
	mtu := uint32(bits.TrailingZeros64(uint64(min(r.port.MTU, peer.Port.MTU) / mtuUnit)))
	return cmp.Or(
		e.advance(r, ibvQPAttr{state: stateReadyToReceive, path: path, pathMTU: mtu, peer: number, minRNRTimer: rnrPause},
			setPath|setPathMTU|setPeer|setReceivePSN|setReadsIn|setMinRNRTimer),
		e.advance(r, ibvQPAttr{state: stateReadyToSend, timeout: e.provider.retryCode(), retries: ackRetries, rnrRetries: rnrRetries},
			setTimeout|setRetries|setRNRRetries|setSendPSN|setReadsOut),
	)
}

func (p Provider) pathTo(own, peer device.Port) (ibvAHAttr, error) {
	path := ibvAHAttr{port: uint8(own.Number), lid: peer.LID, level: p.ServiceLevel}
	if own.Link != peer.Link {
		return path, fmt.Errorf("%v is %s, and the peer's %v is %s", own, own.Link, peer, peer.Link)
	}
	if own.ByGID || peer.ByGID {
		path.global = 1
		path.gid = peer.GID.As16()
		path.gidIndex = uint8(own.GIDIndex)
		path.hopLimit = hopLimit
		path.class = p.TrafficClass
	}
	return path, nil
}

func (e *endpoint) Reach(peer device.Address) (device.Route, error) {
	path, err := e.provider.pathTo(e.datagrams.port, peer.Port)
	if err != nil {
		return 0, err
	}
	return e.datagramsTo(path, peer.Datagrams, datagramKey)
}

func (e *endpoint) datagramsTo(path ibvAHAttr, qp, qkey uint32) (device.Route, error) {
	r := e.datagrams
	var address handle
	err := create(e, fmt.Sprintf("finding a path from %v", r.port), &address, func() handle { return e.CreateAH(r.pd, &path) }, e.DestroyAH)
	r.target = uint64(address)
	r.keyOrQP = qp
	r.qkey = qkey
	return e.add(r), err
}
