package inventory

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Rerated reports whether another inventory has the same devices and cables as this one. If so, it
// gives this one with the other's rates, so that hosts, switches and links keep their numbers.
func (inv *Inventory) Rerated(other *Inventory) (rerated *Inventory, same bool) {
	f, g := inv.Fabric, other.Fabric
	if inv.Counts() != other.Counts() || f.Nodes() != g.Nodes() || f.Links() != g.Links() {
		return nil, false
	}
	ends := func(f *topology.Fabric, l topology.LinkID) [2]string {
		a, b := f.NodeName(f.Link(l).Lower), f.NodeName(f.Link(l).Upper)
		return [2]string{min(a, b), max(a, b)}
	}
	twins := map[[2]string][]topology.LinkID{}
	for link := range topology.LinkID(g.Links()) {
		twins[ends(g, link)] = append(twins[ends(g, link)], link)
	}
	rerated = newInventory(Parts{Devices: inv.Devices, Cables: slices.Clone(inv.Cables), Damage: inv.Damage})
	rerated.devices = inv.devices
	rerated.cables = inv.cables
	for link := range topology.LinkID(f.Links()) {
		key := ends(f, link)
		if len(twins[key]) == 0 {
			return nil, false
		}
		twin := other.Cable(twins[key][0])
		cable := &rerated.Cables[inv.CableIndex(link)]
		cable.Rate = twin.Rate
		cable.Signal = twin.Signal
		twins[key] = twins[key][1:]
	}
	rerated.Fabric = f.WithRates(func(link topology.LinkID) units.Rate { return rerated.Cable(link).Rate })
	return rerated, true
}
