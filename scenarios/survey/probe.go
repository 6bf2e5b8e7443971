package survey

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// probeSize is that of a management datagram, which ibping sends and gets back.
const probeSize units.Bytes = 256

// Probe is a simulated round trip on an idle fabric.
type Probe struct {
	From Node `json:"from"`
	To   Node `json:"to"`
	// Lost says why there was no answer.
	Lost      string            `json:"lost,omitempty"`
	RoundTrip scenarios.Seconds `json:"round_trip_s"`
	// Hops is the way out of a trace.
	Hops []Hop `json:"hops,omitempty"`
}

// Hop is a cable and the node at its far end.
type Hop struct {
	Exit  int    `json:"exit_port"`
	Cable string `json:"cable"`
	Entry int    `json:"entry_port"`
	Node
	// RoundTrip is the time for an answer from this node, which comes back the way that it went.
	RoundTrip scenarios.Seconds `json:"round_trip_s"`
}

func probeAll(ctx context.Context, v visit, key string, pairs []string, trace bool) (probes []Probe, err error) {
	for _, pair := range pairs {
		ends, err := v.Ends([]string{pair})
		if err != nil {
			return nil, &settings.KeyError{Key: key, Err: err}
		}
		if ends[0] == ends[1] {
			return nil, settings.Errorf(key, "both ends are %s", v.NodeName(ends[0]))
		}
		if f := v.point.Fabric; f.Link.Latency+f.Switch.Latency+f.NIC.Latency == 0 {
			v.point.Note("the fabric has no latencies, so a round trip is only the time to send its bytes; a fabric.preset such as edr has them")
		}
		p, err := probe(ctx, v, ends[0], ends[1], trace)
		if err != nil {
			return nil, err
		}
		probes = append(probes, p)
	}
	return probes, nil
}

func probe(ctx context.Context, v visit, from, to topology.NodeID, trace bool) (Probe, error) {
	inv := v.Inventory()
	p := Probe{From: describeNode(inv, from), To: describeNode(inv, to)}
	router, err := v.Router()
	if err != nil {
		return p, err
	}
	out, lost := way(v.Site, router, from, to)
	if trace {
		if p.Hops, err = hopsOf(ctx, v, out); err != nil {
			return p, err
		}
	}
	p.Lost = lost
	if lost != "" {
		return p, nil
	}
	back, lost := way(v.Site, router, to, from)
	p.Lost = lost
	if lost == "" {
		p.RoundTrip, err = roundTrip(ctx, v, out, back)
	}
	return p, err
}

// way is the path between two nodes, or else the reason that there is none. Routings serve only NICs,
// so that to or from a switch is a shortest one.
func way(site *scenarios.Site, router routing.Router, from, to topology.NodeID) (path []topology.Channel, lost string) {
	for _, end := range []topology.NodeID{from, to} {
		if !site.Health.NodeUp(end) || !site.IsSwitch(end) && !site.Health.HostUp(site.HostOf(end)) {
			return nil, site.NodeName(end) + " is down"
		}
	}
	distances := site.Health.Distances(to)
	if distances[from] < 0 {
		return nil, fmt.Sprintf("no working cables join %s and %s", site.NodeName(from), site.NodeName(to))
	}
	if !site.IsSwitch(from) && !site.IsSwitch(to) {
		path = router.Route(nil, from, to)
		if len(path) == 0 {
			return nil, fmt.Sprintf("there is no route from %s to %s", site.NodeName(from), site.NodeName(to))
		}
		return path, ""
	}
	for at := from; at != to; at = site.Target(path[len(path)-1]) {
		ports := site.Ports(at)
		path = append(path, ports[slices.IndexFunc(ports, func(c topology.Channel) bool {
			return site.Health.LinkUp(c.Link()) && distances[site.Target(c)] < distances[at]
		})])
	}
	return path, ""
}

func retraced(path []topology.Channel) (back []topology.Channel) {
	for _, c := range slices.Backward(path) {
		back = append(back, c.Reverse())
	}
	return back
}

// roundTrip times a ping-pong between two hosts that stand in for the ends, joined by copies of the
// cables on the two paths.
func roundTrip(ctx context.Context, v visit, out, back []topology.Channel) (scenarios.Seconds, error) {
	catalog := scenarios.StandardCatalog()
	pingpong, err := catalog.Operation("pingpong")
	if err != nil {
		return 0, err
	}
	plan, err := catalog.AlgorithmsOf(pingpong)[0].Build(&algos.Job{Operation: pingpong, Ranks: 2, Size: probeSize, Element: 1})
	if err != nil {
		return 0, err
	}
	fabric, router := standIn(v.Fabric, out, back)
	result, err := sim.Run(ctx, sim.Config{
		Fabric: fabric, Router: router, Hardware: v.point.Fabric.Spec, Job: sim.Job{Schedule: plan, Hosts: []topology.HostID{0, 1}},
	})
	return scenarios.Seconds(result.Time.Seconds()), err
}

// fixedRoutes has the one route from each of two NICs.
type fixedRoutes [2][]topology.Channel

func (r fixedRoutes) Route(path []topology.Channel, from, _ topology.NodeID) []topology.Channel {
	return append(path, r[from]...)
}

func standIn(f *topology.Fabric, out, back []topology.Channel) (_ *topology.Fabric, routes fixedRoutes) {
	w := topology.Wiring{
		FirstNIC: []topology.NodeID{0, 1, 2}, Connected: true,
		NodeName: func(topology.NodeID) string { return "probe" }, HostName: func(topology.HostID) string { return "probe" },
	}
	for sender, path := range [][]topology.Channel{out, back} {
		at := topology.NodeID(sender)
		for i, c := range path {
			next := topology.NodeID(1 - sender)
			if i+1 < len(path) {
				next = topology.NodeID(2 + len(w.Levels))
				w.Levels = append(w.Levels, 1)
			}
			routes[sender] = append(routes[sender], topology.LinkID(len(w.Links)).Up())
			w.Links = append(w.Links, topology.Link{Lower: at, Upper: next, Spec: uint16(len(w.Specs))})
			w.Specs = append(w.Specs, f.Spec(c.Link()))
			at = next
		}
	}
	return topology.New(w), routes
}

func hopsOf(ctx context.Context, v visit, path []topology.Channel) (hops []Hop, err error) {
	inv := v.Inventory()
	for i, c := range path {
		cable := inv.Cable(c.Link())
		hop := Hop{Exit: inv.Exit(c).Port, Cable: kindOfCable(cable.Signal, cable.Rate), Entry: inv.Exit(c.Reverse()).Port, Node: describeNode(inv, v.Target(c))}
		if hop.RoundTrip, err = roundTrip(ctx, v, path[:i+1], retraced(path[:i+1])); err != nil {
			return nil, err
		}
		hops = append(hops, hop)
	}
	return hops, nil
}
