package packet

import (
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func TestTheAgendaYieldsEachEventOnceAtItsTime(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var a agenda
		due, scheduled := map[int32]units.Time{}, int32(0)
		bursts := rapid.SliceOfN(rapid.IntRange(0, 200), 60, 60).Draw(t, "bursts")
		schedule := func() {
			if len(bursts) == 0 {
				return
			}
			delay := units.Time(rapid.IntRange(0, 90).Draw(t, "delay"))
			for range bursts[0] {
				a.after(delay, action(delay%2), scheduled, int32(delay%2))
				due[scheduled], scheduled = a.now+delay, scheduled+1
			}
			bursts = bursts[1:]
		}
		for range 30 {
			schedule()
		}
		for len(a.heap) > 0 {
			before := a.now
			what, events := a.pop()
			schedule() // As handlers do, while the batch is being read.
			for _, event := range events {
				if at, pending := due[event.subject]; !pending || at != a.now || at < before || what != action(event.detail) {
					t.Fatalf("event %d came at %v, after %v; it was due at %v", event.subject, a.now, before, at)
				}
				delete(due, event.subject)
			}
		}
		if len(due) > 0 {
			t.Fatalf("%d events never came", len(due))
		}
	})
}

func drawRig(t *rapid.T) (*enginetest.Rig, *engine) {
	spec := rapid.Custom(func(t *rapid.T) topology.LinkSpec {
		return topology.LinkSpec{
			Rate:    rapid.SampledFrom([]units.Rate{25, 100, 400}).Draw(t, "rate") * units.Gbps,
			Latency: rapid.SampledFrom([]units.Time{0, 7, 300}).Draw(t, "latency") * units.Nanosecond,
		}
	})
	small := rapid.IntRange(1, 3)
	r := enginetest.OnTree([]int{3, small.Draw(t, "leaves"), 2}, []int{1, small.Draw(t, "up"), 2}, rapid.SliceOfN(spec, 3, 3).Draw(t, "links")...)
	r.Lanes, r.Hardware.Switch.Latency = small.Draw(t, "lanes"), rapid.SampledFrom([]units.Time{0, 50_000}).Draw(t, "switch")
	if rapid.Bool().Draw(t, "buses") {
		r.PCI = network.PCI{PerNIC: 1, Outward: []int{0}, Inward: []int{0}}
		r.HostRates = slices.Repeat([]units.Rate{80 * units.Gbps}, r.Fabric.NICs())
	}
	c := Config{
		Buffer: rapid.SampledFrom([]units.Bytes{0, 1000, 2500}).Draw(t, "buffer"), HoldLinks: rapid.Bool().Draw(t, "hold"),
		Spreading: network.Spreading{Multipath: network.Multipath(rapid.IntRange(0, 3).Draw(t, "multipath"))}, VirtualOutputQueues: rapid.Bool().Draw(t, "queues"),
		Recovery: rapid.SampledFrom(Recovery("").Choices()).Draw(t, "recovery"), Retries: 1000,
	}
	if rapid.Bool().Draw(t, "lossy") {
		c.LossOn, c.Random = func(topology.LinkID) float64 { return 0.03 }, func() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
	}
	return r, r.Use(Engine(c)).Network.(*engine)
}

// drawChannels makes a path or, once, a multicast or a reduction. Two trees might deadlock.
func drawChannels(t *rapid.T, r *enginetest.Rig, tree bool) (channels []topology.Channel) {
	hosts := rapid.SliceOfNDistinct(rapid.IntRange(0, r.Fabric.Hosts()-1), 2, 5, rapid.ID).Draw(t, "hosts")
	if !tree {
		return r.Path(hosts[0], hosts[1])
	}
	for _, source := range hosts[1:] { // Routes to one host form a tree.
		for _, c := range slices.Backward(r.Path(source, hosts[0])) {
			if !slices.Contains(channels, c.Reverse()) {
				channels = append(channels, c.Reverse())
			}
		}
	}
	if rapid.Bool().Draw(t, "reduces") {
		slices.Reverse(channels)
		for i := range channels {
			channels[i] = channels[i].Reverse()
		}
	}
	return channels
}

