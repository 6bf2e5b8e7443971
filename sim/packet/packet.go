// Package packet is the packet engine. Transfers are cut into packets, which cross cut-through
// switches with an input buffer for each virtual lane. A link sends only what the buffer at its
// far end has given credit for, and serves those who wait for it in turn.
//
// A hop costs three events: the packet's head arrives, its tail leaves, and its credit returns.
// Packets are made as the link takes them, so memory follows those in flight.
package packet

import (
	"cmp"
	"math/rand/v2"

	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxLanes is the number of virtual lanes that InfiniBand has for data.
const MaxLanes = 15

// defaultMTU serves hardware that names none.
const defaultMTU = 4 * units.KiB

// The pool of packets begins with room for about the most that each sender has in the fabric's buffers.
// Past mostSenders, room that small messages never use would count for too much against a limit on memory.
const (
	packetsPerSender = 64
	mostSenders      = 1 << 16
)

// Config is what only this engine reads. The zero value is a lossless fabric with one lane. The
// `key` tags name the fields in scenario files.
type Config struct {
	// Buffer is the input buffer of each lane of each link, raised to one packet if it is less. Zero
	// means the link's round trip plus two packets, or plus 32 with virtual output queues.
	Buffer units.Bytes `key:"buffer"`
	// VirtualOutputQueues lets each unicast packet in a buffer ask for its output. Otherwise only the first can.
	VirtualOutputQueues bool `key:"virtual_output_queues"`
	// HoldLinks has a packet keep every link that it takes until its acknowledgement has returned.
	HoldLinks bool `key:"hold_links"`
	// UnplannedMulticasts lets range multicasts that share a link start together, and not take turns.
	UnplannedMulticasts bool `key:"unplanned_multicasts"`
	// CombineLatency is what a switch adds where branches meet: in a reduction, and for the
	// acknowledgements of a multicast.
	CombineLatency units.Time `key:"combine_latency"`
	// Recovery is how a unicast makes up for loss. Routing over several paths uses SelectiveRepeat by default, and always if it reorders packets.
	Recovery Recovery `key:"recovery"`
	// Retries is how often one packet may be sent again.
	Retries int `key:"retries" range:"0..1000"`
	// Timeout is how long a loss that no later packet reveals goes unnoticed. It is at least a round trip.
	Timeout units.Time `key:"timeout"`

	network.Spreading
	// LossOn gives the share of data packets that a link loses. It is nil if none loses any.
	LossOn func(topology.LinkID) float64
	// Random makes a run's stream of random numbers, which decides what is lost. LossOn needs it.
	Random func() *rand.Rand
}

type engine struct {
	network.Setting
	Config
	agenda
	// full is the size of a packet that has a whole MTU and its header.
	full units.Bytes
	// laneBits is the number of low bits of a laneID that tell the lanes of one channel apart.
	laneBits uint8
	wires    []wire
	// mixedRates is set if links differ in rate.
	mixedRates bool
	lanes      []lane
	buses      []bus
	packets    pool.Pool[packetID, packet]
	streams    pool.Pool[streamID, stream]
	// routes goes with streams, and sequences with packets if any may be lost.
	routes    []route
	sequences []sequence
	timers    pool.Pool[timerID, timer]
	// transfers holds the first stream of each transfer under way, by ID.
	transfers []streamID
	// inHosts carries data over the buses that do not belong to a NIC. It is made on first use.
	inHosts network.Network
	// escorted tells, by ID, whether a transfer of packets is still crossing such buses too.
	escorted []bool
	circuits []circuit // by stream
	// junctionAt is scratch space for building trees, by node.
	junctionAt []int32
	// ways is nil until it is needed, and again after a link has changed.
	ways *routing.Ways
	// nextWays says, by leaf and switch, whose turn it is among the ways from one to the other.
	nextWays [][]uint16
	// escapes is the number of further lanes that each job has, on which packets go on after they turn back.
	escapes int
	// dice has a stream of random numbers for each channel, so that traffic elsewhere changes no loss.
	dice []rand.PCG
	tally
	pacing
	// purgeDue is set while queues may hold packets of stopped transfers.
	purgeDue                bool
	onDeparture, onDelivery event.Kind
	// prefetched sums what was read ahead, or the compiler would drop the reading.
	prefetched int64
}

// Engine makes the packet engine with the given settings.
func Engine(c Config) network.Engine {
	return func(setting network.Setting) network.Network {
		link := setting.Hardware.Link
		e := &engine{Setting: setting, Config: c, full: cmp.Or(link.MTU, defaultMTU) + link.Header}
		e.onDelivery = e.Kernel.Handle(func(id int32) { e.deliver(streamID(id)) })
		e.onDeparture = e.Kernel.Handle(func(id int32) { e.announceDeparture(streamID(id)) })
		e.onWake = e.Kernel.Handle(func(int32) { e.wake() })
		if c.LossOn != nil {
			e.castDice(c.Random())
		}
		e.packets.Reserve(packetsPerSender * min(setting.Transfers, setting.Fabric.NICs(), mostSenders))
		e.latencies = histogram{}
		e.escapes = e.countEscapes()
		e.layOutLinks()
		e.layOutBuses()
		if setting.Needs != nil {
			*setting.Needs = network.Needs{Turns: c.turns(), Lossy: c.LossOn != nil, Spreads: e.spreads()}
		}
		return e
	}
}

func (c *Config) turns() network.Turns {
	switch {
	case c.UnplannedMulticasts:
		return network.Never
	case c.HoldLinks: // Multicasts could deadlock otherwise.
		return network.Always
	}
	return network.AsPlanned
}
