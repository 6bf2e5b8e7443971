package fattree

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Order is a fat tree as a planner would order it.
type Order struct {
	// Radix is the number of ports on every switch.
	Radix int
	// Hosts is the number of hosts. Zero means as many as Levels can hold.
	Hosts int
	// Oversubscription is the most ports down that a switch may have for each up, level by level from the
	// leaves. It is 1 beyond the list.
	Oversubscription []float64
	// Levels is the number of switch levels. Zero means the fewest that hold Hosts.
	Levels int
	Rails  int
	Layout RailLayout
}

// Shape designs the tree. Where the top level has ports to spare, it gets fewer switches and parallel cables.
func (o Order) Shape() (Shape, error) {
	switch {
	case o.Radix < 2 || o.Radix > 1<<16:
		return Shape{}, fmt.Errorf("radix is %d; it runs from 2 to %d", o.Radix, 1<<16)
	case slices.ContainsFunc(o.Oversubscription, func(taper float64) bool { return !(taper >= 1) || math.IsInf(taper, 1) }):
		return Shape{}, fmt.Errorf("oversubscription is %v; it is ports down for each up, 1 or more", o.Oversubscription)
	case o.Hosts < 0 || o.Hosts > topology.MaxHosts:
		return Shape{}, fmt.Errorf("hosts is %d; it runs from 1 to the limit of %d", o.Hosts, topology.MaxHosts)
	case o.Levels < 0 || o.Levels > MaxLevels:
		return Shape{}, fmt.Errorf("levels is %d; it runs from 1 to %d", o.Levels, MaxLevels)
	case o.Hosts == 0 && o.Levels == 0:
		return Shape{}, errors.New("give hosts, or levels for a full tree")
	}
	o.Rails = max(o.Rails, 1)
	d := designer{Order: o, searches: o.Rails > 1 && o.Layout.sharedFrom() <= MaxLevels}
	start := stack{Shape: Shape{Hosts: o.Hosts, Rails: o.Rails, Layout: o.Layout, Pooled: true}, span: 1, columns: 1, uplinks: 1}
	for levels := max(o.Levels, 1); levels <= MaxLevels; levels++ {
		if o.Levels > 0 || levels >= d.fewestLevels() {
			d.build(start, levels)
		}
		switch {
		case d.best.Down != nil:
			return d.best.Shape, nil
		case o.Levels > 0 && d.mostHosts > 0:
			return Shape{}, fmt.Errorf("%d levels hold at most %d hosts", levels, d.mostHosts)
		case o.Levels > 0:
			return Shape{}, d.refusal()
		}
	}
	return Shape{}, d.refusal()
}

// designer keeps the tree with the fewest switches, and of those the fewest cables.
type designer struct {
	Order
	// searches is set if rails share switches. Their ports then seldom divide evenly, so the fullest switch is not always best.
	searches  bool
	best      stack
	mostHosts int
}

// stack is the lower levels of a tree.
type stack struct {
	Shape
	// A subtree of its top level has span hosts, and so many columns of switches, each with so many uplinks.
	span, columns, uplinks int
	switches, cables       float64
}

// fewestLevels joins the rails.
func (d *designer) fewestLevels() int {
	if d.searches {
		return d.Layout.sharedFrom()
	}
	return 1
}

func (d *designer) refusal() error {
	if d.searches && d.Radix <= 2*d.Rails {
		return fmt.Errorf("switches of radix %d have too few ports to join %d rails as %s; try the rail_layout %s", d.Radix, d.Rails, d.Layout, Planes)
	}
	return fmt.Errorf("switches of radix %d cannot make that tree within the limits of %d levels and %d hosts", d.Radix, MaxLevels, topology.MaxHosts)
}

// portsPerChild is what a switch at a level needs for one cable to a subtree below it.
func (d *designer) portsPerChild(level int) int {
	if level == d.Layout.sharedFrom() {
		return d.Rails
	}
	return 1
}

func (d *designer) build(below stack, levels int) {
	level := len(below.Down) + 1
	if level == levels {
		d.top(below)
		return
	}
	taper := 1.0
	each := d.portsPerChild(level)
	if level <= len(d.Oversubscription) {
		taper = d.Oversubscription[level-1]
	}
	most := min(int(float64(d.Radix)*taper/(taper+1)+1e-9), d.Radix-1) / each
	fewest := most
	spare := 0
	if d.searches && d.Hosts > 0 {
		// Only the level under the top has to match its ports.
		const fewerChildren, moreUplinks = 4, 8
		most = min(most, ceilDiv(d.Hosts, below.span))
		fewest = most
		if level+1 == levels {
			fewest = most - fewerChildren
			spare = moreUplinks
		}
	}
	for children := most; children >= max(fewest, 1) && below.span <= topology.MaxHosts; children-- {
		least := max(1, int(math.Ceil(float64(children*each)/taper-1e-9)))
		for uplinks := least; uplinks <= min(least+spare, d.Radix-children*each); uplinks++ {
			d.build(d.add(below, children, 1, uplinks), levels)
		}
	}
}

// top gives each of its switches as many cables from each subtree as fit, and divide the uplinks.
func (d *designer) top(below stack) {
	ports := d.Radix / d.portsPerChild(len(below.Down)+1)
	subtrees := ports
	if d.Hosts > 0 {
		subtrees = ceilDiv(d.Hosts, below.span)
	}
	d.mostHosts = max(d.mostHosts, below.span*ports)
	if subtrees > ports || ports == 0 {
		return
	}
	cables := min(ports/subtrees, below.uplinks)
	for below.uplinks%cables != 0 {
		cables--
	}
	whole := d.add(below, subtrees, cables, 0)
	if d.best.Down == nil || whole.switches < d.best.switches || whole.switches == d.best.switches && whole.cables < d.best.cables {
		d.best = whole
	}
}

// add puts on a level whose switches have so many children, cables to each, and uplinks.
func (d *designer) add(s stack, children, cables, uplinks int) stack {
	parents := s.uplinks / cables
	s.Down = append(slices.Clip(s.Down), children)
	s.Up = append(slices.Clip(s.Up), parents)
	s.Cables = append(slices.Clip(s.Cables), cables)
	s.span *= children
	s.columns *= parents
	s.uplinks = uplinks
	count := float64(ceilDiv(d.Hosts, s.span)) * float64(s.columns)
	if len(s.Down) < d.Layout.sharedFrom() {
		count *= float64(d.Rails)
	}
	s.switches += count
	s.cables += count * float64(uplinks)
	return s
}
