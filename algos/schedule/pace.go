package schedule

import "github.com/fabricsim/fabricsim/topology/units"

// Protocol is how a GPU marks data as having arrived.
type Protocol string

// NCCL's protocols.
const (
	// LL sends a flag with every four bytes, and LL128 with every 120. Simple waits for a whole slice.
	LL     Protocol = "ll"
	LL128  Protocol = "ll128"
	Simple Protocol = "simple"
)

// Choices lists the protocols.
func (Protocol) Choices() []Protocol { return []Protocol{LL, LL128, Simple} }

// Framed is the size of a payload with its flags. Even an empty payload takes some bytes.
func (p Protocol) Framed(payload units.Bytes) units.Bytes {
	const least = 8
	payload = max(payload, least)
	switch p {
	case LL:
		return 2 * payload
	case LL128:
		return payload + (payload+14)/15
	default:
		return payload
	}
}

// PaceID is one more than an index into Schedule.Paces.
type PaceID uint16

// Pace describes a kind of connection between GPUs. Such a connection has no rendezvous. Its messages leave
// at once, one after another, and a send is complete when its message has been received.
type Pace struct {
	Protocol Protocol
	// Channels is how many thread blocks work for it, or the share of one. Zero means enough.
	Channels float64
	// Sharers is the number of connections that divide its NVLink or its NIC evenly.
	Sharers int
	// Drain is the steps in which its threads only receive, for each in which they send.
	Drain float64
	// Slot is the most that its threads, or a post to a NIC, pass on at a time. Zero means a whole message.
	Slot units.Bytes
	// Lone is set if a message is not part of a pipeline, so that its rank must post it, and first hear that its peer is ready.
	Lone bool
	// Last is set on the messages whose slots nobody waits to use again.
	Last bool
}
