package packet_test

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	ns = units.Nanosecond
	us = units.Microsecond
	// The rig's packets are of one kilobyte, and take one slot on a link.
	kilobyte units.Bytes = 1000
	slot                 = 80 * ns
)

func cable(latency units.Time) topology.LinkSpec {
	return topology.LinkSpec{Rate: 100 * units.Gbps, Latency: latency}
}

func oneSwitch(hosts int, latency units.Time, c packet.Config) *enginetest.Rig {
	return enginetest.OnTree([]int{hosts}, []int{1}, cable(latency)).Use(packet.Engine(c))
}

// finish runs to the end, and returns when the given transfer was delivered.
func finish(t *testing.T, r *enginetest.Rig, id network.ID) units.Time {
	t.Helper()
	if err := r.Run(); err != nil || len(r.Deliveries[id]) != 1 {
		t.Fatalf("transfer %d was delivered at %v: %v", id, r.Deliveries[id], err)
	}
	return r.Deliveries[id][0]
}

func counts(r *enginetest.Rig) *network.Packets { return r.Network.(network.PacketCounter).Packets() }

func useOf(r *enginetest.Rig, c topology.Channel) network.ChannelUse {
	uses := slices.Collect(counts(r).Channels)
	return uses[slices.IndexFunc(uses, func(u network.ChannelUse) bool { return u.Channel == c })]
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s is %v; want %v", what, got, want)
	}
}

func near[T ~int64 | ~float64](t *testing.T, what string, got, want T, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got-want)) <= tolerance*float64(want)) {
		t.Errorf("%s is %v; want %v", what, got, want)
	}
}

// A packet cuts through: it pays for its bytes once, on the slowest link. But a faster link must wait
// for three quarters of it, so a slow one after that pays for those again.
func TestOnePacketsLatency(t *testing.T) {
	for rates, bytes := range map[[2]units.Rate]units.Time{{100, 100}: slot, {400, 100}: slot, {100, 400}: slot + slot*3/4} {
		r := enginetest.OnTree([]int{2, 2}, []int{1, 1},
			topology.LinkSpec{Rate: rates[0] * units.Gbps, Latency: 10 * ns}, topology.LinkSpec{Rate: rates[1] * units.Gbps, Latency: 500 * ns})
		r.Hardware.Switch.Latency = 90 * ns
		r.Use(packet.Engine(packet.Config{})).Send(1, 0, 2, kilobyte)
		equal(t, "the latency", finish(t, r, 1), 2*10*ns+2*500*ns+3*90*ns+bytes)
	}
}

// A credit comes back a round trip and a slot after it was spent, so four of them send four packets
// in that time. The last four leave after 249 such rounds.
func TestTooFewCreditsForTheRoundTrip(t *testing.T) {
	r := oneSwitch(2, us, packet.Config{Buffer: 4 * kilobyte})
	r.Send(1, 0, 1, 1000*kilobyte)
	equal(t, "the time", finish(t, r, 1), 249*(2*us+slot)+4*slot+2*us)
	equal(t, "the sender's stall", useOf(r, r.Path(0, 1)[0]).Stalled, 249*(2*us-3*slot))
}

func TestTheDefaultBufferNeverStalls(t *testing.T) {
	for _, latency := range []units.Time{0, 1, 39 * ns, 40 * ns, 1001 * ns} {
		r := oneSwitch(2, latency, packet.Config{})
		r.Send(1, 0, 1, 1000*kilobyte)
		equal(t, "the time", finish(t, r, 1), 1000*slot+2*latency)
	}
}

// Seven senders take turns, so their last packets fill the last seven of 700 slots.
func TestIncastIsFair(t *testing.T) {
	r := oneSwitch(8, us, packet.Config{})
	for host := 1; host < 8; host++ {
		r.Send(network.ID(host), host, 0, 100*kilobyte)
	}
	for id := network.ID(1); id < 8; id++ {
		equal(t, "the time", finish(t, r, id), 2*us+slot.Times(693+int(id)))
	}
	// The buffer holds the round trip's 25 packets and two more. Four are on the wire or await credit.
	near(t, "the deepest queue", useOf(r, r.Path(1, 0)[0]).PeakQueue, 24*kilobyte, 0.1)
	latency := counts(r).Latency
	equal(t, "the longest latency", latency.Max, 2*us+700*slot)
	near(t, "the median latency", latency.P50, 2*us+697*slot, 0.01)
}

// Host 0 and three others send to host 5, so 0 gets a quarter of a link. The victim shares only the
// links between the leaves. In one lane its packets alternate with host 0's and get a quarter too;
// in another it gets the three quarters that are left.
func TestAVictimIsRelievedByASecondLane(t *testing.T) {
	for lane, share := range []float64{0.25, 0.75} {
		r := enginetest.OnTree([]int{5, 2}, []int{1, 1}, cable(100*ns))
		r.Lanes, r.LaneOf[1] = 2, uint8(lane)
		r.Use(packet.Engine(packet.Config{})).Send(1, 1, 9, 3000*kilobyte)
		for i, host := range []int{0, 6, 7, 8} {
			r.Send(network.ID(2+i), host, 5, 4000*kilobyte)
		}
		near(t, "the victim's share", float64(3000*slot)/float64(finish(t, r, 1)), share, 0.01)
	}
}

// Karol, Hluchyj and Morgan (1987): FIFO inputs that are never empty, with uniform destinations,
// reach 2 - sqrt(2) of the outputs' rate as the switch grows.
func TestAFIFOSwitchSaturates(t *testing.T) {
	const hosts, slots = 128, 1000
	r, random := oneSwitch(hosts, 0, packet.Config{}), rand.New(rand.NewPCG(1, 1))
	for i := range hosts * slots * 2 / 3 {
		r.Send(network.ID(i+1), i%hosts, (i+1+random.IntN(hosts-1))%hosts, kilobyte)
	}
	r.At(slots*slot, func() {
		near(t, "the throughput", float64(len(r.Deliveries))/(hosts*slots), 2-math.Sqrt2, 0.01)
	})
	finish(t, r, 1)
}

