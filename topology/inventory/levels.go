package inventory

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

type switchID = topology.SwitchID

// levelling works out levels from the cabling alone. Its slices are by switch.
type levelling struct {
	neighbours [][]switchID
	nics       []int
	// level is zero until a switch is reached.
	level []int
}

// inferLevels counts switches outwards from the hosts, and allows for two habits of real clusters:
// a few hosts or a service leaf plugged in high up, and leaves or whole subtrees with no host running.
func inferLevels(f *topology.Fabric) []int {
	mesh := topology.NewHealth(f).Mesh()
	l := levelling{make([][]switchID, f.Switches()), make([]int, f.Switches()), make([]int, f.Switches())}
	var row, outwards []switchID
	for s := range switchID(f.Switches()) {
		l.neighbours[s] = mesh.Neighbours(s)
		l.nics[s] = len(f.Ports(mesh.NodeOf(s))) - len(mesh.Leaving(s))
		if l.nics[s] > 0 {
			l.level[s] = 1
			row = append(row, s)
		}
	}
	for level := 1; len(row) > 0; level++ {
		next := l.raiseHubs(row, level)
		for _, s := range row {
			if l.level[s] != level {
				continue
			}
			outwards = append(outwards, s)
			for _, peer := range l.neighbours[s] {
				if l.level[peer] == 0 {
					l.level[peer] = level + 1
					next = append(next, peer)
				}
			}
		}
		row = next
	}
	l.lowerEmptySubtrees(outwards)
	for s, level := range l.level {
		l.level[s] = min(max(level, 1), topology.AllLevels)
	}
	return l.level
}

func (l *levelling) neighboursAt(s switchID, level int) (found []switchID) {
	for _, peer := range l.neighbours[s] {
		if l.level[peer] == level {
			found = append(found, peer)
		}
	}
	return found
}

// raiseHubs moves a switch up a level if it joins more switches of its row than any of them does,
// and has no more below it than they have. It returns those that it moved.
func (l *levelling) raiseHubs(row []switchID, level int) (hubs []switchID) {
	beside := make(map[switchID][]switchID, len(row))
	below := make(map[switchID]int, len(row))
	for _, s := range row {
		beside[s] = l.neighboursAt(s, level)
		below[s] = l.nics[s]
		if level > 1 {
			below[s] = len(l.neighboursAt(s, level-1))
		}
	}
	for _, s := range row {
		mostBeside, mostBelow := 1, 0
		for _, peer := range beside[s] {
			mostBeside = max(mostBeside, len(beside[peer]))
			mostBelow = max(mostBelow, below[peer])
		}
		if len(beside[s]) > mostBeside && below[s] <= mostBelow {
			l.level[s] = level + 1
			hubs = append(hubs, s)
		}
	}
	return hubs
}

// lowerEmptySubtrees finds the switches that only seem high because no host is under them. Such a
// switch joins nothing that one switch two levels down does not, and belongs beside that one.
func (l *levelling) lowerEmptySubtrees(outwards []switchID) {
	lowered := make([]int, len(l.level)) // the new level, or zero
	for _, s := range outwards {
		if l.level[s] < 3 || l.nics[s] > 0 {
			continue
		}
		inner := l.neighboursAt(s, l.level[s]-1)
		joinsAll := func(twin switchID) bool {
			return !slices.ContainsFunc(inner, func(peer switchID) bool {
				_, joined := slices.BinarySearch(l.neighbours[twin], peer)
				return !joined
			})
		}
		switch {
		case len(inner) == 0:
		case !slices.ContainsFunc(inner, func(peer switchID) bool { return lowered[peer] == 0 }):
			lowered[s] = max(lowered[inner[0]]-1, 1)
		case slices.ContainsFunc(l.neighboursAt(inner[0], l.level[s]-2), joinsAll):
			lowered[s] = l.level[s] - 2
		}
	}
	for s, level := range lowered {
		if level > 0 {
			l.level[s] = level
		}
	}
}
