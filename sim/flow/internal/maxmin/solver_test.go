package maxmin

import (
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

type plainFlow struct {
	limit float64
	uses  []int
}

// naiveRates is progressive filling as the textbook has it.
func naiveRates(capacities []float64, flows map[FlowID]plainFlow) map[FlowID]float64 {
	rates := map[FlowID]float64{}
	left := slices.Clone(capacities)
	for len(rates) < len(flows) {
		sharers := make([]float64, len(left))
		for id, f := range flows {
			if _, frozen := rates[id]; !frozen {
				for _, r := range f.uses {
					sharers[r]++
				}
			}
		}
		slowest, least := FlowID(0), math.Inf(1)
		for id, f := range flows {
			share := f.limit
			for _, r := range f.uses {
				share = min(share, left[r]/sharers[r])
			}
			if _, frozen := rates[id]; !frozen && share < least {
				slowest, least = id, share
			}
		}
		rates[slowest] = least
		for _, r := range flows[slowest].uses {
			left[r] -= least
		}
	}
	return rates
}

// churn drives a Solver through random arrivals and departures.
type churn struct {
	random     *rand.Rand
	solver     Solver
	capacities []float64
	resources  []ResourceID
	flows      map[FlowID]plainFlow
}

// Few distinct values make ties, the hard case, common.
func (c *churn) rate() float64 {
	return []float64{1, 1, 1, 2, 3, 0.1 + c.random.Float64()}[c.random.IntN(6)]
}

func (c *churn) toggle(id FlowID) {
	if f, present := c.flows[id]; present {
		c.solver.RemoveFlow(id)
		delete(c.flows, id)
		for _, r := range f.uses {
			if len(c.solver.Users(c.resources[r])) == 0 {
				c.resources[r] = 0
			}
		}
		return
	}
	f := plainFlow{limit: c.rate(), uses: c.random.Perm(len(c.capacities))[:c.random.IntN(min(5, len(c.capacities)+1))]}
	c.flows[id] = f
	c.solver.AddFlow(id, f.limit)
	for _, r := range f.uses {
		if c.resources[r] == 0 {
			c.resources[r] = c.solver.AddResource(c.capacities[r])
		}
		c.solver.Use(id, c.resources[r], 1)
	}
}

func TestRatesEqualThoseOfNaiveFilling(t *testing.T) {
	for seed := range uint64(600) {
		c := &churn{random: rand.New(rand.NewPCG(seed, 0)), flows: map[FlowID]plainFlow{}}
		for range 1 + c.random.IntN(20) {
			c.capacities, c.resources = append(c.capacities, c.rate()), append(c.resources, 0)
		}
		ids, reported := 1+c.random.IntN(50), map[FlowID]float64{}
		for round := range 40 {
			for range 1 + c.random.IntN(4) {
				c.toggle(FlowID(c.random.IntN(ids)))
			}
			for _, id := range c.solver.Solve() {
				reported[id] = c.solver.Rate(id)
			}
			want := naiveRates(c.capacities, c.flows)
			for _, id := range slices.Sorted(maps.Keys(want)) {
				if math.Abs(reported[id]/want[id]-1) > 1e-7 {
					t.Fatalf("seed %d, round %d: flow %d has rate %v; want %v", seed, round, id, reported[id], want[id])
				}
			}
		}
	}
}

func TestAChangeTouchesOnlyTheRatesThatChange(t *testing.T) {
	// In a chain where flow i uses resources i and i+1, all have half a resource. Without the
	// first flow, the second is still held by its other resource.
	var s Solver
	previous := s.AddResource(1)
	for id := range FlowID(1000) {
		next := s.AddResource(1)
		s.AddFlow(id, 1)
		s.Use(id, previous, 1)
		s.Use(id, next, 1)
		previous = next
	}
	s.Solve()
	s.RemoveFlow(0)
	if changed := s.Solve(); len(changed) > 1 || s.Rate(1) != 0.5 {
		t.Errorf("%d flows were reconsidered, and the second has rate %v", len(changed), s.Rate(1))
	}
}
