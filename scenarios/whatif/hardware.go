package whatif

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/study"
	"github.com/fabricsim/fabricsim/topology/inventory"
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
}

// priceList is in order of rate, with the entry for any rate last.
type priceList []spec.Prices

func newPriceList(entries []spec.Prices) (priceList, error) {
	list := slices.Clone(entries)
	for i := range list {
		p, key := &list[i], fmt.Sprintf("prices[%d]", i)
		p.Rate = cmp.Or(p.Rate, units.Unlimited)
		if min(p.Switch, p.Port, p.Cable, p.NIC, p.Host) < 0 || max(p.Switch, p.Port, p.Cable, p.NIC, p.Host) > 1e18 {
			return nil, settings.Errorf(key, "a price runs from 0 to 1e18")
		}
		if slices.ContainsFunc(list[:i], func(earlier spec.Prices) bool { return earlier.Rate == p.Rate }) {
			return nil, settings.Errorf(key, "an earlier entry is for the same rate")
		}
	}
	slices.SortFunc(list, func(a, b spec.Prices) int { return cmp.Compare(a.Rate, b.Rate) })
	return list, nil
}

// at gives the prices of the slowest parts that can run at a rate.
func (l priceList) at(rate units.Rate) (spec.Prices, error) {
	for _, prices := range l {
		if rate <= prices.Rate {
			return prices, nil
		}
	}
	return spec.Prices{}, settings.Errorf("prices", "no entry covers parts that run at %v; add one, or one with no rate", rate)
}

// cost prices each device by its fastest cable. A switch has the ports that it is known to have, or the
// radix, or as many as it uses.
func (l priceList) cost(inv *inventory.Inventory, radix int) (total float64, err error) {
	rates := make([]units.Rate, len(inv.Devices))
	cabled := make([]int, len(inv.Devices))
	for _, cable := range inv.Cables {
		prices, err := l.at(cable.Rate)
		if err != nil {
			return 0, err
		}
		// The cable to an aggregation node lies inside its switch.
		if inv.Devices[cable.Ends[0].Device].Kind != inventory.Aggregator && inv.Devices[cable.Ends[1].Device].Kind != inventory.Aggregator {
			total += prices.Cable
		}
		for _, end := range cable.Ends {
			rates[end.Device] = max(rates[end.Device], cable.Rate)
			cabled[end.Device]++
		}
	}
	hosts := map[string]bool{}
	for i, device := range inv.Devices {
		prices, _ := l.at(rates[i]) // Its cables were covered.
		switch device.Kind {
		case inventory.Switch:
			total += prices.Switch + prices.Port*float64(max(device.Ports, radix, cabled[i]))
		case inventory.HCA:
			total += prices.NIC
			if !hosts[device.Name] {
				total, hosts[device.Name] = total+prices.Host, true
			}
		default:
		}
	}
	return total, nil
}

// stock is a fabric at one point of a sweep.
type stock struct {
	Hardware
	scenario *scenarios.Scenario
	routing  string
	isTree   bool
	sweep    scenarios.Swept
	levels   int
	rails    int
	rate     units.Rate
}

// takeStock also finds the faults of a scenario's fabric, before time is spent on running any.
func takeStock(ctx context.Context, d *scenarios.Document, options scenarios.Options, prices priceList) ([]stock, error) {
	options.Progress = nil
	options.Trial = cmp.Or(options.Trial, new(0))
	answer, err := study.Inspect(ctx, d, options, func(_ context.Context, p *study.Point, v *scenarios.Site) (stock, error) {
		counts := v.Counts()
		s := stock{
			Hardware: Hardware{Hosts: counts.Hosts, NICs: counts.NICs, Switches: counts.Switches, Links: counts.Links},
			scenario: p.Scenario, routing: v.Routing.Name, isTree: v.Tree != nil, sweep: p.Swept, levels: v.TopLevel(), rails: counts.NICs / max(counts.Hosts, 1), rate: v.FastestRate(),
		}
		if len(prices) == 0 {
			return s, nil
		}
		cost, err := prices.cost(v.Inventory(), cmp.Or(p.Fabric.FatTree, new(spec.FatTree)).Radix)
		s.Cost = &cost
		return s, err
	})
	return answer.Results, err
}
