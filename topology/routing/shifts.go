package routing

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

const (
	// maxShiftPasses bounds the passes that even out shifts, and shiftWork their NICs squared times a
	// switch's arcs times passes. A fabric that is too large for one pass keeps its routes.
	maxShiftPasses = 8
	shiftWork      = 1 << 24
)

// shifter evens out each step of an exchange in which every NIC sends to the one a fixed distance on,
// as in a pairwise all-to-all. Even totals do not give that: each step waits for its own busiest link.
type shifter struct {
	*balancer
	// loads counts the routes by arc and distance.
	loads [][]int32
	// ceiling is the time of the busiest arc over all distances, which no move may exceed.
	ceiling float64
	// sources are, by switch, the NICs whose route to the present destination passes it.
	sources [][]topology.NodeID
}

func (b *balancer) evenOutShifts() {
	nics := len(b.leaf)
	passes := min(maxShiftPasses, shiftWork/(nics*nics*(len(b.Arcs)/max(b.Switches(), 1)+1)+1))
	if passes == 0 || nics == 0 || nics*len(b.Arcs) > shiftWork {
		return
	}
	s := shifter{balancer: b, sources: make([][]topology.NodeID, b.Switches())}
	s.loads = slices.Collect(slices.Chunk(make([]int32, len(b.Arcs)*nics), nics))
	for a := range arcID(len(b.Arcs)) {
		s.ceiling = max(s.ceiling, b.busy(a, 0))
	}
	s.visit(func(row []entry, at switchID, to topology.NodeID) bool {
		for _, from := range s.sources[at] {
			s.loads[b.tables.next(row, at)][s.distance(from, to)]++
		}
		return false
	})
	for passes > 0 && s.visit(s.improve) {
		passes--
	}
}

// visit goes through the entries that carry traffic, and reports whether any was changed.
func (s *shifter) visit(change func(row []entry, at switchID, to topology.NodeID) bool) (changed bool) {
	for _, leaf := range s.targets {
		s.aim(leaf)
		for _, to := range s.nics[leaf] {
			row := s.tables.row(to)
			for at := range s.sources {
				s.sources[at] = append(s.sources[at][:0], s.nics[at]...)
			}
			for _, at := range s.order {
				if len(s.sources[at]) > 0 {
					changed = change(row, at, to) || changed
					next := s.Arcs[s.tables.next(row, at)].To
					s.sources[next] = append(s.sources[next], s.sources[at]...)
				}
			}
		}
	}
	return changed
}

func (s *shifter) distance(from, to topology.NodeID) int {
	return (int(to-from) + len(s.leaf)) % len(s.leaf)
}

// improve takes the routes that pass a switch off the fabric, and puts them back where they add least.
func (s *shifter) improve(row []entry, at switchID, to topology.NodeID) (moved bool) {
	var room [16]arcID
	sources := s.sources[at]
	old := s.tables.next(row, at)
	s.book(s.appendPath(room[:0], row, at), sources, to, -1)
	best := old
	lowest := s.strain(s.appendPath(room[:0], row, at), sources, to) / minGain
	for _, first := range s.choices[at] {
		path := s.appendPath(append(room[:0], first), row, s.Arcs[first].To)
		if slices.ContainsFunc(path, func(a arcID) bool { return s.busy(a, int64(len(sources))) > s.ceiling }) {
			continue
		}
		if strain := s.strain(path, sources, to); strain < lowest {
			best = first
			lowest = strain
		}
	}
	s.tables.set(row, best)
	s.book(s.appendPath(room[:0], row, at), sources, to, 1)
	return best != old
}

func (s *shifter) book(path []arcID, sources []topology.NodeID, to topology.NodeID, sign int32) {
	for _, a := range path {
		s.routes[a] += int64(sign) * int64(len(sources))
		for _, from := range sources {
			s.loads[a][s.distance(from, to)] += sign
		}
	}
}

// strain is what routes would add to the sum of the fourth power of each arc's time in each step, which
// stands for the sum of the steps' longest times.
func (s *shifter) strain(path []arcID, sources []topology.NodeID, to topology.NodeID) (added float64) {
	power := func(time float64) float64 { return time * time * time * time }
	for _, a := range path {
		for _, from := range sources {
			load := float64(s.loads[a][s.distance(from, to)])
			added += power((load+1)*s.cost[a]) - power(load*s.cost[a])
		}
	}
	return added
}
