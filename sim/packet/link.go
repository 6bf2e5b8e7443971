package packet

import (
	"math"
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxBuffer is the largest buffer of a lane.
const MaxBuffer units.Bytes = math.MaxInt32

// wire is what all channels of one kind have in common.
type wire struct {
	// pace is in picoseconds per byte, and bestPace the same while the link is not slowed.
	pace, bestPace float64
	latency        units.Time
	// head is how long a packet's head takes until it can go on: the latency, and that of any switch behind.
	head units.Time
	// fullTime is the time for a packet of the size full, which most have.
	fullTime units.Time
	full     int32
	// These are the lines in which the events of such packets stand.
	sends, arrivals, credits, lateCredits *line
}

func (w *wire) timeFor(size int32) units.Time {
	if size == w.full {
		return w.fullTime
	}
	return units.Picoseconds(float64(size) * w.pace)
}

// laneID is a channel, followed by the number of one of its virtual lanes.
type laneID int32

const noLane laneID = -1

// lane is a virtual lane of a channel: the packets that wait for it, and the buffer at its far end.
// It fills one cache line, since the engine's time goes mostly on cache misses.
type lane struct {
	// waiting is served in order. Each input has in it one packet, or as many as its buffer holds, so inputs take turns.
	waiting queue
	// behind holds the packets in the buffer that have yet to ask for an output.
	behind queue
	// backlog counts the packets in waiting.
	backlog int32
	// These are in bytes.
	credits, buffered, peak, headSize int32
	// headCopies counts the ports that have yet to take the packet at the head.
	headCopies int32
	carried    units.Bytes
	wire       int32
	held       bool
	toNIC      bool

	// The rest is the channel's sending port, which only its first lane keeps.
	state portState
	turn  uint8
	// stalled is the time spent stalled, less the start of the present stall if there is one.
	stalled units.Time
}

type portState uint8

const (
	idle portState = iota
	sending
	stalled // packets wait, but none may go
)

func (e *engine) laneOf(c topology.Channel, number uint8) laneID {
	return laneID(c)<<(e.laneBits&7) | laneID(number)
}

func (e *engine) channelOf(l laneID) topology.Channel { return topology.Channel(l >> (e.laneBits & 7)) }

func (e *engine) lanesOf(c topology.Channel) []lane { return e.lanes[e.laneOf(c, 0):e.laneOf(c+1, 0)] }

func (e *engine) port(c topology.Channel) *lane { return &e.lanes[e.laneOf(c, 0)] }

func (e *engine) wireOf(l *lane) *wire { return &e.wires[l.wire] }

// busOf is a channel's place among the buses inside hosts. It is negative for a link.
func (e *engine) busOf(c topology.Channel) int { return int(c) - e.Fabric.Channels() }

func (e *engine) layOutLinks() {
	e.laneBits = uint8(bits.Len(uint(max(e.Lanes, 1)*(1+e.escapes) - 1)))
	e.lanes = pool.Reach(e.lanes, e.Fabric.Channels()<<e.laneBits-1)
	for c := range topology.Channel(e.Fabric.Channels()) {
		lanes := e.lanesOf(c)
		for i := range lanes {
			lanes[i] = lane{credits: e.bufferSize(c), toNIC: !e.Fabric.IsSwitch(e.Fabric.Target(c))}
		}
		e.findWire(c)
	}
}

func (e *engine) findWire(c topology.Channel) {
	latency := e.Fabric.Spec(c.Link()).Latency
	lanes := e.lanesOf(c)
	w := wire{pace: e.Capacity(c).PicosecondsPerByte(), latency: latency, head: latency, fullTime: e.Capacity(c).TimeFor(e.full), full: int32(e.full)}
	w.bestPace = e.Fabric.Spec(c.Link()).Rate.PicosecondsPerByte()
	if !lanes[0].toNIC {
		w.head = latency.Plus(e.Hardware.Switch.Latency)
	}
	w.sends = &e.lines[lineFor(sent, w.fullTime)]
	w.arrivals = &e.lines[lineFor(arrived, w.head)]
	w.credits = &e.lines[lineFor(credited, latency)]
	w.lateCredits = &e.lines[lineFor(credited, w.fullTime.Plus(latency))]
	kind := slices.Index(e.wires, w)
	if kind < 0 {
		kind = len(e.wires)
		e.wires = append(e.wires, w)
	}
	e.mixedRates = e.mixedRates || w.pace != e.wires[0].pace
	for i := range lanes {
		lanes[i].wire = int32(kind)
	}
}

func (e *engine) bufferSize(c topology.Channel) int32 {
	size := max(e.Buffer, e.full)
	if e.Buffer == 0 {
		spec := e.Fabric.Spec(c.Link())
		roundTrip := spec.Latency.Times(2).Plus(e.Hardware.Switch.Latency)
		size = units.Bytes(min(float64(roundTrip)/spec.Rate.PicosecondsPerByte(), float64(MaxBuffer))) + e.sparePackets()*e.full
	}
	return int32(min(size, MaxBuffer))
}

// sparePackets is what a buffer holds beyond a round trip. Packets can only pass each other if it has room for many.
func (e *engine) sparePackets() units.Bytes {
	if e.VirtualOutputQueues {
		return 32
	}
	return 2
}

func (e *engine) LinkChanged(l topology.LinkID) {
	e.findWire(l.Up())
	e.findWire(l.Down())
	e.ways = nil
}
