// Package device is the little of RDMA that a replay needs.
package device

import (
	"net/netip"
	"time"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Provider is the RDMA hardware of a host.
type Provider interface {
	// Ports lists all ports, whatever their state. If there are none, the error says what is missing.
	Ports() ([]Port, error)
	// HostMemory is the size of the host's RAM.
	HostMemory() units.Bytes
	Open(Config) (Endpoint, error)
}

// Config sizes an Endpoint.
type Config struct {
	// Rails holds the port of each rail. Datagrams use the first.
	Rails  []Port
	Memory units.Bytes
	// Sends is the most sends and writes that are in flight at once, on all routes together.
	Sends int
	// Receives is the number of buffers for the connections of each rail, and Datagrams of those for datagrams.
	Receives, Datagrams int
	// Spin is for how long an idle caller keeps its processor. It is zero if other ranks need that.
	Spin time.Duration
}

// Endpoint is registered memory, and the queues that move it. Send, Write and Receive each yield one
// Completion. They, Poll, Now, Await and Yield allocate nothing. An Endpoint serves one goroutine.
type Endpoint interface {
	Memory() []byte
	// Address is what a peer needs to reach a rail.
	Address(rail int) Address
	// NewPair makes this end of a reliable connection, and gives its number for the other end.
	// If the rail's port has no shared queue, the pair has a queue of its own for so many buffers.
	NewPair(rail, buffers int) (route Route, number uint32, err error)
	// Connect joins a pair to that of a peer.
	Connect(route Route, peer Address, number uint32) error
	// Reach makes a route for datagrams to a peer.
	Reach(peer Address) (Route, error)
	// Join makes a route for datagrams to a multicast group, and may listen to it too. On InfiniBand the first
	// to join gives the group its rate and MTU, and a port that has less cannot join. Datagrams may not arrive at first.
	Join(group netip.Addr, listen bool) (Route, error)

	// Send fills the peer's next buffer. If it has none, a datagram is lost and any other send waits.
	Send(id WorkID, route Route, data Span) error
	// Write puts data at an offset of the peer's memory. It uses up a buffer there to give notice.
	Write(id WorkID, route Route, data Span, offset units.Bytes, notice uint32) error
	// Receive adds a buffer to the queue of a pair, which may be that of its whole rail, or to that of Datagrams.
	Receive(id WorkID, route Route, buffer Span) error
	// Poll returns what has completed. The result is valid until the next call.
	Poll() ([]Completion, error)
	// Now reads the host's clock. Those of two hosts differ, and drift apart.
	Now() time.Duration
	// Await returns as soon as the clock has reached a time that is near.
	Await(until time.Duration)
	// Yield lets others use the processor. If the caller has long been idle, it may sleep until
	// something completes, for at most the limit.
	Yield(idle, limit time.Duration)
	// Check fails if a port has gone down.
	Check() error
	Close() error
}

const (
	// Datagrams stands in Receive for the queue that datagrams arrive in.
	Datagrams Route = -1
	// DatagramPrefix is the room for a routing header, which comes before each datagram received.
	DatagramPrefix units.Bytes = 40
)

// Route is a way out of an Endpoint.
type Route int32

// WorkID is the caller's number for a send, write or receive.
type WorkID uint32

// Span is a range of an Endpoint's memory.
type Span struct{ Offset, Size units.Bytes }

// Part is a range within s.
func (s Span) Part(offset, size units.Bytes) Span { return Span{s.Offset + offset, size} }

// Of is the bytes of s.
func (s Span) Of(memory []byte) []byte { return memory[s.Offset : s.Offset+s.Size] }

// Address locates one rail of an Endpoint.
type Address struct {
	Port Port
	// Datagrams is the number of the queue pair that takes datagrams.
	Datagrams uint32
	// Base and Key give access to the memory.
	Base uint64
	Key  uint32
}

// Completion is the outcome of a send, write or receive.
type Completion struct {
	ID WorkID
	// Notice is not zero if a peer's Write used the buffer up.
	Notice uint32
	// Size is what a receive got, or what was written.
	Size units.Bytes
	Err  error
}
