package tables

import "slices"

// centres finds the switches whose farthest terminal is nearest. A search from every terminal would
// take quadratic time, so it searches only from those that show a candidate to be worse than it seemed.
type centres struct {
	view
	// atLeast is, by switch, the distance to the farthest terminal searched from so far.
	atLeast []int32
	// hopeful lists, in order, the switches whose atLeast is at most hopefulRadius.
	hopeful       []switchID
	hopefulRadius int32
	// fromRoot is the last search from a candidate, and fromTerminal that from a terminal.
	fromRoot, fromTerminal *flood
}

// manyArcs is the size of fabric from which searches stop at the radius that is being tried. Such a search
// rules out fewer candidates, but one from a spine reads only a few arcs in a hundred.
const manyArcs = 1 << 14

func (v view) centres() *centres {
	c := &centres{view: v, atLeast: make([]int32, v.Switches()), hopefulRadius: -1, fromRoot: v.newFlood(), fromTerminal: v.newFlood()}
	c.learnFrom(v.terminals[0], 1)
	return c
}

func (c *centres) search(f *flood, origin switchID, radius int32, wanted []switchID) {
	if len(c.Arcs) < manyArcs {
		c.flood(f, origin)
	} else {
		c.floodUpTo(f, origin, radius, wanted)
	}
}

func (c *centres) learnFrom(terminal switchID, radius int32) {
	f := c.fromTerminal
	var wanted []switchID
	if radius == c.hopefulRadius {
		wanted = c.hopeful
	}
	c.search(f, terminal, radius, wanted)
	raise := func(s switchID) { c.atLeast[s] = max(c.atLeast[s], min(f.distance[s], f.beyond)) }
	if f.beyond == far || wanted == nil {
		for s := range switchID(c.Switches()) {
			raise(s)
		}
	}
	// A search that stopped at the radius says nothing new of the switches that are known to lie beyond it.
	kept := c.hopeful[:0]
	for _, s := range c.hopeful {
		raise(s)
		if c.atLeast[s] <= c.hopefulRadius {
			kept = append(kept, s)
		}
	}
	c.hopeful = kept
}

// first floods from the first of the best switches. The radius is far if no switch reaches all
// terminals, or if the meter stops the search.
func (c *centres) first() (f *flood, radius int32) {
	for !c.meter.Stopped() {
		if len(c.hopeful) == 0 {
			c.hopefulRadius = slices.Min(c.atLeast)
			c.hopeful = c.candidates(c.hopefulRadius)
		}
		if c.hopefulRadius == far {
			break
		}
		if f, ok := c.within(c.hopeful[0], c.hopefulRadius); ok {
			return f, c.hopefulRadius
		}
	}
	return nil, far
}

// within floods from a root, and reports whether all terminals lie within a radius. The next call overwrites the flood.
func (c *centres) within(root switchID, radius int32) (*flood, bool) {
	if c.atLeast[root] > radius {
		return nil, false
	}
	c.search(c.fromRoot, root, radius, c.terminals)
	terminal, distance := c.farthest(c.fromRoot)
	if distance > radius {
		c.learnFrom(terminal, radius)
	}
	return c.fromRoot, distance <= radius
}

// candidates lists the switches that may have all terminals within a radius. It misses none that do.
func (c *centres) candidates(radius int32) []switchID { return switchesWithin(c.atLeast, radius) }

func switchesWithin(distances []int32, radius int32) []switchID {
	near := make([]switchID, 0, len(distances))
	for s, distance := range distances {
		if distance <= radius {
			near = append(near, switchID(s))
		}
	}
	return near
}
