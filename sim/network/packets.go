package network

import (
	"iter"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// PacketCounter is a Network that moves packets.
type PacketCounter interface {
	// Packets is called when the run is over.
	Packets() *Packets
}

// Packets is what the packets of a run met with. All but Latency include the background jobs.
type Packets struct {
	// Sent counts the packets that left a NIC or a reducing switch, repeats included.
	Sent int64
	// Hops counts the times that a packet crossed a link.
	Hops, Lost int64
	// Latency is the time from a transfer's start at its NIC until its last byte arrives.
	Latency Percentiles
	// Channels yields, in order, the link directions that carried anything.
	Channels iter.Seq[ChannelUse]
}

// Percentiles sums up times, to within 1%.
type Percentiles struct{ P50, P90, P99, Max units.Time }

// ChannelUse is the use of one link direction.
type ChannelUse struct {
	Channel topology.Channel
	Carried units.Bytes
	// Busy is the time that Carried takes at the link's rate.
	Busy units.Time
	// Stalled is the time for which it sent nothing though packets waited, for lack of credit or
	// because it was held.
	Stalled units.Time
	// PeakQueue is the most bytes that one lane's buffer held, in the switch at its far end.
	PeakQueue units.Bytes
}
