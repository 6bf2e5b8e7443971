package survey

import (
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// Loads sums up the routes between all ordered pairs of NICs of running hosts. See [routing.Loads].
type Loads struct {
	MaxLinkRoutes int64  `json:"max_link_routes"`
	Busiest       string `json:"busiest_link,omitempty"`
	Unused        int    `json:"unused_link_directions"`
	Pairs         int64  `json:"nic_pairs"`
	// Unrouted counts the pairs that cables join but the routing does not. Examples has the first few.
	Unrouted int64       `json:"unrouted_nic_pairs"`
	Examples [][2]string `json:"unrouted_examples,omitempty"`
	// CreditLoop is a cycle of link directions. It is empty if there is none, and nil if the fabric is
	// too large to check.
	CreditLoop []string `json:"credit_loop"`
	// LinkRoutes has each working direction of each link between switches.
	LinkRoutes []LinkRoutes `json:"link_routes,omitempty"`
}

// LinkRoutes is the load of one link direction. Its ends are ports, such as leaf05[29].
type LinkRoutes struct {
	From   string `json:"from"`
	To     string `json:"to"`
	Routes int64  `json:"routes"`
}

// Limits on the lists in Loads.
const (
	mostExamples = 10
	// maxListedLinks is the most links that a fabric may have for Loads.LinkRoutes to be filled in.
	maxListedLinks = 1 << 17
)

func countLoads(v visit) (*Loads, error) {
	router, err := v.Router()
	if err != nil {
		return nil, err
	}
	counted, err := routing.CountLoads(v.Health, router)
	if err != nil {
		return nil, &settings.KeyError{Key: "fabric.routing", Err: err}
	}
	l := &Loads{MaxLinkRoutes: counted.MaxLinkRoutes, Unused: counted.Unused, Pairs: counted.Pairs, Unrouted: counted.Unreachable - counted.Apart}
	if counted.Busiest != routing.NoChannel {
		l.Busiest = v.ChannelName(counted.Busiest)
	}
	if l.Unrouted > 0 {
		l.Examples = unrouted(v.Health, router, min(int(l.Unrouted), mostExamples))
	}
	if v.Links() <= maxListedLinks {
		l.LinkRoutes = listRoutes(v, counted.Routes)
	}
	loop, err := routing.CreditLoop(v.Health, router)
	if err != nil {
		v.point.Note("credit loops were not looked for: %v", err)
		return l, nil
	}
	l.CreditLoop = []string{}
	for _, c := range loop {
		l.CreditLoop = append(l.CreditLoop, v.ChannelName(c))
	}
	return l, nil
}

func listRoutes(v visit, routes []int64) (list []LinkRoutes) {
	for c := range topology.Channel(v.Channels()) {
		if v.IsSwitch(v.Link(c.Link()).Lower) && v.Health.LinkUp(c.Link()) {
			list = append(list, LinkRoutes{v.Inventory().PortName(c), v.Inventory().PortName(c.Reverse()), routes[c]})
		}
	}
	return list
}

func unrouted(health *topology.Health, router routing.Router, wanted int) (pairs [][2]string) {
	f := health.Fabric()
	pieces := health.Pieces(topology.AllLevels)
	var path []topology.Channel
	for from := range topology.NodeID(f.NICs()) {
		for to := range topology.NodeID(f.NICs()) {
			if from == to || pieces[from] != pieces[to] {
				continue
			}
			path = router.Route(path[:0], from, to)
			if len(path) > 0 || !health.HostUp(f.HostOf(from)) || !health.HostUp(f.HostOf(to)) {
				continue
			}
			pairs = append(pairs, [2]string{f.NodeName(from), f.NodeName(to)})
			if len(pairs) == wanted {
				return pairs
			}
		}
	}
	return pairs
}
