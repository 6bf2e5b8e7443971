package tables

import "slices"

// centres finds the switches whose farthest terminal is nearest. A search from every terminal would
// take quadratic time, so it searches only from those that show a candidate to be worse than it seemed.
type centres struct {
	view
	// atLeast is, by switch, the distance to the farthest terminal searched from so far.
	atLeast []int32
}

func (v view) centres() centres { return centres{v, v.flood(v.terminals[0]).distance} }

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
	f := c.flood(root)
	terminal, distance := c.farthest(f)
	if distance > radius {
		for s, d := range c.flood(terminal).distance {
			c.atLeast[s] = max(c.atLeast[s], d)
		}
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