// The next packet leaves when the head of the one before has gone there and back, or its tail has left.
func TestHeldLinksCostARoundTripPerPacket(t *testing.T) {
	for latency, period := range map[units.Time]units.Time{10 * ns: slot, 100 * ns: 400 * ns} {
		r := oneSwitch(2, latency, packet.Config{HoldLinks: true})
		r.Send(1, 0, 1, 100*kilobyte)
		equal(t, "the time", finish(t, r, 1), 99*period+2*latency+slot)
	}
}

var leastLoaded = network.Spreading{Multipath: network.LeastLoaded}

func TestAdaptiveRoutingSpreadsWhatCollides(t *testing.T) {
	// Hosts 4 and 8 lie in one column, so static routes to them share an uplink.
	for adaptive, want := range map[bool]units.Time{false: 2000 * slot, true: 1000 * slot} {
		r := enginetest.OnTree([]int{4, 3}, []int{1, 4}, cable(0)).Use(packet.Engine(packet.Config{Spreading: map[bool]network.Spreading{true: leastLoaded}[adaptive]}))
		r.Send(1, 0, 4, 1000*kilobyte)
		r.Send(2, 1, 8, 1000*kilobyte)
		near(t, "the time", finish(t, r, 2), want, 0.01)
	}
}

func TestAdaptiveRoutingAvoidsALinkThatFails(t *testing.T) {
	r := enginetest.OnTree([]int{4, 2}, []int{1, 4}, cable(us)).Use(packet.Engine(packet.Config{Spreading: leastLoaded}))
	// It is not on the static route, and leads down to the receiver's leaf, so the sender's must know of it.
	doomed := r.Path(0, 5)[2]
	var carried units.Bytes
	r.Send(1, 0, 4, 1000*kilobyte)
	r.At(40*us, func() {
		crossing := r.Crossing(func(c topology.Channel) bool { return c == doomed })
		equal(t, "finding the transfer", slices.Equal(crossing, []network.ID{1}), true)
		left := r.Stop(1)
		r.Health.FailLink(doomed.Link())
		r.LinkChanged(doomed.Link())
		carried = r.Carried(doomed)
		r.Start(1, 40*us, r.Over(r.Path(0, 4), 4, left))
	})
	near(t, "the time", finish(t, r, 1), 88*us, 0.01) // It pays for its path twice.
	equal(t, "what the dead link carried", r.Carried(doomed), carried)
}

func TestAPacketThatFailuresStrandIsSentAgain(t *testing.T) {
	r := enginetest.OnTree([]int{2, 2}, []int{1, 2}, cable(us)).Use(packet.Engine(packet.Config{Spreading: leastLoaded, Retries: 1}))
	r.Send(1, 0, 2, 2*kilobyte)
	r.At(1500*ns, func() { // Each spine has a packet coming.
		for _, c := range r.Path(0, 3)[1:3] {
			r.Health.FailLink(c.Link())
			r.LinkChanged(c.Link())
		}
	})
	finish(t, r, 1)
	equal(t, "the sends", counts(r).Sent, 3)
}

// ring is four switches with a host each, and a fifth with two hosts that has nothing to do with them.
// Channels 2i lead up from host i, and 12+2i from switch i to the next.
func ring() *topology.Fabric {
	w := topology.Wiring{
		FirstNIC: []topology.NodeID{0, 1, 2, 3, 4, 5, 6}, Levels: []uint8{1, 1, 1, 1, 1}, Specs: []topology.LinkSpec{cable(100 * ns)},
		NodeName: func(n topology.NodeID) string { return "012345ABCDE"[n:][:1] },
	}
	for _, ends := range [][2]topology.NodeID{{0, 6}, {1, 7}, {2, 8}, {3, 9}, {4, 10}, {5, 10}, {6, 7}, {7, 8}, {8, 9}, {9, 6}} {
		w.Links = append(w.Links, topology.Link{Lower: ends[0], Upper: ends[1]})
	}
	return topology.New(w)
}

func TestACreditLoopIsReportedWithItsLinks(t *testing.T) {
	for _, busyElsewhere := range []bool{false, true} {
		r := enginetest.New(ring()).Use(packet.Engine(packet.Config{}))
		for i := range topology.Channel(4) {
			threeRound := []topology.Channel{2 * i, 12 + 2*i, 12 + 2*((i+1)%4), 12 + 2*((i+2)%4), 2*((i+3)%4) + 1}
			r.Start(network.ID(i+1), 0, r.Over(threeRound, 5, 1000*kilobyte))
		}
		if busyElsewhere {
			r.Start(5, 0, r.Over([]topology.Channel{8, 11}, 2, units.GiB))
		}
		deadlock, found := errors.AsType[*packet.DeadlockError](r.Run())
		if !found || deadlock.Held || !slices.Equal(slices.Sorted(slices.Values(deadlock.Cycle)), []string{"A -> B", "B -> C", "C -> D", "D -> A"}) {
			t.Errorf("got %v; want the ring's four links", deadlock)
		}
		equal(t, "the transfers delivered first", len(r.Deliveries), 0)
	}
}

func TestAMisorderedTreeIsRefused(t *testing.T) {
	r := oneSwitch(3, 0, packet.Config{})
	r.Start(1, 0, r.Over(append(r.Path(0, 2)[1:], r.Path(0, 1)...), 2, kilobyte))
	if r.Run() == nil {
		t.Error("a switch sent what it had not received")
	}
}
