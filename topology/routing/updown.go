package routing

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology"
)

// UpDown makes tables as OpenSM's updn engine does: like [MinHop], but no path turns back towards the
// roots once it has gone away from them. With no roots given it finds them as OpenSM does, and if
// there are none it falls back to MinHop and says so in the tables' Note.
func UpDown(health *topology.Health, roots ...topology.NodeID) (*Tables, error) {
	t, err := newTables(health)
	if err != nil {
		return nil, err
	}
	var tops []switchID
	for _, root := range roots {
		if !t.Fabric.IsSwitch(root) {
			return nil, fmt.Errorf("%s cannot be a root, since it is not a switch", t.Fabric.NodeName(root))
		}
		tops = append(tops, switchID(int(root)-t.Fabric.NICs()))
	}
	if tops == nil {
		tops = t.findRoots()
	}
	if tops == nil {
		t.Note = "updn found no root switch, so it fell back to minhop, as OpenSM does"
		t.fillMinHop()
		return t, nil
	}
	ranks := make([]int32, t.Switches())
	t.measure(ranks, tops...)
	t.fillLeastUsed(func(leaf switchID, via []int32) { t.measureUpDown(ranks, leaf, via) })
	return t, nil
}

// findRoots lists the switches that have over 90% of the NICs at one distance, and no more than 5%
// at any other.
func (m *mesh) findRoots() (roots []switchID) {
	nicsAt := make([][]int, m.Switches()) // by switch, then distance
	hops := make([]int32, m.Switches())
	total := 0
	for _, leaf := range m.leaves() {
		total += len(m.nics[leaf])
		m.measure(hops, leaf)
		for s, distance := range hops {
			if distance < maxSubnetHops {
				nicsAt[s] = append(nicsAt[s], make([]int, max(int(distance)+1-len(nicsAt[s]), 0))...)
				nicsAt[s][distance] += len(m.nics[leaf])
			}
		}
	}
	for s, counts := range nicsAt {
		most, some := 0, 0
		for _, count := range counts {
			if 10*count > 9*total {
				most++
			}
			if 20*count > total {
				some++
			}
		}
		if most == 1 && some == 1 {
			roots = append(roots, switchID(s))
		}
	}
	return roots
}

// maxSubnetHops is the longest path that OpenSM considers.
const maxSubnetHops = 64

// measureUpDown searches outwards from a leaf, never climbing after a descent. As in OpenSM, a switch
// has one direction, that of the step which queued it, and is queued again whenever a port of it improves.
func (m *mesh) measureUpDown(ranks []int32, leaf switchID, via []int32) {
	type state struct {
		hops               int32
		queued, descending bool
	}
	states := make([]state, m.Switches())
	for s := range states {
		states[s].hops = far
	}
	for a := range via {
		via[a] = far
	}
	states[leaf].hops = 0
	for queue := []switchID{leaf}; len(queue) > 0; queue = queue[1:] {
		s := queue[0]
		states[s].queued = false
		for _, a := range m.Leaving(s) {
			climbs := ranks[a.To] < ranks[s] || ranks[a.To] == ranks[s] && (ranks[s] == 0 || a.To < s)
			back := m.arcOf[a.Channel.Reverse()]
			hops := states[s].hops + 1
			peer := &states[a.To]
			if climbs && states[s].descending || hops >= via[back] {
				continue
			}
			via[back] = hops
			peer.hops = min(peer.hops, hops)
			if !peer.queued {
				peer.queued = true
				peer.descending = !climbs
				queue = append(queue, a.To)
			}
		}
	}
}
