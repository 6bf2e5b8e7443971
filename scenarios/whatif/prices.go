package whatif

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology/units"
)

// priceList is what a scenario says of the parts to buy.
type priceList struct {
	// entries is in order of rate, with the entry for any rate last.
	entries []spec.Prices
	cabling []spec.Medium
}

func newPriceList(planning spec.Planning) (priceList, error) {
	entries := slices.Clone(planning.Prices)
	for i := range entries {
		p, key := &entries[i], fmt.Sprintf("prices[%d]", i)
		p.Rate = cmp.Or(p.Rate, units.Unlimited)
		p.Fibre = cmp.Or(p.Fibre, new(p.Cable))
		figures := slices.Concat(figuresOf(p.PerPart), figuresOf(p.Watts), []float64{p.Cable, *p.Fibre})
		if slices.Min(figures) < 0 || slices.Max(figures) > 1e18 {
			return priceList{}, settings.Errorf(key, "a price runs from 0 to 1e18, and so does a power")
		}
		if slices.ContainsFunc(entries[:i], func(earlier spec.Prices) bool { return earlier.Rate == p.Rate }) {
			return priceList{}, settings.Errorf(key, "an earlier entry is for the same rate")
		}
	}
	slices.SortFunc(entries, func(a, b spec.Prices) int { return cmp.Compare(a.Rate, b.Rate) })
	return priceList{entries, planning.Cabling}, nil
}

func figuresOf(p spec.PerPart) []float64 {
	return []float64{p.Switch, p.Port, p.NIC, p.Transceiver, p.Host}
}

// at gives the prices of the slowest parts that can run at a rate.
func (l priceList) at(rate units.Rate) (spec.Prices, error) {
	for _, prices := range l.entries {
		if rate <= prices.Rate {
			return prices, nil
		}
	}
	return spec.Prices{}, settings.Errorf("prices", "no entry covers parts that run at %v; add one, or one with no rate", rate)
}

func (l priceList) givesPower() bool {
	return slices.ContainsFunc(l.entries, func(p spec.Prices) bool { return p.Watts != spec.PerPart{} })
}

// price fills in an item's cost and power, as far as the list has them.
func (l priceList) price(item *Item) error {
	if len(l.entries) == 0 {
		return nil
	}
	prices, err := l.at(item.Rate)
	each := item.figure(prices.PerPart)
	if item.Part == Cable {
		each = map[spec.Medium]float64{spec.Copper: prices.Cable, spec.Optical: *cmp.Or(prices.Fibre, new(0.0))}[item.Medium]
	}
	item.Price, item.Cost = &each, new(each*float64(item.Count))
	if l.givesPower() {
		item.Watts = new(item.figure(prices.Watts) * float64(item.Count))
	}
	return err
}

func (item *Item) figure(of spec.PerPart) float64 {
	return map[Part]float64{Switch: of.Switch + of.Port*float64(item.Ports), NIC: of.NIC, Transceiver: of.Transceiver, Host: of.Host}[item.Part]
}
