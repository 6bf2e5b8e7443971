package hardware

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/topology/units"
)

// GPU applies to jobs whose buffers are in GPU memory. The n-th rank of a host uses its n-th GPU.
type GPU struct {
	// Count is the number of GPUs in a host. Zero means one for every rank.
	Count int `key:"count" range:"0..1024"`
	// Launch is paid by each rank at the start of a call, to start its kernel.
	Launch units.Time `key:"launch"`
	Memory `key:",squash"`
	NVLink NVLink `key:"nvlink"`
	// Direct is GPUDirect RDMA. Where it does not apply, data is staged through host memory.
	Direct  Direct  `key:"direct"`
	Staging Staging `key:"staging"`
	NCCL    NCCL    `key:"nccl"`
	// Compute times training, and traces that have no durations.
	Compute algos.Processor `key:"compute"`
}

// NVLink joins the GPUs of a host.
type NVLink struct {
	// Rate is that of one link, each way. Zero means that GPUs talk through host memory.
	Rate    units.Rate `key:"rate"`
	Latency units.Time `key:"latency"`
	// Matrix counts the links between each two GPUs. Without one, each has one link to a switch.
	Matrix [][]int `key:"matrix"`
	// Domain is the number of consecutive hosts whose GPUs share NVSwitches. Zero means one.
	Domain int `key:"domain" range:"0..1024"`
	// Multicast is set if the NVSwitch can copy and add. MulticastRate is that of a GPU's links when it does.
	Multicast        bool       `key:"multicast"`
	MulticastRate    units.Rate `key:"multicast_rate"`
	MulticastLatency units.Time `key:"multicast_latency"`
}

// Direct says when the NIC reaches GPU memory itself.
type Direct struct {
	Disabled bool `key:"disabled"`
	// SendLimit and RecvLimit are the largest messages that go directly. Zero means all.
	SendLimit units.Bytes `key:"send_limit"`
	RecvLimit units.Bytes `key:"recv_limit"`
	// ReadRate is how fast the NIC reads GPU memory.
	ReadRate units.Rate `key:"read_rate"`
}

// Staging is a pipelined copy between GPU and host memory.
type Staging struct {
	Latency units.Time `key:"latency"`
	Rate    units.Rate `key:"rate"`
	// Chunk is the piece that is copied before the network can go on. Zero means the whole message.
	Chunk units.Bytes `key:"chunk"`
}

// Delay is what staging adds to a message at one end.
func (s *Staging) Delay(size units.Bytes) units.Time {
	if s.Chunk > 0 {
		size = min(size, s.Chunk)
	}
	return s.Latency.Plus(Limit(s.Rate).TimeFor(size))
}

// IsDirect reports whether a NIC may reach a message in GPU memory itself, at the sender or else at the
// receiver. Without RDMA, every message is staged.
func (g *GPU) IsDirect(size units.Bytes, sending bool, transport Transport) bool {
	limit := g.Direct.RecvLimit
	if sending {
		limit = g.Direct.SendLimit
	}
	return !g.Direct.Disabled && transport != IPoIB && (limit == 0 || size <= limit)
}
