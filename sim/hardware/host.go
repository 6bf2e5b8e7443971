package hardware

import "github.com/fabricsim/fabricsim/topology/units"

// Host is a node with its MPI library.
type Host struct {
	// SendOverhead and RecvOverhead are processor time per message.
	SendOverhead units.Time `key:"send_overhead"`
	RecvOverhead units.Time `key:"recv_overhead"`
	// A message smaller than EagerLimit is sent at once. Any other waits for its receive.
	EagerLimit units.Bytes `key:"eager_limit"`
	// Handshakes is the number of one-way trips before such a message moves: 2 for a rendezvous.
	Handshakes int `key:"handshakes" range:"0..16"`
	Protocol   `key:",squash"`
	Memory     `key:",squash"`
	// MemoryRate limits what all of a job's ranks on a host together copy and reduce out of cache.
	MemoryRate   units.Rate   `key:"memory_rate"`
	Scratch      Scratch      `key:"scratch"`
	SharedMemory SharedMemory `key:"shared_memory"`
	// ConnectTime is what it costs to connect two ranks.
	ConnectTime units.Time  `key:"connect_time"`
	Connections Connections `key:"connections"`
	Transport   Transport   `key:"transport"`
	IPoIB       Sockets     `key:"ipoib"`
}

// Memory is how fast one rank copies and reduces.
type Memory struct {
	CopyRate   units.Rate `key:"copy_rate"`
	ReduceRate units.Rate `key:"reduce_rate"`
	// Cache bytes of the working set stay in cache, and that share of each copy or reduction goes at CacheRate.
	Cache     units.Bytes `key:"cache"`
	CacheRate units.Rate  `key:"cache_rate"`
}

// Free reports whether copies and reductions take no time.
func (m *Memory) Free() bool { return m.CopyRate == 0 && m.ReduceRate == 0 && m.CacheRate == 0 }

// CopyTime is the time to copy size bytes of a working set.
func (m *Memory) CopyTime(size, workingSet units.Bytes) units.Time {
	return m.time(size, workingSet, m.CopyRate)
}

// ReduceTime is the time to combine two vectors of size bytes, which are part of a working set.
func (m *Memory) ReduceTime(size, workingSet units.Bytes) units.Time {
	return m.time(size, workingSet, m.ReduceRate)
}

func (m *Memory) time(size, workingSet units.Bytes, rate units.Rate) units.Time {
	uncached := m.Uncached(size, workingSet)
	return Limit(m.CacheRate).TimeFor(size - uncached).Plus(Limit(rate).TimeFor(uncached))
}

// Uncached is how much of size bytes of a working set lies outside the cache.
func (m *Memory) Uncached(size, workingSet units.Bytes) units.Bytes {
	if workingSet <= m.Cache {
		return 0
	}
	return size - units.Bytes(float64(size)*float64(m.Cache)/float64(workingSet))
}

// SharedMemory carries messages between the ranks of one host.
type SharedMemory struct {
	Latency units.Time `key:"latency"`
	// Rate limits one message, and TotalRate all of a host's together.
	Rate      units.Rate `key:"rate"`
	TotalRate units.Rate `key:"total_rate"`
}

// Sockets is the cost of TCP/IP over the fabric.
type Sockets struct {
	// Overhead is processor time per message, at each end.
	Overhead units.Time `key:"overhead"`
	// Rate is what one processor can push through the kernel.
	Rate units.Rate `key:"rate"`
}

// Connections says when ranks connect.
type Connections string

// The times at which ranks connect.
const (
	// AtStart connects every pair before the clock starts. It is the default.
	AtStart Connections = "at_start"
	// OnFirstUse makes a pair's first message wait for the connection.
	OnFirstUse Connections = "on_first_use"
)

// Choices lists the times at which ranks connect.
func (Connections) Choices() []Connections { return []Connections{AtStart, OnFirstUse} }

// Transport is the protocol between hosts.
type Transport string

// The transports.
const (
	// RDMA bypasses the kernel. It is the default.
	RDMA  Transport = "rdma"
	IPoIB Transport = "ipoib"
)

// Choices lists the transports.
func (Transport) Choices() []Transport { return []Transport{RDMA, IPoIB} }
