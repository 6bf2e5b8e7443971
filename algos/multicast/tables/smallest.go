package tables

import "slices"

// smallest finds the tree with the fewest arcs, if it has fewer than a limit and its terminals lie within a radius.
func (v view) smallest(radius int32, limit int) (skeleton, bool) {
	s := &steiner{view: v, radius: radius, limit: limit, inside: v.terminalSet(), barred: make([]bool, v.Switches()), inSet: v.newFlood()}
	c := v.centres()
	for _, root := range c.candidates(radius) {
		if v.meter.Stopped() {
			break
		}
		f, ok := c.within(root, radius)
		if !ok {
			continue
		}
		s.root = root
		s.toRoot = f.distance
		if s.inside[root] {
			s.grow(len(v.terminals))
		} else {
			s.growWith(root, len(v.terminals))
		}
	}
	return s.best, s.limit < limit
}

// steiner searches over sets of switches. A set fixes the number of links, and a breadth-first search
// within it finds its shallowest tree.
type steiner struct {
	view
	root   switchID
	toRoot []int32
	radius int32
	// inside is the set so far, and barred holds the switches that earlier branches have tried.
	inside, barred []bool
	best           skeleton
	limit          int
	// inSet is the last search within the set.
	inSet *flood
}

func (s *steiner) growWith(added switchID, size int) {
	s.inside[added] = true
	s.grow(size + 1)
	s.inside[added] = false
}

// grow extends a set of the given size in every way that could beat the limit.
func (s *steiner) grow(size int) {
	within, unbarred := s.view, s.view
	within.closed = func(a arc) bool { return !s.inside[a.To] || !s.open(a) }
	unbarred.closed = func(a arc) bool { return s.barred[a.To] || !s.open(a) }
	if s.meter.Stopped() || size-1+unbarred.switchesLacking(s.inside, s.toRoot, s.radius) >= s.limit {
		return
	}
	f := s.inSet
	within.flood(f, s.root)
	if _, distance := s.farthest(f); distance <= s.radius {
		s.best = s.firstPaths(f)
		s.limit = len(s.best.arcs)
		return
	}
	if size >= s.limit {
		return
	}
	choices := s.fewestExits(unbarred, f)
	for _, choice := range choices {
		s.growWith(choice, size)
		s.barred[choice] = true
	}
	for _, choice := range choices {
		s.barred[choice] = false
	}
}

// fewestExits takes the terminals that a flood within the set did not reach in time. Each needs one
// of the switches by which its path could leave the set. It returns the shortest such list, with the
// switches that help the most terminals first.
func (s *steiner) fewestExits(v view, f *flood) []switchID {
	var fewest []switchID
	helps := make([]int32, v.Switches())
	seenBy := slices.Repeat([]switchID{noSwitch}, v.Switches())
	for _, terminal := range v.terminals {
		if f.distance[terminal] <= s.radius {
			continue
		}
		var exits []switchID
		seenBy[terminal] = terminal
		for ring, hops := []switchID{terminal}, int32(1); len(ring) > 0; hops++ {
			var outer []switchID
			for next := range v.neighbours(ring) {
				isFresh := seenBy[next] != terminal && hops+s.toRoot[next] <= s.radius
				seenBy[next] = terminal
				if isFresh && s.inside[next] {
					outer = append(outer, next)
				} else if isFresh {
					exits = append(exits, next)
					helps[next]++
				}
			}
			ring = outer
		}
		if len(exits) == 0 || v.meter.Stopped() {
			return nil
		}
		if fewest == nil || len(exits) < len(fewest) {
			fewest = exits
		}
	}
	slices.SortStableFunc(fewest, func(a, b switchID) int { return int(helps[b] - helps[a]) })
	return fewest
}
