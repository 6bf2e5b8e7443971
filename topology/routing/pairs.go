package routing

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology"
)

// maxTracedRoutes bounds the routes that are followed one by one to find loads or credit loops.
const maxTracedRoutes = 1 << 28

// runningNICs lists the NICs of the hosts that are up.
func runningNICs(health *topology.Health) (nics []topology.NodeID) {
	f := health.Fabric()
	for host := range topology.HostID(f.Hosts()) {
		if !health.HostUp(host) {
			continue
		}
		for rail := range f.Rails(host) {
			nics = append(nics, f.NIC(host, rail))
		}
	}
	return nics
}

// sources sorts NICs into groups whose routes differ only in the first hop. Under tables, the NICs
// of one switch are such a group.
type sources struct {
	nics    []topology.NodeID
	groups  [][]topology.NodeID
	groupOf []int // by NIC
}

func groupSources(health *topology.Health, router Router) (sources, error) {
	s := sources{nics: runningNICs(health), groupOf: make([]int, health.Fabric().NICs())}
	tables, _ := router.(*Tables)
	byLeaf := map[switchID]int{}
	for _, nic := range s.nics {
		group := len(s.groups)
		if tables != nil && tables.leaf[nic] != noSwitch {
			if _, known := byLeaf[tables.leaf[nic]]; !known {
				byLeaf[tables.leaf[nic]] = group
			}
			group = byLeaf[tables.leaf[nic]]
		}
		if group == len(s.groups) {
			s.groups = append(s.groups, nil)
		}
		s.groups[group] = append(s.groups[group], nic)
		s.groupOf[nic] = group
	}
	if tables == nil && int64(len(s.groups))*int64(len(s.nics)) > maxTracedRoutes {
		return s, fmt.Errorf("this routing must be traced pair by pair, and %d NICs are over the limit of %d pairs", len(s.nics), maxTracedRoutes)
	}
	return s, nil
}

// trace visits the route from each group to each NIC, if there is one, with the number of pairs that it stands for.
func (s sources) trace(router Router, visit func(group int, to topology.NodeID, path []topology.Channel, pairs int64)) {
	var path []topology.Channel
	for _, to := range s.nics {
		for group, members := range s.groups {
			from := members[0]
			pairs := len(members)
			if s.groupOf[to] == group {
				pairs--
				if from == to {
					from = members[pairs]
				}
			}
			if pairs == 0 {
				continue
			}
			path = router.Route(path[:0], from, to)
			if len(path) > 0 {
				visit(group, to, path, int64(pairs))
			}
		}
	}
}
