// Package pattern finds what is regular in a fabric's cabling, so that audits can spot departures
// from it and edits can copy it.
package pattern

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

// Usual is the commonest of some values, and the greatest of those that tie. It is zero if there are none.
func Usual[T comparable](values []T, compare func(a, b T) int) (usual T) {
	counts := map[T]int{}
	most := 0
	for _, value := range values {
		counts[value]++
		if count := counts[value]; count > most || count == most && compare(value, usual) > 0 {
			usual = value
			most = count
		}
	}
	return usual
}

// UsualCable has the commonest signal, rate and latency of some links, and no ends.
func UsualCable(inv *inventory.Inventory, links []topology.LinkID) inventory.Cable {
	type kind struct {
		inventory.Signal
		topology.LinkSpec
	}
	kinds := make([]kind, len(links))
	for i, link := range links {
		kinds[i] = kind{inv.Cable(link).Signal, inv.Fabric.Spec(link)}
	}
	usual := Usual(kinds, func(a, b kind) int { return cmp.Compare(a.Rate, b.Rate) })
	return inventory.Cable{Signal: usual.Signal, Rate: usual.Rate, Latency: usual.Latency}
}

// Tiers lists the links by the level of their lower end.
func Tiers(f *topology.Fabric) [][]topology.LinkID {
	tiers := make([][]topology.LinkID, f.TopLevel()+1)
	for l := range topology.LinkID(f.Links()) {
		level := f.Level(f.Link(l).Lower)
		tiers[level] = append(tiers[level], l)
	}
	return tiers
}

// SwitchesAt lists the switches of a level.
func SwitchesAt(f *topology.Fabric, level int) (switches []topology.NodeID) {
	for s := topology.NodeID(f.NICs()); int(s) < f.Nodes(); s++ {
		if f.Level(s) == level {
			switches = append(switches, s)
		}
	}
	return switches
}

// Side picks some of a switch's ports.
type Side func(f *topology.Fabric, s topology.NodeID) []topology.Channel

// Up is the side that leads to higher levels.
func Up(f *topology.Fabric, s topology.NodeID) []topology.Channel {
	return portsTo(f, s, func(level int) bool { return level > f.Level(s) })
}

// Down is the side that leads to lower switches.
func Down(f *topology.Fabric, s topology.NodeID) []topology.Channel {
	return portsTo(f, s, func(level int) bool { return 0 < level && level < f.Level(s) })
}

// Across is the side that leads to switches of the same level.
func Across(f *topology.Fabric, s topology.NodeID) []topology.Channel {
	return portsTo(f, s, func(level int) bool { return level == f.Level(s) })
}

// Hosts is the side that leads to NICs.
func Hosts(f *topology.Fabric, s topology.NodeID) []topology.Channel {
	return portsTo(f, s, func(level int) bool { return level == 0 })
}

func portsTo(f *topology.Fabric, s topology.NodeID, wanted func(level int) bool) (ports []topology.Channel) {
	for _, c := range f.Ports(s) {
		if wanted(f.Level(f.Target(c))) {
			ports = append(ports, c)
		}
	}
	return ports
}

// Families groups the switches of a level that are cabled alike on one side, such as the leaves of a
// pod. A family's first member has the most cables, and most cables of the others go where its do.
func Families(f *topology.Fabric, level int, side Side) (families [][]topology.NodeID) {
	switches := SwitchesAt(f, level)
	ports := make(map[topology.NodeID][]topology.Channel, len(switches))
	for _, s := range switches {
		ports[s] = side(f, s)
	}
	slices.SortStableFunc(switches, func(a, b topology.NodeID) int { return len(ports[b]) - len(ports[a]) })
	claims := map[topology.NodeID][]int{} // the families whose first member is cabled to a neighbour
	for _, s := range switches {
		votes := map[int]int{}
		family := len(families)
		for _, c := range ports[s] {
			for _, claim := range claims[f.Target(c)] {
				votes[claim]++
				if 2*votes[claim] > len(ports[s]) {
					family = min(family, claim)
				}
			}
		}
		if family == len(families) {
			families = append(families, nil)
			for _, c := range ports[s] {
				if peer := f.Target(c); !slices.Contains(claims[peer], family) {
					claims[peer] = append(claims[peer], family)
				}
			}
		}
		families[family] = append(families[family], s)
	}
	return families
}
