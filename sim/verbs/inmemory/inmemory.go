// Package inmemory is an RDMA network inside one process, for tests. It holds its users to the
// limits of real devices, lets rails overtake each other, and loses datagrams. Its hosts' clocks disagree.
package inmemory

import (
	"fmt"
	"math/rand/v2"
	"net/netip"
	"sync"
	"time"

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
	// OwnQueues leaves the ports without shared receive queues.
	OwnQueues bool
	// Latency, if not zero, makes time virtual: it passes only while all endpoints wait, so that processors take none.
	// A message then takes that long, after its bytes have passed both ends at the lower of their ports' rates.
	Latency time.Duration
	// Rate is that of the ports. Zero means no limit.
	Rate units.Rate
	// Between, if not nil, gives the rate of the path between two ports.
	Between func(a, b device.Port) units.Rate
	// RoutingDelay is the time from a join until the group's datagrams reach the new member.
	RoutingDelay time.Duration
}

// Network joins all the endpoints that it opens. It implements [device.Provider].
type Network struct {
	config    Config
	mutex     sync.Mutex
	random    *rand.Rand
	endpoints []*endpoint
	groups    map[netip.Addr]*group
	clock
	faults Faults
	usage  Usage
}

// Faults are ways for a Network to misbehave.
type Faults struct {
	// Down takes every port down.
	Down bool
	// Stalled has connections deliver nothing, and Broken has them fail.
	Stalled, Broken bool
	// Corrupt changes the last byte of every write.
	Corrupt bool
	// Absences are the times for which an endpoint loses its processor, in turn, as it awaits a time that is virtual.
	Absences []time.Duration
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
	n := &Network{config: config, random: rand.New(rand.NewPCG(config.Seed, 0)), groups: map[netip.Addr]*group{}}
	n.born = time.Now()
	n.moved = sync.NewCond(&n.mutex)
	return n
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
			Rate: n.config.Rate, SharedQueue: !n.config.OwnQueues,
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
	n.open = append(n.open, e)
	return e, nil
}
