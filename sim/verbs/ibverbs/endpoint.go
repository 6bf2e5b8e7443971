//go:build linux && (amd64 || arm64) && !noverbs

package ibverbs

import (
	"fmt"
	"slices"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

// endpoint implements [device.Endpoint].
type endpoint struct {
	*verbsLibrary
	provider Provider
	config   device.Config
	memory   []byte
	base     uint64
	rails    []*rail
	routes   []route
	// datagrams is the way out through the first rail's datagram queue pair, yet to be addressed.
	datagrams route
	manager   *manager
	// undo holds, oldest first, what frees each thing that was made.
	undo []func()
	requests
	sleeper
}

type rail struct {
	port        device.Port
	context     *ibvContext
	pd, cq, srq handle
	region      *ibvMR
	channel     *ibvCompChannel
	// inlines has, by kind of queue pair, the sizes that the device has not yet refused.
	inlines map[uint32][]uint32
}

// Open implements [device.Provider].
func (p Provider) Open(config device.Config) (device.Endpoint, error) {
	v, err := loadVerbs()
	if err != nil {
		return nil, err
	}
	e := &endpoint{verbsLibrary: v, provider: p, config: config}
	if err := e.open(); err != nil {
		e.Close()
		return nil, err
	}
	return e, nil
}

func (e *endpoint) open() (err error) {
	e.memory, err = syscall.Mmap(-1, 0, int(e.config.Memory), syscall.PROT_READ|syscall.PROT_WRITE, syscall.MAP_PRIVATE|syscall.MAP_ANON)
	if err != nil {
		return fmt.Errorf("allocating %v: %w", e.config.Memory, err)
	}
	e.undo = append(e.undo, func() { _ = syscall.Munmap(e.memory) })
	_ = unix.Madvise(e.memory, unix.MADV_HUGEPAGE) // Small pages do too, with more misses in the NIC's cache of them.
	e.base = uint64(uintptr(unsafe.Pointer(&e.memory[0])))
	for _, port := range e.config.Rails {
		r := &rail{port: port, inlines: map[uint32][]uint32{reliable: inlineSizes, unreliable: inlineSizes}}
		if err := e.openRail(r); err != nil {
			return fmt.Errorf("%v: %w", port, err)
		}
		e.rails = append(e.rails, r)
	}
	return e.openDatagrams()
}

// create calls for something that is zero on failure, and has Close destroy it.
func create[T comparable](e *endpoint, what string, made *T, call func() T, destroy func(T) int32) error {
	var none T
	err := e.try(what, func() bool { *made = call(); return *made != none })
	if err == nil {
		thing := *made
		e.undo = append(e.undo, func() { destroy(thing) })
	}
	return err
}

func (e *endpoint) openRail(r *rail) (err error) {
	if r.context, err = e.verbsLibrary.open(r.port.Device); err != nil {
		return err
	}
	e.undo = append(e.undo, func() { e.CloseDevice(r.context) })
	if err := create(e, "making a protection domain", &r.pd, func() handle { return e.AllocPD(r.context) }, e.DeallocPD); err != nil {
		return err
	}
	if err := e.prepareSleep(r); err != nil {
		return err
	}
	c := &e.config
	if err := create(e, fmt.Sprintf("registering %v, which 'ulimit -l' must allow", c.Memory), &r.region, func() *ibvMR { return e.register(r) }, e.DeregMR); err != nil {
		return err
	}
	completions := func() handle { return e.CreateCQ(r.context, int32(c.Sends+c.Receives+c.Datagrams), 0, r.channel, 0) }
	if err := create(e, "making a completion queue", &r.cq, completions, e.DestroyCQ); err != nil || !r.port.SharedQueue {
		return err
	}
	receives := func() handle { return e.CreateSRQ(r.pd, &ibvSRQInitAttr{maxWR: uint32(c.Receives), maxSGE: 1}) }
	return create(e, "making a shared receive queue", &r.srq, receives, e.DestroySRQ)
}

// register may relax the order of writes, since no data is read before its completion.
func (e *endpoint) register(r *rail) *ibvMR {
	const access = accessLocalWrite | accessRemoteWrite
	if r.port.RelaxedOrdering {
		return e.RegMRWithOptions(r.pd, &e.memory[0], len(e.memory), e.base, access|accessRelaxed)
	}
	return e.RegMR(r.pd, &e.memory[0], len(e.memory), access)
}

func (e *endpoint) Memory() []byte { return e.memory }

func (e *endpoint) Address(rail int) device.Address {
	r := e.rails[rail]
	return device.Address{Port: r.port, Datagrams: e.datagrams.qp.number, Base: e.base, Key: r.region.rkey}
}

func (e *endpoint) Check() error {
	for _, r := range e.rails {
		if e.portIsDown(r) {
			return fmt.Errorf("the link of %v is down", r.port)
		}
	}
	return nil
}

func (e *endpoint) Close() error {
	for _, undo := range slices.Backward(e.undo) {
		undo()
	}
	e.undo = nil
	return nil
}
