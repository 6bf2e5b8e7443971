package routing

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// countRoutes finds the loads of DModK on a tree whose links all work. Uplink u of a subtree carries
// the routes from inside it to the outside NICs whose position is u modulo the uplinks, and those back to such NICs inside.
func (r *treeRouter) countRoutes(health *topology.Health, routes []int64) {
	hosts := r.tree.Hosts()
	rails := r.tree.Shape().Rails
	meet := r.tree.RailsMeetAt()
	for level := range r.tree.Height() {
		t := r.tree.Tier(level)
		uplinks := t.Lanes * t.Cables
		everyone := r.running(health, 0, hosts, uplinks)
		for first := 0; first < hosts; first += t.Span {
			inside := r.running(health, first, min(first+t.Span, hosts), uplinks)
			for rail := range rails {
				// A rail's NICs talk to those on a span of rails, and need not leave the subtree for those on another.
				reached := [2]int{rail, rail + 1}
				near := [2]int{rail, rail + 1}
				if meet <= r.tree.Height() {
					reached = [2]int{0, rails}
				}
				if level >= meet {
					near = reached
				}
				outside := everyone.hosts*int64(reached[1]-reached[0]) - inside.hosts*int64(near[1]-near[0])
				for u := range uplinks {
					link := r.tree.Uplink(rail, level, topology.HostID(first), 0, 0) + topology.LinkID(u)
					routes[link.Up()] += inside.hosts * (everyone.on(u, reached) - inside.on(u, near))
					routes[link.Down()] += inside.on(u, [2]int{rail, rail + 1}) * outside
				}
			}
		}
	}
}

// census counts the running hosts of a range, and their NICs by position modulo some uplinks.
type census struct {
	hosts int64
	// before is by uplink, and then has the NICs on the rails before each.
	before []int64
	stride int
}

func (c *census) on(uplink int, rails [2]int) int64 {
	return c.before[uplink*c.stride+rails[1]] - c.before[uplink*c.stride+rails[0]]
}

func (r *treeRouter) running(health *topology.Health, first, end, uplinks int) census {
	rails := r.tree.Shape().Rails
	c := census{stride: rails + 1, before: make([]int64, uplinks*(rails+1))}
	for host := topology.HostID(first); int(host) < end; host++ {
		if !health.HostUp(host) {
			continue
		}
		c.hosts++
		for rail := range rails {
			c.before[r.tree.Position(host, rail)%uplinks*c.stride+rail+1]++
		}
	}
	for i := range c.before {
		if i%c.stride > 0 {
			c.before[i] += c.before[i-1]
		}
	}
	return c
}

// countDetours corrects the loads of the whole tree for the pairs whose routes cross a failed link.
func (r *detourRouter) countDetours(health *topology.Health, routes []int64) error {
	broken := int64(0)
	for c, count := range routes {
		if !r.health.LinkUp(topology.Channel(c).Link()) {
			broken += count
		}
	}
	if broken > maxTracedRoutes {
		return fmt.Errorf("failed links break %d routes, over the limit of %d that are traced one by one", broken, maxTracedRoutes)
	}
	var path []topology.Channel
	reroute := func(failed topology.Channel, from, to topology.NodeID) {
		source, _ := r.rails.divide(uint32(from))
		target, _ := r.rails.divide(uint32(to))
		if from == to || !health.HostUp(topology.HostID(source)) || !health.HostUp(topology.HostID(target)) {
			return
		}
		// A route that crosses several failed links is moved at the first.
		path = r.treeRouter.Route(path[:0], from, to)
		if i := slices.Index(path, failed); i < 0 || !r.health.PathUp(path[:i]) {
			return
		}
		addRoutes(routes, path, -1)
		path = r.Route(path[:0], from, to)
		addRoutes(routes, path, 1)
	}
	for level := range r.tree.Height() {
		t := r.tree.Tier(level)
		for offset := range t.Copies * t.PerRail {
			if !r.health.LinkUp(t.First + topology.LinkID(offset)) {
				r.eachPairOver(t, offset, reroute)
			}
		}
	}
	return nil
}

// eachPairOver visits the pairs that DModK may send over one link of a tier, in either direction.
func (r *treeRouter) eachPairOver(t fattree.Tier, offset int, visit func(c topology.Channel, from, to topology.NodeID)) {
	rails := int(r.rails.value)
	uplinks := t.Lanes * t.Cables
	link := t.First + topology.LinkID(offset)
	first := offset % t.PerRail / uplinks * t.Span
	isAimedHere := func(nic int) bool {
		return r.tree.Position(topology.HostID(nic/rails), nic%rails)%uplinks == offset%uplinks
	}
	var aimed []topology.NodeID
	for nic := range r.tree.NICs() {
		if isAimedHere(nic) {
			aimed = append(aimed, topology.NodeID(nic))
		}
	}
	for inside := first * rails; inside < min(first+t.Span, r.tree.Hosts())*rails; inside++ {
		if inside%t.Copies != offset/t.PerRail {
			continue
		}
		for _, target := range aimed {
			visit(link.Up(), topology.NodeID(inside), target)
		}
		if isAimedHere(inside) {
			for source := range topology.NodeID(r.tree.NICs()) {
				visit(link.Down(), source, topology.NodeID(inside))
			}
		}
	}
}
