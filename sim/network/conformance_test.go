package network_test

import (
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/sim/packet"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	us = units.Microsecond
	// A megabyte takes 80 us on a link.
	megabyte units.Bytes = 1e6
	// slack is two packets, by which the engines may differ.
	slack = 160 * units.Nanosecond
)

// onEveryEngine runs a test on two leaves of four hosts, joined by one spine, with 1 us links. The
// hosts share a bus of half a link's rate.
func onEveryEngine(t *testing.T, test func(*testing.T, *enginetest.Rig)) {
	for name, engine := range map[string]network.Engine{"flow": flow.New, "packet": packet.Engine(packet.Config{})} {
		t.Run(name, func(t *testing.T) {
			r := enginetest.OnTree([]int{4, 2}, []int{1, 1}, topology.LinkSpec{Rate: 100 * units.Gbps, Latency: us})
			r.HostRates = []units.Rate{50 * units.Gbps}
			test(t, r.Use(engine))
		})
	}
}

// expect runs to the end, and checks when each ID from 1 on was delivered. Zero means never.
func expect(t *testing.T, r *enginetest.Rig, times ...units.Time) {
	t.Helper()
	if err := r.Run(); err != nil {
		t.Fatal(err)
	}
	for i, want := range times {
		got := r.Deliveries[network.ID(i+1)]
		if len(got) != int(min(want, 1)) || want > 0 && max(got[0]-want, want-got[0]) > slack {
			t.Errorf("transfer %d was delivered at %v; want %v", i+1, got, want)
		}
	}
}

func TestALoneTransferTakesItsLatencyAndItsBytes(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		r.Send(1, 0, 4, megabyte)
		r.Send(2, 5, 6, 0)
		r.Start(3, 10*us, r.Over(r.Path(1, 2), 2, megabyte))
		expect(t, r, 84*us, 2*us, 92*us)
		for _, c := range r.Path(0, 4) {
			if r.Carried(c) != megabyte || r.Carried(c.Reverse()) != 0 {
				t.Errorf("%s carried %v, and %v back", r.Fabric.ChannelName(c), r.Carried(c), r.Carried(c.Reverse()))
			}
		}
	})
}

func TestALinkIsSharedUntilOneTransferEnds(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		r.Send(1, 0, 4, megabyte)
		r.Send(2, 1, 5, 2*megabyte)
		r.Send(3, 4, 0, megabyte) // The other direction is not shared.
		expect(t, r, 164*us, 244*us, 84*us)
	})
}

func TestATransferKeepsToItsRateAndLeavesTheRest(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		slow := r.Over(r.Path(0, 1), 2, megabyte)
		slow.Rate /= 4
		r.Start(1, 0, slow)
		r.Send(2, 0, 2, 3*megabyte)
		expect(t, r, 322*us, 322*us)
	})
}

func TestTransfersInsideAHostShareItsBus(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		bus := []topology.Channel{topology.Channel(r.Fabric.Channels())}
		for id := range network.ID(3) {
			r.Start(id+1, 0, &network.Transfer{Channels: bus, Size: megabyte, Rate: r.HostRates[0]})
		}
		r.Start(4, 0, &network.Transfer{Size: megabyte, Latency: us, Rate: 100 * units.Gbps})
		r.At(0, func() { r.Stop(3) })
		expect(t, r, 320*us, 320*us, 0, 81*us)
		if carried := r.Carried(bus[0]); carried != 2*megabyte {
			t.Errorf("the bus carried %v", carried)
		}
	})
}

// multicast goes from host 0 to hosts 4, 5 and 1.
func multicast(r *enginetest.Rig) []topology.Channel {
	return append(r.Path(0, 4), r.Path(0, 5)[3], r.Path(0, 1)[1])
}

// reduction goes from hosts 4, 5 and 1 to host 0.
func reduction(r *enginetest.Rig) (channels []topology.Channel) {
	for _, c := range slices.Backward(multicast(r)) {
		channels = append(channels, c.Reverse())
	}
	return channels
}

func TestATreeCarriesItsBytesOnceOnEachLink(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		r.Start(1, 0, r.Over(multicast(r), 4, megabyte))
		r.Start(2, 0, r.Over(reduction(r), 4, megabyte))
		expect(t, r, 84*us, 84*us)
		for _, c := range slices.Concat(multicast(r), reduction(r)) {
			if r.Carried(c) != megabyte {
				t.Errorf("%s carried %v", r.Fabric.ChannelName(c), r.Carried(c))
			}
		}
	})
}

func TestAStoppedTransferFreesItsLinksAndItsID(t *testing.T) {
	for name, channels := range map[string]func(*enginetest.Rig) []topology.Channel{
		"unicast": func(r *enginetest.Rig) []topology.Channel { return r.Path(0, 4) }, "multicast": multicast, "reduction": reduction,
	} {
		t.Run(name, func(t *testing.T) {
			onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
				r.Start(1, 0, r.Over(channels(r), 4, megabyte))
				r.At(44*us, func() {
					if left := r.Stop(1); left < megabyte/2-2000 || left > megabyte/2+2000 {
						t.Errorf("%v were left; want half", left)
					}
					r.Start(1, 50*us, r.Over(channels(r), 4, megabyte))
				})
				expect(t, r, 134*us)
			})
		})
	}
}

func TestCrossingListsTransfersUntilTheyEnd(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		uplink := r.Path(0, 4)[1]
		r.Send(3, 0, 4, megabyte)
		r.Send(2, 2, 3, megabyte)
		r.Start(1, 100*us, r.Over(multicast(r), 4, megabyte))
		for at, want := range map[units.Time][]network.ID{0: {1, 3}, 50 * us: {1, 3}, 150 * us: {1}, 200 * us: nil} {
			r.At(at, func() {
				if got := r.Crossing(func(c topology.Channel) bool { return c == uplink }); !slices.Equal(got, want) {
					t.Errorf("at %v got %v; want %v", at, got, want)
				}
			})
		}
		expect(t, r, 184*us, 82*us, 84*us)
	})
}

func TestASlowedLinkHasItsNewRate(t *testing.T) {
	onEveryEngine(t, func(t *testing.T, r *enginetest.Rig) {
		r.Send(1, 0, 4, megabyte)
		r.At(100*us, func() {
			link := r.Path(0, 4)[1].Link()
			r.Slowed[link] = 50 * units.Gbps
			r.LinkChanged(link)
			r.Send(2, 0, 4, megabyte)
			r.Send(3, 1, 5, megabyte)
		})
		expect(t, r, 84*us, 424*us, 424*us)
	})
}
