package routing

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Shuffled routes as if the NICs of each leaf had been plugged into its ports in another order, which is the same on
// all leaves. The routes are as good as the router's own, and differ in which of them meet.
func Shuffled(health *topology.Health, router Router, salt uint64) Router {
	m := newMesh(health)
	r := &shuffledRouter{Router: router, exit: m.exit, standIn: make([]topology.NodeID, m.Fabric.NICs())}
	for nic := range r.standIn {
		r.standIn[nic] = topology.NodeID(nic)
	}
	for _, nics := range m.nics {
		order := make([]int, len(nics))
		for i := range order {
			order[i] = i
		}
		slices.SortFunc(order, func(a, b int) int { return cmp.Compare(mix(salt+uint64(a)), mix(salt+uint64(b))) })
		for i, nic := range nics {
			r.standIn[nic] = nics[order[i]]
		}
	}
	return r
}

type shuffledRouter struct {
	Router
	// These are by NIC.
	standIn []topology.NodeID
	exit    []topology.Channel
}

func (r *shuffledRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	start := len(path)
	path = r.Router.Route(path, r.standIn[from], r.standIn[to])
	if len(path) == start {
		return r.Router.Route(path, from, to)
	}
	path[start] = r.exit[from]
	path[len(path)-1] = r.exit[to].Reverse()
	return path
}
