package routing

import "github.com/fabricsim/fabricsim/topology"

// Loads counts the routes between all ordered pairs of NICs of running hosts.
type Loads struct {
	// Routes is by channel.
	Routes []int64
	// MaxLinkRoutes is the most routes on one channel between switches, and Busiest the first such
	// channel, or [NoChannel] if there is none.
	MaxLinkRoutes int64
	Busiest       topology.Channel
	// Unused counts the working channels between switches that no route takes.
	Unused int
	// Unreachable counts those of the Pairs that have no route. Of these, Apart are not joined by any
	// working cables, as NICs on separate rails are not. The rest are the routing's fault.
	Pairs, Unreachable, Apart int64
}

// CountLoads finds the loads of any router. Those of [DModK] take time linear in the links, and
// those of [Tables] in leaves times NICs. Any other is asked for every pair, up to [maxTracedRoutes].
func CountLoads(health *topology.Health, router Router) (Loads, error) {
	f := health.Fabric()
	l := Loads{Routes: make([]int64, f.Channels()), Busiest: NoChannel}
	if err := l.count(health, router); err != nil {
		return Loads{}, err
	}
	nics := runningNICs(health)
	pieces := health.Pieces(topology.AllLevels)
	l.Pairs = int64(len(nics)) * int64(len(nics)-1)
	l.Unreachable = l.Pairs
	l.Apart = l.Pairs
	sizes := make([]int64, f.NICs())
	for _, nic := range nics {
		l.Unreachable -= l.Routes[f.Ports(nic)[0]]
		l.Apart -= 2 * sizes[pieces[nic]]
		sizes[pieces[nic]]++
	}
	for c := range topology.Channel(f.Channels()) {
		if !f.IsSwitch(f.Link(c.Link()).Lower) || !health.LinkUp(c.Link()) {
			continue
		}
		if l.Routes[c] == 0 {
			l.Unused++
		} else if l.Routes[c] > l.MaxLinkRoutes {
			l.MaxLinkRoutes = l.Routes[c]
			l.Busiest = c
		}
	}
	return l, nil
}

func (l *Loads) count(health *topology.Health, router Router) error {
	switch r := router.(type) {
	case *treeRouter:
		if !r.hashed {
			r.countRoutes(health, l.Routes)
			return nil
		}
	case *detourRouter:
		if !r.hashed {
			r.countRoutes(health, l.Routes)
			return r.countDetours(health, l.Routes)
		}
	}
	s, err := groupSources(health, router)
	if err != nil {
		return err
	}
	f := health.Fabric()
	reached := make([]int64, len(s.groups))
	s.trace(router, func(group int, to topology.NodeID, path []topology.Channel, pairs int64) {
		addRoutes(l.Routes, path[1:], pairs)
		reached[group]++
		if s.groupOf[to] == group {
			l.Routes[f.Ports(to)[0]]-- // The others of its group reach it, but it sends nothing to itself.
		}
	})
	for _, nic := range s.nics {
		l.Routes[f.Ports(nic)[0]] += reached[s.groupOf[nic]]
	}
	return nil
}

func addRoutes(routes []int64, path []topology.Channel, count int64) {
	for _, c := range path {
		routes[c] += count
	}
}
