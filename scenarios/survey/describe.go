package survey

import (
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/audit"
)

// Description says what a fabric is, at one point of a sweep and in one trial.
type Description struct {
	// The counts are those of the hardware. See [inventory.Counts].
	Hosts       int `json:"hosts"`
	NICs        int `json:"nics"`
	Switches    int `json:"switches"`
	Links       int `json:"links"`
	Routers     int `json:"routers,omitempty"`
	Aggregators int `json:"aggregation_nodes,omitempty"`
	// Bisection is the capacity between the left and the right half of the hosts, one way.
	Bisection float64 `json:"bisection_bits_per_s"`
	// Oversubscription is that of the worst level.
	Oversubscription float64    `json:"oversubscription"`
	Levels           []Level    `json:"levels"`
	Routing          string     `json:"routing"`
	Sweep            spec.Swept `json:"sweep,omitempty"`
	sites.Trial
}

// Level describes the switches of one level, and the links below them.
type Level struct {
	Level    int `json:"level"`
	Switches int `json:"switches"`
	// PortsDown and PortsUp are the most that a switch uses.
	PortsDown int `json:"ports_down"`
	PortsUp   int `json:"ports_up"`
	Links     int `json:"links_down"`
	// LinksAcross join switches of this level, and PortsAcross is the most that one switch has.
	LinksAcross int `json:"links_across,omitempty"`
	PortsAcross int `json:"ports_across,omitempty"`
	// Rate is that of the fastest of the links down.
	Rate float64 `json:"link_bits_per_s"`
	// Oversubscription is the rate of the NICs under a subtree over that of its uplinks. The top has none.
	Oversubscription float64 `json:"oversubscription,omitempty"`
}

// describeSite counts and measures the fabric.
func describeSite(site *sites.Site, swept spec.Swept) Description {
	counts := site.Counts()
	d := Description{
		Hosts: counts.Hosts, NICs: counts.NICs, Switches: counts.Switches, Links: counts.Links, Routers: counts.Routers, Aggregators: counts.Aggregators,
		Oversubscription: 1, Routing: site.Routing.Name, Sweep: swept, Trial: site.Trial,
	}
	var oversubscription func(level int) float64
	if site.Tree != nil {
		d.Bisection = float64(site.Tree.Bisection(site.Health))
		oversubscription = site.Tree.Oversubscription
	} else {
		d.Bisection = float64(audit.Bisection(site.Health))
		oversubscription = func(level int) float64 { return audit.Oversubscription(topology.NewHealth(site.Fabric), level) }
	}
	d.Levels = describeLevels(site.Fabric)
	for i := range len(d.Levels) - 1 {
		d.Levels[i].Oversubscription = oversubscription(i + 1)
		d.Oversubscription = max(d.Oversubscription, d.Levels[i].Oversubscription)
	}
	return d
}

func describeLevels(f *topology.Fabric) []Level {
	levels := make([]Level, f.TopLevel())
	down := make([]int, f.Nodes())
	up := make([]int, f.Nodes())
	across := make([]int, f.Nodes())
	for id := range topology.LinkID(f.Links()) {
		if link := f.Link(id); f.Level(link.Upper) > f.Level(link.Lower) {
			up[link.Lower]++
			down[link.Upper]++
			level := &levels[f.Level(link.Upper)-1]
			level.Links++
			level.Rate = max(level.Rate, float64(f.Spec(id).Rate))
		} else if f.IsSwitch(link.Lower) {
			across[link.Lower]++
			across[link.Upper]++
			levels[f.Level(link.Lower)-1].LinksAcross++
		}
	}
	for i := range levels {
		levels[i].Level = i + 1
	}
	for node := topology.NodeID(f.NICs()); int(node) < f.Nodes(); node++ {
		level := &levels[f.Level(node)-1]
		level.Switches++
		level.PortsDown = max(level.PortsDown, down[node])
		level.PortsAcross = max(level.PortsAcross, across[node])
		level.PortsUp = max(level.PortsUp, up[node])
	}
	return levels
}
