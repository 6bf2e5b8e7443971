package routing

import "github.com/fabricsim/fabricsim/topology"

// detourRouter keeps every route that still works, and spreads the others evenly over what is left.
type detourRouter struct {
	*treeRouter
	health   *topology.Health
	anyShape *shortestRouter
}

func avoiding(health *topology.Health, r *treeRouter) Router {
	if health.AllLinksUp() {
		return r
	}
	return &detourRouter{treeRouter: r, health: health, anyShape: newShortestRouter(health, r.salt)}
}

func (r *detourRouter) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	start := len(path)
	path = r.treeRouter.Route(path, from, to)
	hops := path[start:]
	if r.health.PathUp(hops) {
		return path
	}
	if !r.health.LinkUp(hops[0].Link()) || !r.health.LinkUp(hops[len(hops)-1].Link()) {
		return path[:start]
	}
	if r.climb(hops, from, to, 1, 0) {
		return path
	}
	// No switch is above both ends, so the path must dip through another subtree.
	return r.anyShape.Route(path[:start], from, to)
}

// climb rewrites hops from the given level upwards, going on from column, so that all of them work.
// Trying uplinks in an order that the pair picks makes each usable one equally likely.
func (r *detourRouter) climb(hops []topology.Channel, from, to topology.NodeID, level, column int) bool {
	if level == len(hops)/2 {
		return true
	}
	parents := r.tree.Shape().Up[level]
	var room [64]int
	usable := room[:0]
	for parent := range parents {
		next := column + parent*r.tree.Lanes(level-1)
		if _, ok := r.cable(from, level, next, 0); ok {
			if _, ok := r.cable(to, level, next, 0); ok {
				usable = append(usable, next)
			}
		}
	}
	pick := int(hashPair(r.salt+uint64(level)*0x9e3779b97f4a7c15, from, to))
	for len(usable) > 0 {
		i := pick % len(usable)
		if r.climb(hops, from, to, level+1, usable[i]) {
			up, _ := r.cable(from, level, usable[i], pick/len(usable))
			down, _ := r.cable(to, level, usable[i], pick/len(usable))
			hops[level] = up.Up()
			hops[len(hops)-1-level] = down.Down()
			return true
		}
		usable[i] = usable[len(usable)-1]
		usable = usable[:len(usable)-1]
	}
	return false
}

// cable picks among the working parallel cables above a NIC in one column.
func (r *detourRouter) cable(nic topology.NodeID, level, column, pick int) (topology.LinkID, bool) {
	host, rail := r.rails.divide(uint32(nic))
	var room [16]topology.LinkID
	working := room[:0]
	for cable := range r.tree.Tier(level).Cables {
		if link := r.tree.Uplink(int(rail), level, topology.HostID(host), column, cable); r.health.LinkUp(link) {
			working = append(working, link)
		}
	}
	if len(working) == 0 {
		return 0, false
	}
	return working[pick%len(working)], true
}
