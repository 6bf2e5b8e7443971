package tables

import "slices"

// centres finds the switches whose farthest terminal is nearest. A search from every terminal would
// take quadratic time, so it searches only from those that show a candidate to be worse than it seemed.
type centres struct {
	view
	// atLeast is, by switch, the distance to the farthest terminal searched from so far.
	atLeast []int32
	// others is far for every switch that is not a terminal.
	others []int32
}

// manyArcs is the size of fabric from which searches stop at the radius that is being tried. Such a search
// rules out fewer candidates, but one from a spine reads only a few arcs in a hundred.
const manyArcs = 1 << 14

func (v view) centres() centres {
	c := centres{v, make([]int32, v.Switches()), slices.Repeat([]int32{far}, v.Switches())}
	for _, s := range v.terminals {
		c.others[s] = 0
	}
	c.learnFrom(v.terminals[0], 1)
	return c
}

func (c centres) search(origin switchID, radius int32, marks []int32) flood {
	if len(c.Arcs) < manyArcs {
		return c.flood(origin)
	}
	return c.floodUpTo(radius, marks, origin)
}

func (c centres) learnFrom(terminal switchID, radius int32) {
	f := c.search(terminal, radius, c.atLeast)
	for s, distance := range f.distance {
		c.atLeast[s] = max(c.atLeast[s], min(distance, f.beyond))
	}
}

// first floods from the first of the best switches. The radius is far if no switch reaches all
// terminals, or if the meter stops the search.
func (c centres) first() (f flood, radius int32) {
	for !c.meter.Stopped() {
		radius = slices.Min(c.atLeast)
		if radius == far {
			break
		}
		if f, ok := c.within(switchID(slices.Index(c.atLeast, radius)), radius); ok {
			return f, radius
		}
	}
	return flood{}, far
}

// within floods from a root, and reports whether all terminals lie within a radius.
func (c centres) within(root switchID, radius int32) (flood, bool) {
	if c.atLeast[root] > radius {
		return flood{}, false
	}
	f := c.search(root, radius, c.others)
	terminal, distance := c.farthest(f)
	if distance > radius {
		c.learnFrom(terminal, radius)
	}
	return f, distance <= radius
}

// candidates lists the switches that may have all terminals within a radius. It misses none that do.
func (c centres) candidates(radius int32) []switchID {
	var roots []switchID
	for s, distance := range c.atLeast {
		if distance <= radius {
			roots = append(roots, switchID(s))
		}
	}
	return roots
}
