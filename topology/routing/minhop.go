package routing

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// MinHop makes tables as OpenSM's default engine does. Each switch takes, of the ports on a shortest
// path, the one that it has given the fewest destinations. It ignores rates, and may make credit loops.
func MinHop(health *topology.Health) (*Tables, error) {
	t, err := newTables(health)
	if err != nil {
		return nil, err
	}
	t.fillMinHop()
	return t, nil
}

func (t *Tables) fillMinHop() {
	hops := make([]int32, t.Switches())
	t.fillLeastUsed(func(leaf switchID, via []int32) {
		t.measure(hops, leaf)
		for i, a := range t.Arcs {
			via[i] = hops[a.To] + 1
		}
	})
}

// fillLeastUsed fills the tables in OpenSM's order: leaves with the most NICs first, and their NICs
// by port. For a leaf, measure gives the hops to it by way of each arc.
func (t *Tables) fillLeastUsed(measure func(leaf switchID, via []int32)) {
	leaves := t.leaves()
	slices.SortFunc(leaves, func(a, b switchID) int {
		return cmp.Or(len(t.nics[b])-len(t.nics[a]), t.Fabric.OpenSMOrder(t.NodeOf(a), t.NodeOf(b)))
	})
	via := make([]int32, len(t.Arcs))
	used := make([]int32, len(t.Arcs))
	var shortest []arcID
	for _, leaf := range leaves {
		measure(leaf, via)
		for s := range switchID(t.Switches()) {
			fewest := far - 1
			shortest = shortest[:0]
			for a := t.First[s]; a < t.First[s+1]; a++ {
				if via[a] < fewest {
					fewest = via[a]
					shortest = shortest[:0]
				}
				if via[a] == fewest {
					shortest = append(shortest, a)
				}
			}
			if s == leaf || len(shortest) == 0 {
				continue
			}
			for _, nic := range t.nics[leaf] {
				best := shortest[0]
				for _, a := range shortest[1:] {
					if used[a] < used[best] {
						best = a
					}
				}
				used[best]++
				t.set(t.row(nic), best)
			}
		}
	}
}
