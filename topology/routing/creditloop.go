package routing

import (
	"iter"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/topology"
)

// CreditLoop finds a cycle of channels in which some route goes from each to the next, so that on
// one virtual lane they can all wait for each other's credits. It returns nil if there is none.
// Its time and limit are those of [CountLoads] for routers that are traced.
func CreditLoop(health *topology.Health, router Router) (loop []topology.Channel, err error) {
	if _, climbsThenDescends := router.(*treeRouter); climbsThenDescends {
		return nil, nil
	}
	s, err := groupSources(health, router)
	if err != nil {
		return nil, err
	}
	m := newMesh(topology.NewHealth(health.Fabric()))
	// follows holds, for each arc, the places among its switch's arcs of those that come next on a route.
	// A large fabric has millions of such pairs, so they are kept as bits.
	follows := make([]bitset.BitSet, len(m.Arcs))
	s.trace(router, func(_ int, _ topology.NodeID, path []topology.Channel, _ int64) {
		for i := 2; i < len(path)-1; i++ {
			next := m.arcOf[path[i]]
			follows[m.arcOf[path[i-1]]].Set(uint(next - m.First[m.Arcs[next].From]))
		}
	})
	after := func(a arcID) iter.Seq[arcID] { return arcsAt(m.First[m.Arcs[a].To], &follows[a]) }
	for _, a := range topology.FindCycle(len(m.Arcs), arcsAt(0, bitset.New(uint(len(m.Arcs))).SetAll()), after) {
		loop = append(loop, m.Arcs[a].Channel)
	}
	return loop, nil
}

// arcsAt yields those at some places, counted from the first.
func arcsAt(first arcID, places *bitset.BitSet) iter.Seq[arcID] {
	return func(yield func(arcID) bool) {
		for place := range places.EachSet() {
			if !yield(first + arcID(place)) {
				return
			}
		}
	}
}
