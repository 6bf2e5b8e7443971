package hardware

import "github.com/fabricsim/fabricsim/topology/units"

// Host is a node with its MPI library.
type Host struct {
	// SendOverhead and RecvOverhead are processor time per message.
	SendOverhead units.Time `key:"send_overhead"`
	RecvOverhead units.Time `key:"recv_overhead"`
	// A message smaller than EagerLimit is copied out and sent at once. Any other waits for its receive.
	EagerLimit units.Bytes `key:"eager_limit"`
	// Handshakes is the number of one-way trips before such a message moves: 2 for a rendezvous.
	Handshakes   int `key:"handshakes"`
	Memory       `key:",squash"`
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
	// The first Cache bytes of each copy or reduction go at CacheRate instead.
	Cache     units.Bytes `key:"cache"`
	CacheRate units.Rate  `key:"cache_rate"`
}

// Free reports whether copies and reductions take no time.
func (m *Memory) Free() bool { return m.CopyRate == 0 && m.ReduceRate == 0 && m.CacheRate == 0 }

// CopyTime is the time to copy size bytes.
func (m *Memory) CopyTime(size units.Bytes) units.Time { return m.time(size, m.CopyRate) }

// ReduceTime is the time to combine two vectors of size bytes.
func (m *Memory) ReduceTime(size units.Bytes) units.Time { return m.time(size, m.ReduceRate) }

func (m *Memory) time(size units.Bytes, rate units.Rate) units.Time {
	if size <= m.Cache {
		return Limit(m.CacheRate).TimeFor(size)
	}
	return Limit(m.CacheRate).TimeFor(m.Cache).Plus(Limit(rate).TimeFor(size - m.Cache))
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