// audit checks that nothing looks deadlocked, that every byte of every buffer is credit, in use or on
// its way, and that no link has carried more than it could.
func (e *engine) audit(t *rapid.T) {
	if err := e.findDeadlock(); err != nil {
		t.Fatal(err)
	}
	accounted := make([]int32, len(e.lanes))
	add := func(p *packet) { accounted[p.on] += p.size }
	e.eachPending(func(what action, event operands) {
		switch id := packetID(event.subject); what {
		case credited:
			accounted[event.subject] += event.detail
		case arrived:
			add(&e.packets.Items[id])
		case drained:
			for id := range e.each(*e.intake(&e.packets.Items[id])) {
				add(&e.packets.Items[id])
			}
		default:
		}
	})
	for i, l := range e.lanes {
		c := e.channelOf(laneID(i))
		if sum := l.credits + l.buffered + accounted[i]; l.credits < 0 || l.buffered < 0 || sum != e.bufferSize(c) {
			t.Fatalf("%s accounts for %v of its %v, with %v of credit", e.Fabric.ChannelName(c), sum, e.bufferSize(c), l.credits)
		}
		if e.Capacity(c).TimeFor(max(0, e.Carried(c)-e.full)) > e.Kernel.Now() {
			t.Fatalf("%s carried %v in %v", e.Fabric.ChannelName(c), e.Carried(c), e.Kernel.Now())
		}
	}
}

func TestBytesAndCreditsAreConservedAndNoLinkExceedsItsRate(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r, e := drawRig(t)
		moment := rapid.Map(rapid.Int64Range(0, 20_000), func(n int64) units.Time { return units.Time(n) * units.Nanosecond })
		load, stops := map[topology.Channel]units.Bytes{}, map[network.ID]bool{}
		count := network.ID(rapid.IntRange(1, 20).Draw(t, "transfers"))
		for id := network.ID(1); id <= count; id++ {
			channels, size := drawChannels(t, r, id == 1 && (!e.HoldLinks || count < 3)), units.Bytes(rapid.IntRange(0, 40_000).Draw(t, "size"))
			r.LaneOf[id] = uint8(rapid.IntRange(0, r.Lanes-1).Draw(t, "lane"))
			r.Start(id, moment.Draw(t, "start")/4, r.Over(channels, 2, size))
			for _, c := range channels {
				load[c] += size
			}
			stop := rapid.IntRange(0, 9).Draw(t, "fate") == 0
			r.At(moment.Draw(t, "look"), func() {
				e.audit(t)
				if stop && r.Deliveries[id] == nil {
					r.Stop(id)
					stops[id] = true
				}
			})
		}
		if err := r.Run(); err != nil {
			t.Fatal(err)
		}
		for id := network.ID(1); id <= count; id++ {
			if len(r.Deliveries[id]) != 1 != stops[id] {
				t.Fatalf("transfer %d was delivered at %v; stopped: %v", id, r.Deliveries[id], stops[id])
			}
		}
		e.checkAtRest(t)
		for c, want := range load {
			atNIC := e.port(c).toNIC || e.port(c.Reverse()).toNIC
			if got := e.Carried(c); len(stops) == 0 && (atNIC || !e.spreads()) && (got < want || got > want && e.LossOn == nil) {
				t.Fatalf("%s carried %v; want %v", e.Fabric.ChannelName(c), got, want)
			}
		}
	})
}

func (e *engine) checkAtRest(t *rapid.T) {
	for i, l := range e.lanes {
		if l.credits != e.bufferSize(e.channelOf(laneID(i))) || l.backlog != 0 || l.held || l.state != idle {
			t.Fatalf("lane %d ends as %+v", i, l)
		}
	}
	if e.inFlight != 0 || slices.ContainsFunc(e.streams.Items, func(s stream) bool { return s.users != 0 }) {
		t.Fatalf("%d packets are left, or a stream is", e.inFlight)
	}
}

func TestMemoryFollowsPacketsInFlight(t *testing.T) {
	r := enginetest.OnTree([]int{4}, []int{1}, topology.LinkSpec{Rate: 100 * units.Gbps, Latency: units.Microsecond}).Use(Engine(Config{}))
	r.Send(1, 1, 0, 100*units.MiB)
	r.Send(2, 2, 0, 100*units.MiB)
	// Three links hold 27 packets each, of over 200,000.
	if err, slots := r.Run(), len(r.Network.(*engine).packets.Items); err != nil || slots > 128 {
		t.Errorf("the run took %d slots for packets: %v", slots, err)
	}
}
