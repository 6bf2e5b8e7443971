//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	// A packet is sent again after 4.096 us x 2^ackTimeout, which is 4.3 s. Seven retries would mean
	// for ever on Soft-RoCE.
	ackTimeout, ackRetries = 20, 6
	// A receiver that has no buffer is tried again after 0.06 ms, for ever.
	rnrPause, rnrRetries = 5, 7
	hopLimit             = 64
	// wantedInline is how much of a send we ask the NIC to take with the request, sparing it a read.
	wantedInline = 128
)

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
	attr.sendCQ, attr.recvCQ, attr.maxSendWR, attr.maxSendSGE, attr.signalAll = on.cq, on.cq, uint32(e.config.Sends), 1, 1
	for _, inline := range []uint32{wantedInline, 0} { // No call tells a device's limit.
		r, attr.maxInline = route{rail: on, inline: units.Bytes(inline)}, inline
		if err = create(e, "making a queue pair", &r.qp, func() *ibvQP { return e.CreateQP(on.pd, &attr) }, e.DestroyQP); err == nil {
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
		e.advance(r, ibvQPAttr{state: stateInit, port: uint8(r.port.Number), qkey: datagramKey}, setPKeyIndex|setPort|setQKey),
		e.advance(r, ibvQPAttr{state: stateReadyToReceive}, 0),
		e.advance(r, ibvQPAttr{state: stateReadyToSend}, setSendPSN),
	)
}

func (e *endpoint) NewPair(rail int) (device.Route, uint32, error) {
	r, err := e.newQueuePair(e.rails[rail], ibvQPInitAttr{kind: reliable, srq: e.rails[rail].srq})
	if err != nil {
		return 0, 0, err
	}
	err = e.advance(&r, ibvQPAttr{state: stateInit, port: uint8(r.port.Number), access: accessRemoteWrite}, setPKeyIndex|setPort|setAccess)
	return e.add(r), r.qp.number, err
}

func (e *endpoint) Connect(id device.Route, peer device.Address, number uint32) error {
	r := &e.routes[id]
	r.target, r.keyOrQP = peer.Base, peer.Key
	path, err := pathTo(r.port, peer.Port)
	if err != nil {
		return err
	}
	mtu := uint32(bits.TrailingZeros64(uint64(min(r.port.MTU, peer.Port.MTU) / mtuUnit)))
	return cmp.Or(
		e.advance(r, ibvQPAttr{state: stateReadyToReceive, path: path, pathMTU: mtu, peer: number, minRNRTimer: rnrPause},
			setPath|setPathMTU|setPeer|setReceivePSN|setReadsIn|setMinRNRTimer),
		e.advance(r, ibvQPAttr{state: stateReadyToSend, timeout: ackTimeout, retries: ackRetries, rnrRetries: rnrRetries},
			setTimeout|setRetries|setRNRRetries|setSendPSN|setReadsOut),
	)
}

func pathTo(own, peer device.Port) (ibvAHAttr, error) {
	path := ibvAHAttr{port: uint8(own.Number), lid: peer.LID}
	if own.Link != peer.Link {
		return path, fmt.Errorf("%v is %s, and the peer's %v is %s", own, own.Link, peer, peer.Link)
	}
	if own.ByGID || peer.ByGID {
		path.global, path.gid, path.gidIndex, path.hopLimit = 1, peer.GID.As16(), uint8(own.GIDIndex), hopLimit
	}
	return path, nil
}

func (e *endpoint) Reach(peer device.Address) (device.Route, error) {
	path, err := pathTo(e.datagrams.port, peer.Port)
	if err != nil {
		return 0, err
	}
	return e.datagramsTo(path, peer.Datagrams, datagramKey)
}

func (e *endpoint) datagramsTo(path ibvAHAttr, qp, qkey uint32) (device.Route, error) {
	r := e.datagrams
	var address handle
	err := create(e, fmt.Sprintf("finding a path from %v", r.port), &address, func() handle { return e.CreateAH(r.pd, &path) }, e.DestroyAH)
	r.target, r.keyOrQP, r.qkey = uint64(address), qp, qkey
	return e.add(r), err
}
