package tables

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// resource is a link or a switch's table.
type resource struct {
	link  topology.LinkID
	table switchID
}

func linkResource(a arc) resource { return resource{a.Channel.Link(), noSwitch} }

func tableResource(s switchID) resource { return resource{table: s} }

// conflicts looks for layouts within a limit on load. It plans every group alone. Where the trees
// then overfill a link or a table, one of the groups there must stay away: it tries each in turn.
type conflicts struct {
	*search
	load   int
	layout layout
	used   usage
	bans   [][]resource // by group
	// alone plans one group, and fails only if it has no tree. The usage is a hint.
	alone func(v view, used usage) (skeleton, bool)
	// hopeless cuts a branch off. accept takes a layout without conflicts, and reports whether to stop.
	hopeless, accept func() bool
}

func (s *search) newConflicts(load int, alone func(view, usage) (skeleton, bool)) *conflicts {
	return &conflicts{
		search: s, load: load, used: s.installed.clone(), bans: make([][]resource, len(s.groups)),
		alone: alone, hopeless: func() bool { return false },
	}
}

func (c *conflicts) start() bool {
	for g := range c.groups {
		k, found := c.plan(g)
		if !found {
			return false
		}
		c.layout = append(c.layout, k)
		c.used.book(&c.groups[g], k, 1)
	}
	return c.resolve()
}

func (c *conflicts) plan(g int) (skeleton, bool) {
	v := c.viewWithin(c.installed, &c.groups[g], c.load, c.meter)
	unbanned := v
	v.closed = func(a arc) bool {
		return !unbanned.open(a) || slices.Contains(c.bans[g], linkResource(a)) || slices.Contains(c.bans[g], tableResource(a.To))
	}
	return c.alone(v, c.used)
}

// resolve reports whether accept stopped the search.
func (c *conflicts) resolve() bool {
	if !c.meter.Spend(1+c.layout.arcs()) || c.hopeless() {
		return false
	}
	overfull, room := c.overfull()
	if room < 0 {
		return c.accept()
	}
	// Among any room+1 of its users at least one must leave, so it is enough to try banning each of those.
	for g := len(c.layout) - 1; room >= 0; g-- {
		if !c.uses(g, overfull) {
			continue
		}
		room--
		old := c.layout[g]
		c.bans[g] = append(c.bans[g], overfull)
		c.used.book(&c.groups[g], old, -1)
		if k, found := c.plan(g); found {
			c.layout[g] = k
			c.used.book(&c.groups[g], k, 1)
			if c.resolve() {
				return true
			}
			c.used.book(&c.groups[g], k, -1)
		}
		c.layout[g] = old
		c.bans[g] = c.bans[g][:len(c.bans[g])-1]
		c.used.book(&c.groups[g], old, 1)
	}
	return false
}

// overfull finds a resource with too many users, and the number that it has room for.
// The room is -1 if no resource is overfull.
func (c *conflicts) overfull() (_ resource, room int) {
	for g, k := range c.layout {
		for _, a := range k.arcs {
			if link := a.Channel.Link(); int(c.used.load[link]) > c.load {
				return linkResource(a), (c.load - int(c.installed.load[link])) / int(c.used.weightOf(a.Channel))
			}
		}
		for s := range c.groups[g].transit(k) {
			if c.TableSize > 0 && int(c.used.entries[s]) > c.TableSize {
				return tableResource(s), c.TableSize - int(c.installed.entries[s])
			}
		}
	}
	return resource{}, -1
}

func (c *conflicts) uses(g int, r resource) bool {
	if r.table != noSwitch {
		return slices.Contains(slices.Collect(c.groups[g].transit(c.layout[g])), r.table)
	}
	return slices.ContainsFunc(c.layout[g].arcs, func(a arc) bool { return linkResource(a) == r })
}
