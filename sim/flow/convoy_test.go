package flow_test

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/internal/enginetest"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

var link = topology.LinkSpec{Rate: 100 * units.Gbps, Latency: units.Microsecond}

// plainFlow is in bytes and picoseconds.
type plainFlow struct {
	path                     []topology.Channel
	start, stop, left, limit float64
	rate, end                float64
}

// fill is progressive filling as the textbook has it.
func fill(flows []*plainFlow, capacity func(topology.Channel) float64) {
	taken := map[topology.Channel]float64{}
	for len(flows) > 0 {
		sharers := map[topology.Channel]float64{}
		for _, f := range flows {
			for _, c := range f.path {
				sharers[c]++
			}
		}
		slowest := 0
		for i, f := range flows {
			f.rate = f.limit
			for _, c := range f.path {
				f.rate = min(f.rate, (capacity(c)-taken[c])/sharers[c])
			}
			if f.rate < flows[slowest].rate {
				slowest = i
			}
		}
		for _, c := range flows[slowest].path {
			taken[c] += flows[slowest].rate
		}
		flows = slices.Delete(flows, slowest, slowest+1)
	}
}

// simulatePlainly solves afresh at each start, stop and end, and at the time when the capacities change.
func simulatePlainly(flows []*plainFlow, change float64, capacity func(c topology.Channel, now float64) float64) {
	for now := 0.0; !math.IsInf(now, 1); {
		next := math.Inf(1)
		heed := func(at float64) {
			if at > now {
				next = min(next, at)
			}
		}
		heed(change)
		var moving []*plainFlow
		for _, f := range flows {
			heed(f.start)
			heed(f.stop)
			if f.start <= now && now < f.stop && f.end == 0 {
				moving = append(moving, f)
			}
		}
		fill(slices.Clone(moving), func(c topology.Channel) float64 { return capacity(c, now) })
		for _, f := range moving {
			heed(now + f.left/f.rate)
		}
		for _, f := range moving {
			f.left -= f.rate * (next - now)
			if f.left < 1e-6 {
				f.end = next
			}
		}
		now = next
	}
}

// Few paths, sizes and starts make for long convoys, ties, and flows that start as others end.
func TestConvoysEndWhenPlainSharingSays(t *testing.T) {
	const slowedAt = 30 * units.Microsecond
	for seed := range uint64(150) {
		random := rand.New(rand.NewPCG(seed, 0))
		r := enginetest.OnTree([]int{2, 2}, []int{1, 1}, link).Use(flow.New)
		full := 1 / r.Capacity(0).PicosecondsPerByte()
		stoppedWith := map[network.ID]units.Bytes{}
		flows := make([]*plainFlow, 40)
		for i := range flows {
			id, from := network.ID(i+1), random.IntN(3)
			transfer := network.Transfer{Channels: r.Path(from, 3-random.IntN(3-from)), Size: units.Bytes(12_500 * (1 + random.IntN(3)))}
			transfer.Rate = r.Capacity(0) / units.Rate(1+7*(random.IntN(5)/4))
			start, stop := units.Microsecond.Times(random.IntN(50)), units.Second
			if random.IntN(5) == 0 {
				stop = start + 1_234_567*units.Time(1+random.IntN(9))
			}
			flows[i] = &plainFlow{
				path: transfer.Channels, start: float64(start), stop: float64(stop),
				left: float64(transfer.Size), limit: 1 / transfer.Rate.PicosecondsPerByte(),
			}
			r.Start(id, start, &transfer)
			r.At(stop, func() {
				if r.Deliveries[id] == nil {
					stoppedWith[id] = r.Stop(id)
				}
			})
		}
		slowed := flows[0].path[0].Link()
		r.At(slowedAt, func() {
			r.Slowed[slowed] = r.Capacity(0) / 2
			r.LinkChanged(slowed)
		})
		if err := r.Run(); err != nil {
			t.Fatal(err)
		}
		simulatePlainly(flows, float64(slowedAt), func(c topology.Channel, now float64) float64 {
			if c.Link() == slowed && now >= float64(slowedAt) {
				return full / 2
			}
			return full
		})
		for i, f := range flows {
			ends, left := r.Deliveries[network.ID(i+1)], stoppedWith[network.ID(i+1)]
			if f.end == 0 && (len(ends) > 0 || math.Abs(float64(left)-f.left) > 1) {
				t.Fatalf("seed %d: flow %d ends at %v, or stops with %d bytes; want it stopped with %.0f", seed, i, ends, left, f.left)
			}
			if f.end > 0 && (len(ends) != 1 || math.Abs(float64(ends[0])/f.end-1) > 1e-5) {
				t.Fatalf("seed %d: flow %d ends at %d ps; want %.0f", seed, i, ends, f.end)
			}
		}
	}
}

func TestAPileOfFlowsOnOnePathCostsNoMoreThanItsEvents(t *testing.T) {
	const count = 5000
	r := enginetest.OnTree([]int{2}, []int{1}, link).Use(flow.Engine(flow.Config{Exact: true}))
	for id := network.ID(1); id <= count; id++ {
		r.At(units.Time(id)*10*units.Nanosecond, func() { r.Send(id, 0, 1, 1000) })
	}
	if err := r.Run(); err != nil {
		t.Fatal(err)
	}
	if effort := r.Network.(network.Toiler).Effort(); len(r.Deliveries) != count || effort > 2*count {
		t.Errorf("%d flows ended, for an effort of %d", len(r.Deliveries), effort)
	}
}
