package hardware

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// NCCL is what the library's connections cost. They pay none of the host's costs of MPI.
type NCCL struct {
	// Generation picks the figures by which the library chooses. A preset that has one is a GPU preset.
	Generation algos.Generation `key:"generation"`
	LL         Channel          `key:"ll"`
	LL128      Channel          `key:"ll128"`
	Simple     Channel          `key:"simple"`
	// Proxy is the delay of the threads that pass a slice between a GPU and a NIC, at both ends together.
	Proxy units.Time `key:"proxy"`
	// Post is the least time for which a slice keeps a connection through a NIC. Flush adds to it, except
	// under LL, which lands in host memory.
	Post  units.Time `key:"post"`
	Flush units.Time `key:"flush"`
	// SharpRate is the most that one NIC reduces in the network, and SharpLatency what a slice waits for that.
	SharpRate    units.Rate `key:"sharp_rate"`
	SharpLatency units.Time `key:"sharp_latency"`
}

// Channel is a thread block under one protocol.
type Channel struct {
	// Latency is what it adds to each hop, and Rate the most payload that it sends.
	Latency units.Time `key:"latency"`
	Rate    units.Rate `key:"rate"`
	// Pause is the time for which each slice keeps it from sending, as it waits for its writes to land.
	Pause units.Time `key:"pause"`
}

// Under gives the channel of a protocol.
func (n *NCCL) Under(p schedule.Protocol) *Channel {
	switch p {
	case schedule.LL:
		return &n.LL
	case schedule.LL128:
		return &n.LL128
	default:
		return &n.Simple
	}
}

// Gap is the least time for which a slice keeps a connection through a NIC.
func (n *NCCL) Gap(p schedule.Protocol) units.Time {
	if p == schedule.LL {
		return n.Post
	}
	return n.Post + n.Flush
}
