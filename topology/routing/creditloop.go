package routing

import (
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/topology"
)

// CreditLoop finds a cycle of channels in which some route goes from each to the next, so that on
// one virtual lane they can all wait for each other's credits. It returns nil if there is none.
// Its time and limit are those of [CountLoads] for routers that are traced.
func CreditLoop(health *topology.Health, router Router) ([]topology.Channel, error) {
	if _, climbsThenDescends := router.(*treeRouter); climbsThenDescends {
		return nil, nil
	}
	s, err := groupSources(health, router)
	if err != nil {
		return nil, err
	}
	d := dependencies{mesh: newMesh(topology.NewHealth(health.Fabric()))}
	d.follows, d.state = make([]bitset.BitSet, len(d.arcs)), make([]visitState, len(d.arcs))
	s.trace(router, func(_ int, _ topology.NodeID, path []topology.Channel, _ int64) {
		for i := 2; i < len(path)-1; i++ {
			next := d.arcOf[path[i]]
			d.follows[d.arcOf[path[i-1]]].Set(uint(next - d.first[d.arcs[next].from]))
		}
	})
	for a := range arcID(len(d.arcs)) {
		if cycle := d.search(a); cycle != nil {
			return cycle, nil
		}
	}
	return nil, nil
}

type visitState uint8

const (
	unseen visitState = iota
	onTrail
	cleared
)

// dependencies is the graph of which arc may wait for which. A large fabric has millions of such
// pairs, so they are kept as bits.
type dependencies struct {
	*mesh
	// follows holds, for each arc, the places among its switch's arcs of those that come next on a route.
	follows []bitset.BitSet
	state   []visitState
	trail   []topology.Channel
}

func (d *dependencies) search(a arcID) []topology.Channel {
	switch d.state[a] {
	case cleared:
		return nil
	case onTrail:
		return d.trail[slices.Index(d.trail, d.arcs[a].channel):]
	default:
	}
	d.state[a], d.trail = onTrail, append(d.trail, d.arcs[a].channel)
	for place := range d.follows[a].EachSet() {
		if cycle := d.search(d.first[d.arcs[a].to] + arcID(place)); cycle != nil {
			return cycle
		}
	}
	d.state[a], d.trail = cleared, d.trail[:len(d.trail)-1]
	return nil
}
