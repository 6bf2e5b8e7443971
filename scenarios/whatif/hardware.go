package whatif

import (
	"cmp"
	"context"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Hardware is what a fabric is made of, failed parts included.
type Hardware struct {
	Hosts    int `json:"hosts"`
	NICs     int `json:"nics"`
	Switches int `json:"switches"`
	Links    int `json:"links"`
	// Cost is nil unless the scenario has prices.
	Cost *float64 `json:"cost,omitempty"`
	// Watts is nil unless they give the parts' power.
	Watts *float64 `json:"watts,omitempty"`
}

// stock is a fabric at one point of a sweep.
type stock struct {
	Hardware
	scenario *scenarios.Scenario
	routing  sites.Routing
	isTree   bool
	sweep    scenarios.Swept
	trials   int
	levels   int
	rails    int
	rate     units.Rate
	// pinsPaths is set if routes can collide by chance.
	pinsPaths, placesAtRandom bool
	items                     func() ([]Item, error)
}

// takeStock also finds the faults of a scenario's fabric, before time is spent on running any.
func takeStock(ctx context.Context, d *scenarios.Document, options scenarios.Options, prices priceList) ([]stock, error) {
	options.Progress = nil
	options.Trial = cmp.Or(options.Trial, new(0))
	answer, err := study.Inspect(ctx, d, options, func(_ context.Context, p *study.Point, v *scenarios.Site) (stock, error) {
		counts := v.Counts()
		s := stock{
			Hardware: Hardware{Hosts: counts.Hosts, NICs: counts.NICs, Switches: counts.Switches, Links: counts.Links},
			scenario: p.Scenario, trials: p.Trials, routing: v.Routing, isTree: v.Tree != nil, sweep: p.Swept, levels: v.TopLevel(), rails: counts.NICs / max(counts.Hosts, 1), rate: v.FastestRate(),
		}
		s.pinsPaths = v.TopLevel() > 1 && (v.Routing.Multipath == network.OnePath || v.Routing.Multipath == network.Hashed)
		for _, job := range p.Jobs {
			s.placesAtRandom = s.placesAtRandom || job.Placement == spec.Random
		}
		radix := cmp.Or(p.Fabric.FatTree, new(spec.FatTree)).Radix
		s.items = func() ([]Item, error) { return prices.itemise(v.Inventory(), radix) }
		if len(prices.entries) == 0 {
			return s, nil
		}
		items, err := s.items()
		s.items = func() ([]Item, error) { return items, err }
		s.total(items)
		return s, err
	})
	return answer.Results, err
}

func (h *Hardware) total(items []Item) {
	add := func(sum, part *float64) *float64 {
		if part == nil {
			return sum
		}
		return new(*cmp.Or(sum, new(0.0)) + *part)
	}
	for _, item := range items {
		h.Cost, h.Watts = add(h.Cost, item.Cost), add(h.Watts, item.Watts)
	}
}
