package routing

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// countRoutes finds the loads of DModK on a tree whose links all work. Uplink u of a subtree carries
// the routes from inside it to the outside hosts that are u modulo the uplinks, and those back to such hosts inside.
func (r *treeRouter) countRoutes(health *topology.Health, routes []int64) {
	hosts, rails := r.tree.Hosts(), r.tree.Shape().Rails
	otherRails := int64(0)
	if r.tree.RailsMeetAt() <= r.tree.Height() {
		otherRails = int64(rails - 1)
	}
	for level := range r.tree.Height() {
		t := r.tree.Tier(level)
		span, uplinks := t.Span, t.Lanes*t.Cables
		all, allOn := runningByUplink(health, 0, hosts, uplinks)
		changingRail := int64(0) // A pair inside the subtree must leave it to change rail.
		if level < r.tree.RailsMeetAt() {
			changingRail = otherRails
		}
		for first := 0; first < hosts; first += span {
			inside, insideOn := runningByUplink(health, first, min(first+span, hosts), uplinks)
			for u, own := range insideOn {
				for rail := range rails {
					link := r.tree.Uplink(rail, level, topology.HostID(first), 0, 0) + topology.LinkID(u)
					routes[link.Up()] = inside * ((allOn[u]-own)*(1+otherRails) + own*changingRail)
					routes[link.Down()] = own * ((all-inside)*(1+otherRails) + inside*changingRail)
				}
			}
		}
	}
}

// runningByUplink counts the running hosts in a range, in all and by their number modulo the uplinks.
func runningByUplink(health *topology.Health, first, end, uplinks int) (all int64, on []int64) {
	on = make([]int64, uplinks)
	for host := first; host < end; host++ {
		if health.HostUp(topology.HostID(host)) {
			all++
			on[host%uplinks]++
		}
	}
	return all, on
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
		for offset := range int(r.rails.value) * t.PerRail {
			if !r.health.LinkUp(t.First + topology.LinkID(offset)) {
				r.eachPairOver(t, offset, reroute)
			}
		}
	}
	return nil
}

// eachPairOver visits the pairs that DModK may send over one link of a tier, in either direction.
func (r *treeRouter) eachPairOver(t fattree.Tier, offset int, visit func(c topology.Channel, from, to topology.NodeID)) {
	hosts := r.tree.Hosts()
	rails := int(r.rails.value)
	span := t.Span
	uplinks := t.Lanes * t.Cables
	link := t.First + topology.LinkID(offset)
	rail := offset / t.PerRail
	first := offset % t.PerRail / uplinks * span
	u := offset % uplinks
	for host := first; host < min(first+span, hosts); host++ {
		inside := topology.NodeID(host*rails + rail)
		for target := u; target < hosts; target += uplinks {
			for targetRail := range rails {
				visit(link.Up(), inside, topology.NodeID(target*rails+targetRail))
			}
		}
		if host%uplinks == u {
			for source := range topology.NodeID(hosts * rails) {
				visit(link.Down(), source, inside)
			}
		}
	}
}
