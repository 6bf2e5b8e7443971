package fattree

import (
	"cmp"
	"errors"
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/topology"
)

// Order is a fat tree as a planner would order it.
type Order struct {
	// Radix is the number of ports on every switch.
	Radix int
	// Hosts is the number of hosts. Zero means as many as Levels can hold.
	Hosts int
	// Oversubscription is the most host ports that a leaf may have per uplink. Zero means 1.
	Oversubscription float64
	// Levels is the number of switch levels. Zero means the fewest that hold Hosts.
	Levels int
	Rails  int
	Layout RailLayout
}

// Shape designs the tree. Only the leaves taper. Where the top level has ports to spare, it gets
// fewer switches and parallel cables.
func (o Order) Shape() (Shape, error) {
	taper := cmp.Or(o.Oversubscription, 1)
	switch {
	case o.Radix < 2 || o.Radix > 1<<16:
		return Shape{}, fmt.Errorf("radix is %d; it runs from 2 to %d", o.Radix, 1<<16)
	case !(taper >= 1) || math.IsInf(taper, 1):
		return Shape{}, fmt.Errorf("oversubscription is %v; it is host ports per uplink, 1 or more", taper)
	case o.Hosts < 0 || o.Hosts > topology.MaxHosts:
		return Shape{}, fmt.Errorf("hosts is %d; it runs from 1 to the limit of %d", o.Hosts, topology.MaxHosts)
	case o.Levels < 0 || o.Levels > MaxLevels:
		return Shape{}, fmt.Errorf("levels is %d; it runs from 1 to %d", o.Levels, MaxLevels)
	case o.Hosts == 0 && o.Levels == 0:
		return Shape{}, errors.New("give hosts, or levels for a full tree")
	}
	shape := Shape{Hosts: o.Hosts, Rails: o.Rails, Layout: o.Layout}
	span, uplinks := 1, 1
	for level := 1; level <= MaxLevels && span <= topology.MaxHosts; level++ {
		ports := o.portsPerRail(level)
		if level == o.Levels || o.Levels == 0 && o.Hosts <= span*ports {
			return shape.topped(span, uplinks, ports)
		}
		down := min(int(float64(ports)*taper/(taper+1)+1e-9), ports-1)
		if down < 1 {
			break
		}
		shape.addLevel(down, uplinks, 1)
		span, uplinks, taper = span*down, max(1, int(math.Ceil(float64(down)/taper-1e-9))), 1
	}
	return Shape{}, fmt.Errorf("switches of radix %d cannot make that tree within the limits of %d levels and %d hosts", o.Radix, MaxLevels, topology.MaxHosts)
}

func (o Order) portsPerRail(level int) int {
	if level >= o.Layout.sharedFrom() {
		return o.Radix / max(o.Rails, 1)
	}
	return o.Radix
}

// topped adds the top level, above subtrees of span hosts whose switches have the given uplinks.
func (s Shape) topped(span, uplinks, ports int) (Shape, error) {
	subtrees := ports
	if s.Hosts > 0 {
		subtrees = ceilDiv(s.Hosts, span)
	}
	if subtrees > ports || ports == 0 {
		return Shape{}, fmt.Errorf("%d levels hold at most %d hosts", len(s.Down)+1, span*ports)
	}
	cables := min(ports/subtrees, uplinks)
	for uplinks%cables != 0 {
		cables--
	}
	s.addLevel(subtrees, uplinks/cables, cables)
	return s, nil
}

func (s *Shape) addLevel(down, up, cables int) {
	s.Down, s.Up, s.Cables = append(s.Down, down), append(s.Up, up), append(s.Cables, cables)
}
