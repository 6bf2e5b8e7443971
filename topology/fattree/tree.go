package fattree

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/memory"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Tree is a fabric that knows its own arithmetic.
//
// A subtree at level l holds Span(l) consecutive hosts, and is topped by Lanes(l-1) switches per rail.
// A column numbers the switches on top of the whole tree. Reduced modulo Lanes(l-1), it picks one
// switch in every subtree at level l, and these form a spanning tree.
type Tree struct {
	*topology.Fabric
	shape Shape
	tiers []Tier
}

// Tier locates the links from one level up to the next, and the switches at their upper ends.
type Tier struct {
	// Span is the number of hosts under a vertex at the lower end.
	Span int
	// Lanes is the number of switches that a subtree at the lower end reaches at the upper end.
	Lanes int
	// Cables is the number of parallel cables in each lane.
	Cables int
	// First is the tier's first link. Links follow by rail, then subtree, then cable, then lane.
	First topology.LinkID
	// PerRail is the number of links that each rail has in this tier. Copies is the number of rails, or 1 if they share those.
	PerRail, Copies int

	firstSwitch     topology.NodeID
	switchesPerRail int
	railCopies      int // of the switches: 1 where rails share them
}

// New builds a tree. It takes one spec for all links, or one per level.
func New(shape Shape, specs ...topology.LinkSpec) (*Tree, error) {
	shape, err := shape.completed()
	if err != nil {
		return nil, err
	}
	if len(specs) != 1 && len(specs) != len(shape.Down) {
		return nil, fmt.Errorf("%d kinds of link for %d levels; give one, or one per level", len(specs), len(shape.Down))
	}
	t := &Tree{shape: shape}
	if err := t.layOutTiers(); err != nil {
		return nil, err
	}
	// Besides the links, that is for their ports and for placing a job on the hosts.
	const bytesPerLink, bytesPerHost = 24, 24
	if err := memory.Check(units.Bytes(int(t.tiers[t.Height()].First)*bytesPerLink + shape.Hosts*bytesPerHost)); err != nil {
		return nil, err
	}
	t.Fabric = topology.New(t.wire(slices.Clone(specs)))
	return t, nil
}

func (t *Tree) layOutTiers() error {
	s := t.shape
	span := 1
	lanes := 1
	links := 0
	nodes := s.Hosts * s.Rails
	for level := range s.Down {
		lanes *= s.Up[level]
		tier := Tier{Span: span, Lanes: lanes, Cables: s.Cables[level], First: topology.LinkID(links), firstSwitch: topology.NodeID(nodes)}
		tier.Copies = s.Rails
		if s.Pooled && level >= t.RailsMeetAt() {
			tier.Copies = 1
		}
		if float64(links)+float64(ceilDiv(s.Hosts, span)*tier.Copies)*float64(lanes)*float64(tier.Cables) > topology.MaxLinks {
			return fmt.Errorf("the tree is over the limit of %d links", topology.MaxLinks)
		}
		tier.PerRail = ceilDiv(s.Hosts, span) * lanes * tier.Cables
		span = min(span*s.Down[level], topology.MaxHosts)
		tier.switchesPerRail = ceilDiv(s.Hosts, span) * lanes
		tier.railCopies = s.Rails
		if level+1 >= t.RailsMeetAt() {
			tier.railCopies = 1
		}
		links += tier.PerRail * tier.Copies
		nodes += tier.switchesPerRail * tier.railCopies
		t.tiers = append(t.tiers, tier)
	}
	t.tiers = append(t.tiers, Tier{Span: span, First: topology.LinkID(links), firstSwitch: topology.NodeID(nodes)})
	return nil
}

// WithRates is the same tree with another rate for each link.
func (t *Tree) WithRates(rateOf func(topology.LinkID) units.Rate) *Tree {
	return &Tree{Fabric: t.Fabric.WithRates(rateOf), shape: t.shape, tiers: t.tiers}
}

// RailOf is the rail that a link belongs to, or the first if all share it.
func (t *Tree) RailOf(link topology.LinkID) int {
	tier := &t.tiers[t.Level(t.Link(link).Lower)]
	return int(link-tier.First) / tier.PerRail
}

// Shape is the tree's shape with its defaults filled in.
func (t *Tree) Shape() Shape { return t.shape }

// Height is the number of switch levels.
func (t *Tree) Height() int { return len(t.shape.Down) }

// Tier describes the links from level up to level+1, for 0 <= level < Height.
func (t *Tree) Tier(level int) Tier { return t.tiers[level] }

// Span is the number of hosts under a full vertex, for 0 <= level <= Height.
func (t *Tree) Span(level int) int { return t.tiers[level].Span }

// Lanes is the number of switches at level+1 above any one NIC, for 0 <= level < Height.
func (t *Tree) Lanes(level int) int { return t.tiers[level].Lanes }

// RailsMeetAt is the lowest level at which traffic can change rail. It is above Height if there is none.
func (t *Tree) RailsMeetAt() int { return t.shape.Layout.sharedFrom() }

// Position numbers the NICs so that those of one leaf, and of any subtree whose rails share their cables, are consecutive.
// Where no rails do, it is the host.
func (t *Tree) Position(host topology.HostID, rail int) int {
	if !t.Pools() {
		return int(host)
	}
	apart := t.Span(t.RailsMeetAt() - 1)
	return (int(host)/apart*t.shape.Rails+rail)*apart + int(host)%apart
}

// Pools reports whether rails share any cables.
func (t *Tree) Pools() bool { return t.tiers[t.Height()-1].Copies < t.shape.Rails }

// CommonLevel is the lowest level whose subtrees hold both hosts; 0 if they are the same.
func (t *Tree) CommonLevel(a, b topology.HostID) int {
	level := 0
	for int(a)/t.Span(level) != int(b)/t.Span(level) {
		level++
	}
	return level
}

// Uplink is the link from level to level+1 that lies above host in the given column.
func (t *Tree) Uplink(rail, level int, host topology.HostID, column, cable int) topology.LinkID {
	tier := &t.tiers[level]
	subtree := int(host) / tier.Span
	return tier.First + topology.LinkID(rail%tier.Copies*tier.PerRail+(subtree*tier.Cables+cable)*tier.Lanes+column%tier.Lanes)
}

// Vertex is the switch at a level that lies above host in the given column, or at level 0 its NIC.
func (t *Tree) Vertex(rail, level int, host topology.HostID, column int) topology.NodeID {
	if level == 0 {
		return topology.NodeID(int(host)*t.shape.Rails + rail)
	}
	tier := &t.tiers[level-1]
	subtree := int(host) / t.Span(level)
	return tier.firstSwitch + topology.NodeID(rail%tier.railCopies*tier.switchesPerRail+subtree*tier.Lanes+column%tier.Lanes)
}

// SwitchesAt is the number of switches at a level.
func (t *Tree) SwitchesAt(level int) int {
	return int(t.tiers[level].firstSwitch - t.tiers[level-1].firstSwitch)
}

// HostsUnder gives the first and last host below a switch.
func (t *Tree) HostsUnder(n topology.NodeID) (first, last topology.HostID) {
	level := t.Level(n)
	tier := &t.tiers[level-1]
	subtree := int(n-tier.firstSwitch) % tier.switchesPerRail / tier.Lanes
	return topology.HostID(subtree * t.Span(level)), topology.HostID(min((subtree+1)*t.Span(level), t.Hosts()) - 1)
}
