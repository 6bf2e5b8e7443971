// Package inmemory is an RDMA network inside one process, for tests. It holds its users to the
// limits of real devices, lets rails overtake each other, and loses datagrams.
package inmemory

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"

	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Config describes a Network.
type Config struct {
	Rails                       int
	MTU, MaxMessage, HostMemory units.Bytes
	// Loss is the chance that a datagram misses a receiver.
	Loss float64
	Seed uint64
}

// Network joins all the endpoints that it opens. It implements [device.Provider].
type Network struct {
	config    Config
	mutex     sync.Mutex
	random    *rand.Rand
	endpoints []*endpoint
	listeners map[netip.Addr]*[]*endpoint
	faults    Faults
	usage     Usage
}

// Faults are ways for a Network to misbehave.
type Faults struct {
	// Down takes every port down.
	Down bool
	// Stalled has connections deliver nothing, and Broken has them fail.
	Stalled, Broken bool
	// Corrupt changes the last byte of every write.
	Corrupt bool
}

// Usage is what a Network has been asked for.
type Usage struct {
	// Pairs counts the ends of connections.
	Pairs int
	// Written holds the bytes that writes moved on each rail.
	Written [8]units.Bytes
}

// New makes a Network.
func New(config Config) *Network {
	return &Network{config: config, random: rand.New(rand.NewPCG(config.Seed, 0)), listeners: map[netip.Addr]*[]*endpoint{}}
}

// Inject sets the faults from now on.
func (n *Network) Inject(faults Faults) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	n.faults = faults
}

// Usage is the use so far.
func (n *Network) Usage() Usage {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	return n.usage
}

// Ports implements [device.Provider].
func (n *Network) Ports() (ports []device.Port, _ error) {
	for rail := range n.config.Rails {
		ports = append(ports, device.Port{
			Device: fmt.Sprint("memory", rail), Number: 1, State: device.Active, Link: device.InfiniBand, MTU: n.config.MTU, MaxMessage: n.config.MaxMessage,
		})
	}
	return ports, nil
}

// HostMemory implements [device.Provider].
func (n *Network) HostMemory() units.Bytes { return n.config.HostMemory }

// Open implements [device.Provider].
func (n *Network) Open(config device.Config) (device.Endpoint, error) {
	n.mutex.Lock()
	defer n.mutex.Unlock()
	e := newEndpoint(n, config, uint32(len(n.endpoints)))
	n.endpoints = append(n.endpoints, e)
	return e, nil
}
