package routing

import "github.com/fabricsim/fabricsim/topology"

// maxCachedDistances bounds the memory of a shortestRouter, in entries of four bytes.
const maxCachedDistances = 1 << 25

// shortestRouter takes a shortest working path through any graph, hashing over equal choices.
type shortestRouter struct {
	health    *topology.Health
	salt      uint64
	distances map[topology.NodeID][]int32 // by the destination's switch
}

func newShortestRouter(health *topology.Health, salt uint64) *shortestRouter {
	return &shortestRouter{health: health, salt: salt, distances: map[topology.NodeID][]int32{}}
}

// Route expects the destination's own link to work.
func (r *shortestRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	fabric := r.health.Fabric()
	lastHop := fabric.Ports(to)[0].Reverse()
	distances := r.distancesTo(fabric.Source(lastHop))
	if distances[from] < 0 {
		return path
	}
	var closer []topology.Channel
	for at := from; distances[at] > 0; at = fabric.Target(path[len(path)-1]) {
		closer = closer[:0]
		for _, c := range fabric.Ports(at) {
			if r.health.LinkUp(c.Link()) && distances[fabric.Target(c)] < distances[at] {
				closer = append(closer, c)
			}
		}
		path = append(path, closer[int(hashPair(r.salt+mix(uint64(at)), from, to))%len(closer)])
	}
	return append(path, lastHop)
}

func (r *shortestRouter) distancesTo(leaf topology.NodeID) []int32 {
	distances, known := r.distances[leaf]
	if !known {
		distances = r.health.Distances(leaf)
		if len(r.distances)*len(distances) > maxCachedDistances {
			clear(r.distances)
		}
		r.distances[leaf] = distances
	}
	return distances
}
