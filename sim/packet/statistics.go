package packet

import (
	"maps"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// tally counts packets.
type tally struct {
	sends, hops, lost int64
	inFlight          int
	latencies         histogram
}

// histogram has bins under 1% wide: a time's key is its exponent and seven bits of its mantissa.
type histogram map[uint32]*bin

type bin struct {
	count   int64
	longest units.Time
}

func (h histogram) add(t units.Time) {
	key := math.Float32bits(float32(t)) >> 16
	b := h[key]
	if b == nil {
		b = new(bin)
		h[key] = b
	}
	b.count++
	b.longest = max(b.longest, t)
}

// percentiles are by nearest rank, rounded up to the longest time in the same bin.
func (h histogram) percentiles() network.Percentiles {
	if len(h) == 0 {
		return network.Percentiles{}
	}
	var times, counts []float64
	for _, key := range slices.Sorted(maps.Keys(h)) {
		times = append(times, float64(h[key].longest))
		counts = append(counts, float64(h[key].count))
	}
	at := func(share float64) units.Time { return units.Time(units.Quantile(share, times, counts)) }
	return network.Percentiles{P50: at(0.5), P90: at(0.9), P99: at(0.99), Max: at(1)}
}

func (e *engine) Carried(c topology.Channel) (carried units.Bytes) {
	switch bus := e.busOf(c); {
	case bus < 0:
		return e.use(c).Carried
	case bus < len(e.buses):
		return e.buses[bus].carried
	case e.inHosts != nil:
		return e.inHosts.Carried(c)
	}
	return 0
}

func (e *engine) Packets() *network.Packets {
	return &network.Packets{Sent: e.sends, Hops: e.hops, Lost: e.lost, Latency: e.latencies.percentiles(), Channels: e.usedChannels}
}

func (e *engine) usedChannels(yield func(network.ChannelUse) bool) {
	for c := range topology.Channel(e.Fabric.Channels()) {
		if use := e.use(c); use.Carried > 0 && !yield(use) {
			return
		}
	}
}

func (e *engine) use(c topology.Channel) network.ChannelUse {
	port := e.port(c)
	use := network.ChannelUse{Channel: c, Stalled: port.stalled}
	if port.state == stalled {
		use.Stalled += e.Kernel.Now()
	}
	for _, l := range e.lanesOf(c) {
		use.Carried += l.carried
		use.PeakQueue = max(use.PeakQueue, units.Bytes(l.peak))
	}
	use.Busy = units.Picoseconds(float64(use.Carried) * e.wireOf(port).bestPace)
	return use
}

func (e *engine) countOwn(p *packet, c topology.Channel) {
	if e.streams.Items[p.stream].measured {
		e.Own[c] += units.Bytes(p.size)
	}
}

// Effort implements [network.Toiler].
func (e *engine) Effort() int64 {
	if inHosts, toils := e.inHosts.(network.Toiler); toils {
		return e.hops + inHosts.Effort()
	}
	return e.hops
}
