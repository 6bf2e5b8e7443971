package flow_test

import (
	"math"
	"math/rand/v2"
	"testing"

	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// traffic has each host keep several flows going, while a link slows down and recovers, and some flows are cut short.
type traffic struct {
	*enginetest.Rig
	// sent is by host.
	sent      []units.Bytes
	delivered int
	last      units.Time
}

const hosts, flowsPerHost, rounds = 48, 12, 15

func runTraffic(t *testing.T, seed uint64, config flow.Config) *traffic {
	t.Helper()
	tr := &traffic{Rig: enginetest.OnTree([]int{8, hosts / 8}, []int{1, 2 + int(seed%7)}, link), sent: make([]units.Bytes, hosts)}
	randoms, started := map[network.ID]*rand.Rand{}, map[network.ID]int{}
	send := func(id network.ID) {
		if started[id] == rounds {
			return
		}
		started[id]++
		from := int(id) % hosts
		path := tr.Path(from, (from+1+randoms[id].IntN(hosts-1))%hosts)
		transfer := tr.Over(path, len(path), units.Bytes(50_000+randoms[id].IntN(100_000)))
		transfer.Routed = len(path)
		tr.sent[from] += transfer.Size
		tr.Start(id, tr.Kernel.Now(), transfer)
	}
	tr.Delivered = func(id network.ID) {
		tr.delivered++
		tr.last = tr.Kernel.Now()
		send(id)
	}
	tr.Use(flow.Engine(config))
	for id := network.ID(1); id <= hosts*flowsPerHost; id++ {
		randoms[id] = rand.New(rand.NewPCG(seed, uint64(id)))
		send(id)
	}
	uplink := tr.Path(0, hosts-1)[1].Link()
	tr.At(400*units.Microsecond, func() {
		tr.Slowed[uplink] = tr.Capacity(uplink.Up()) / 4
		tr.LinkChanged(uplink)
		for id := network.ID(1); id <= 20; id++ {
			tr.sent[int(id)%hosts] -= tr.Stop(id)
			tr.Delivered(id)
		}
	})
	tr.At(800*units.Microsecond, func() {
		delete(tr.Slowed, uplink)
		tr.LinkChanged(uplink)
	})
	if err := tr.Run(); err != nil {
		t.Fatal(err)
	}
	return tr
}

func (tr *traffic) effort() int64 { return tr.Network.(network.Toiler).Effort() }

func TestACrowdAgreesWithExactSharingAndKeepsToCapacities(t *testing.T) {
	for seed := range uint64(8) {
		config := flow.Config{Spreading: network.Spreading{Multipath: network.Multipath(seed % 4)}}
		crowd := runTraffic(t, seed, config)
		config.Exact = true
		exact := runTraffic(t, seed, config)
		if crowd.effort() == exact.effort() {
			t.Errorf("seed %d: no crowd formed", seed)
		}
		if miss := float64(crowd.last)/float64(exact.last) - 1; math.Abs(miss) > 0.01 || crowd.delivered != hosts*flowsPerHost*rounds {
			t.Errorf("seed %d: %d flows ended, by %v; exactly by %v", seed, crowd.delivered, crowd.last, exact.last)
		}
		for host, want := range crowd.sent {
			if got := crowd.Carried(crowd.Path(host, (host+1)%hosts)[0]); got != want {
				t.Errorf("seed %d: the link of host %d carried %d bytes; want %d", seed, host, got, want)
			}
		}
		for c := range topology.Channel(crowd.Channels()) {
			if least := crowd.Capacity(c).TimeFor(crowd.Carried(c)); least > crowd.last {
				t.Errorf("seed %d: channel %d needs %v for its bytes, and all ended by %v", seed, c, least, crowd.last)
			}
		}
	}
}
