package edit

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// AddCables adds Count cables from each switch in the list From to each in the list To.
type AddCables struct {
	From, To string
	// Count of zero means one.
	Count int
}

func (e AddCables) apply(d *draft) error {
	count := cmp.Or(e.Count, 1)
	return d.eachPair(e.From, e.To, count, func(a, b topology.NodeID) error {
		if a == b || !d.fabric.IsSwitch(min(a, b)) {
			return fmt.Errorf("a new cable joins two switches, not %s and %s", d.fabric.NodeName(a), d.fabric.NodeName(b))
		}
		for range count {
			if err := d.connect(d.old.DeviceIndex(a), d.old.DeviceIndex(b)); err != nil {
				return err
			}
		}
		return nil
	})
}

// RemoveCables removes the last Count cables from each switch or NIC in the list From to each in the list To.
type RemoveCables struct {
	From, To string
	// Count of zero means one.
	Count int
}

func (e RemoveCables) apply(d *draft) error {
	count := cmp.Or(e.Count, 1)
	return d.eachPair(e.From, e.To, count, func(a, b topology.NodeID) error {
		links := d.fabric.LinksBetween(a, b)
		if len(links) < count {
			return fmt.Errorf("cannot remove %d of the %d cables between %s and %s", count, len(links), d.fabric.NodeName(a), d.fabric.NodeName(b))
		}
		for _, link := range links[len(links)-count:] {
			d.goneCables[d.old.CableIndex(link)] = true
		}
		return nil
	})
}

// eachPair visits every pair of ends, once it has checked that count cables for each are within the limit.
func (d *draft) eachPair(fromList, toList string, count int, visit func(a, b topology.NodeID) error) error {
	from, fromErr := d.old.Nodes(fromList)
	to, toErr := d.old.Nodes(toList)
	if err := cmp.Or(fromErr, toErr, checkCount(count)); err != nil {
		return err
	}
	switch cables := int64(len(from)) * int64(len(to)) * int64(count); {
	case cables == 0:
		return errors.New("name both ends of the cables")
	case cables > inventory.MaxCables:
		return fmt.Errorf("%d cables are over the limit of %d", cables, inventory.MaxCables)
	}
	for _, a := range from {
		for _, b := range to {
			if err := visit(a, b); err != nil {
				return err
			}
		}
	}
	return nil
}

// SetRate changes the rate of all cables from one level upwards to the next. Those of hosts are at
// level 0, and the uplinks of leaves at level 1.
type SetRate struct {
	Level int
	Rate  units.Rate
}

func (e SetRate) apply(d *draft) error {
	tiers := pattern.Tiers(d.fabric)
	if !(e.Rate > 0) {
		return errors.New("give the new rate")
	}
	if e.Level < 0 || e.Level >= len(tiers) || tiers[e.Level] == nil {
		return fmt.Errorf("no cable starts at level %d; hosts are at level 0 and the top switches at %d", e.Level, len(tiers)-1)
	}
	for _, link := range tiers[e.Level] {
		if cable := &d.Cables[d.old.CableIndex(link)]; cable.Rate != e.Rate {
			cable.Rate = e.Rate
			cable.Signal = inventory.Signal{}
		}
	}
	return nil
}
