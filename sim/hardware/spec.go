// Package hardware describes links, switches, NICs and hosts, and works out what a message costs them.
//
// In every struct the zero value is ideal: a time of zero, and a rate of zero, cost nothing. The
// `key` tags name the fields in scenario files.
package hardware

import (
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Spec is the hardware of a whole fabric.
type Spec struct {
	Link   Link   `key:"link"`
	Switch Switch `key:"switch"`
	NIC    NIC    `key:"nic"`
	Host   Host   `key:"host"`
	GPU    GPU    `key:"gpu"`
	// RailPolicy picks among a host's NICs.
	RailPolicy RailPolicy `key:"rail_policy"`
	// RailWindow is the piece in which Stripe deals a message out, and the size above which Hybrid reserves.
	RailWindow units.Bytes `key:"rail_window" range:"1..bytes"`
	// WindowOverhead is the time that a rail idles between two windows of a striped message.
	WindowOverhead units.Time `key:"window_overhead"`
}

// Link is a cable and the packets on it. A run reads rates and latencies from the fabric; those here
// are for building it.
type Link struct {
	Rate    units.Rate  `key:"rate"`
	Latency units.Time  `key:"latency"`
	MTU     units.Bytes `key:"mtu" range:"1..1GiB"`
	// Header is what each packet carries besides its payload.
	Header units.Bytes `key:"header" range:"0..4096"`
}

// WireSize is a payload with the headers of its packets. An empty message is one packet.
func (l *Link) WireSize(payload units.Bytes) units.Bytes {
	if l.Header == 0 || payload <= l.MTU || l.MTU == 0 {
		return payload + l.Header
	}
	return payload + (payload+l.MTU-1)/l.MTU*l.Header
}

// Switch is a crossbar.
type Switch struct {
	Latency units.Time `key:"latency"`
	// MulticastGroups is the size of the multicast table. Zero means no limit.
	MulticastGroups int `key:"multicast_groups" range:"0..int32"`
	// Sharp lets NCCL choose to reduce in the switches.
	Sharp bool `key:"sharp"`
	// Limits are those of in-switch reduction.
	multicast.Limits `key:",squash"`
}

// NIC is a network adapter and its bus.
type NIC struct {
	// Latency is paid in the sending NIC, and again in the receiving one.
	Latency units.Time `key:"latency"`
	// MessageRate is the most messages that the NIC starts per second. Zero means no limit.
	MessageRate float64 `key:"message_rate" range:"0..1000000000000"`
	// Concurrency is the most messages of several packets that it sends at once. Zero means no limit.
	Concurrency int `key:"concurrency" range:"0..int32"`
	// QueuePairs is how many share the traffic between two NICs, where switches hash each to a path. Zero means one.
	QueuePairs int `key:"queue_pairs" range:"1..128"`
	// PCIRate limits each direction of the bus, and PCIDuplexRate their sum.
	PCIRate       units.Rate `key:"pci_rate"`
	PCIDuplexRate units.Rate `key:"pci_duplex_rate"`
}

// Gap is the least time between the starts of two messages.
func (n *NIC) Gap() units.Time {
	if n.MessageRate == 0 {
		return 0
	}
	return units.Picoseconds(float64(units.Second) / n.MessageRate)
}

// RailPolicy is a way to pick among a host's NICs.
type RailPolicy string

// The rail policies.
const (
	// Stripe deals a message's windows to the rails as they come free. A message of one window goes as PerRank. It is the default.
	Stripe RailPolicy = "stripe"
	// PerRank gives the ranks of a host a rail each, in turn.
	PerRank RailPolicy = "per_rank"
	// Static gives each pair of hosts one rail.
	Static RailPolicy = "static"
	// RoundRobin sends a host's messages on its rails in turn.
	RoundRobin RailPolicy = "round_robin"
	// LocalDynamic takes the rail that is least busy at the sender.
	LocalDynamic RailPolicy = "local_dynamic"
	// Dynamic spends a round trip to reserve a rail that is idle at both ends, and waits for one.
	Dynamic RailPolicy = "dynamic"
	// Hybrid is LocalDynamic up to one window, and Dynamic above.
	Hybrid RailPolicy = "hybrid"
)

// Choices lists the rail policies.
func (RailPolicy) Choices() []RailPolicy {
	return []RailPolicy{Stripe, PerRank, Static, RoundRobin, LocalDynamic, Dynamic, Hybrid}
}

// Limit is rate, or Unlimited if it is zero.
func Limit(rate units.Rate) units.Rate {
	if rate == 0 {
		return units.Unlimited
	}
	return rate
}
