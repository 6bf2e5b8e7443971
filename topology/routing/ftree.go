package routing

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// FatTree makes tables by the method of OpenSM's ftree engine. Each destination gets one way down
// from the top, over the links given the fewest so far, and all sources climb to meet it. It ignores
// rates. Where OpenSM gives up on a graph that is no fat tree, FatTree still routes it, with no credit loop.
func FatTree(health *topology.Health) (*Tables, error) {
	s, err := newSpreader(health)
	if err != nil {
		return nil, err
	}
	s.spread()
	return s.tables, nil
}

// spreader shares out the routes of an all-to-all, one destination after another.
type spreader struct {
	*turns
	tables *Tables
	// targets are the leaves in the order of their hosts.
	targets []switchID
	// cost is the time that a route adds to each arc, and routes counts them.
	cost   []float64
	routes []int64
	// descents counts the ways down that take each arc, and tops those that pass each switch.
	descents, tops []int32
	// strayed is set once some source cannot climb to a destination's way down.
	strayed bool

	// The rest is by switch. feeders are the choices that lead up into it, and parents those that lead down.
	feeders, parents [][]arcID
	// flow is the number of sources whose route to the present destination passes it.
	flow []int64
	// meets is one more than the last destination whose way down it could climb to.
	meets []topology.NodeID
}

func newSpreader(health *topology.Health) (*spreader, error) {
	t, err := newTables(health)
	if err != nil {
		return nil, err
	}
	n := t.Switches()
	arcs := len(t.Arcs)
	s := &spreader{
		turns: newTurns(t.mesh), tables: t, targets: t.leaves(),
		cost: slices.Repeat([]float64{1}, arcs), routes: make([]int64, arcs), descents: make([]int32, arcs), tops: make([]int32, n),
		feeders: make([][]arcID, n), parents: make([][]arcID, n), flow: make([]int64, n), meets: make([]topology.NodeID, n),
	}
	slices.SortFunc(s.targets, func(a, b switchID) int { return cmp.Compare(t.nics[a][0], t.nics[b][0]) })
	return s, nil
}

func (s *spreader) spread() {
	for _, leaf := range s.targets {
		s.aim(leaf)
		s.invertChoices()
		for _, nic := range s.nics[leaf] {
			s.layWayDown(nic)
			s.routeSources(nic)
		}
	}
}

func (s *spreader) invertChoices() {
	for at := range s.feeders {
		s.feeders[at] = s.feeders[at][:0]
		s.parents[at] = s.parents[at][:0]
	}
	for _, at := range s.order {
		level := s.Level(at)
		for _, a := range s.choices[at] {
			if to := s.Arcs[a].To; s.Level(to) > level {
				s.feeders[to] = append(s.feeders[to], a)
			} else if s.Level(to) < level {
				s.parents[to] = append(s.parents[to], a)
			}
		}
	}
}

// layWayDown climbs from a destination, entering the way back in each switch that it passes.
func (s *spreader) layWayDown(nic topology.NodeID) {
	for at := s.leaf[nic]; len(s.parents[at]) > 0; {
		best := slices.MinFunc(s.parents[at], func(a, b arcID) int {
			if x, y := float64(s.descents[a]+1)*s.cost[a], float64(s.descents[b]+1)*s.cost[b]; x != y {
				return cmp.Compare(x, y)
			}
			return cmp.Or(int(s.tops[s.Arcs[a].From]-s.tops[s.Arcs[b].From]), int(a-b))
		})
		at = s.Arcs[best].From
		s.descents[best]++
		s.tops[at]++
		s.tables.set(s.tables.row(nic), best)
		s.markBelow(at, nic+1)
	}
}

func (s *spreader) markBelow(at switchID, mark topology.NodeID) {
	s.meets[at] = mark
	for _, a := range s.feeders[at] {
		if below := s.Arcs[a].From; s.meets[below] != mark {
			s.markBelow(below, mark)
		}
	}
}

// resetFlow puts every source's route at its own switch.
func (s *spreader) resetFlow() {
	for _, at := range s.order {
		s.flow[at] = int64(len(s.nics[at]))
	}
}

// routeSources fills in the other switches. Those that no traffic passes choose by a hash.
func (s *spreader) routeSources(nic topology.NodeID) {
	row := s.tables.row(nic)
	s.resetFlow()
	for _, at := range s.order {
		choices := s.choices[at]
		flow := s.flow[at]
		switch {
		case row[at] != 0:
		case flow == 0:
			s.tables.set(row, choices[hashPair(0, s.NodeOf(at), nic)%uint32(len(choices))])
		default:
			s.strayed = s.strayed || s.meets[at] != nic+1
			s.tables.set(row, s.leastBusy(choices, flow, nic+1))
		}
		a := s.tables.next(row, at)
		s.routes[a] += flow
		s.flow[s.Arcs[a].To] += flow
	}
}

// leastBusy prefers the arcs that lead to a switch with the mark.
func (s *spreader) leastBusy(arcs []arcID, flow int64, mark topology.NodeID) arcID {
	best := arcs[0]
	bestMeets := false
	for _, a := range arcs {
		meets := s.meets[s.Arcs[a].To] == mark
		if meets && !bestMeets || meets == bestMeets && s.busy(a, flow) < s.busy(best, flow) {
			best = a
			bestMeets = meets
		}
	}
	return best
}

// busy is the time that an arc needs for its routes and some more.
func (s *spreader) busy(a arcID, more int64) float64 { return float64(s.routes[a]+more) * s.cost[a] }
