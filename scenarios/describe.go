package scenarios

import (
	"context"

	"github.com/fabricsim/fabricsim/topology"
)

// Description says what a fabric is, at one point of a sweep and in one trial.
type Description struct {
	Hosts    int `json:"hosts"`
	NICs     int `json:"nics"`
	Switches int `json:"switches"`
	Links    int `json:"links"`
	// Bisection is the capacity between the left and the right half of the hosts, one way.
	Bisection float64 `json:"bisection_bits_per_s"`
	// Oversubscription is that of the worst level.
	Oversubscription float64 `json:"oversubscription"`
	Levels           []Level `json:"levels"`
	Routing          string  `json:"routing"`
	Sweep            Swept   `json:"sweep,omitempty"`
	Trial
}

// Level describes the switches of one level, and the links below them.
type Level struct {
	Level    int `json:"level"`
	Switches int `json:"switches"`
	// PortsDown and PortsUp are the most that a switch uses.
	PortsDown int     `json:"ports_down"`
	PortsUp   int     `json:"ports_up"`
	Links     int     `json:"links_down"`
	Rate      float64 `json:"link_bits_per_s"`
	// Oversubscription is the rate of the NICs under a subtree over that of its uplinks. The top has none.
	Oversubscription float64 `json:"oversubscription,omitempty"`
}

// Describe answers what a scenario's fabric is. The scenario needs no job.
func Describe(ctx context.Context, d *Document, options Options) (Answer[Description], error) {
	return ask(ctx, d, options, func(s *study, p *point) (question[Description], error) {
		s.notes.aboutStill(p)
		return question[Description]{cases: 1, answer: func(_ context.Context, site *Site, _ int) (Description, error) {
			description := describe(site)
			description.Routing, description.Sweep = p.routing.Name, p.swept
			return description, nil
		}}, nil
	})
}

func describe(site *Site) Description {
	d := Description{
		Hosts: site.Hosts(), NICs: site.NICs(), Switches: site.Switches(), Links: site.Links(), Trial: site.Trial,
		Bisection: float64(site.Tree.Bisection(site.Health)), Levels: make([]Level, site.Tree.Height()), Oversubscription: 1,
	}
	down, up := make([]int, site.Nodes()), make([]int, site.Nodes())
	for id := range topology.LinkID(site.Links()) {
		link := site.Link(id)
		up[link.Lower]++
		down[link.Upper]++
		level := &d.Levels[site.Level(link.Upper)-1]
		level.Links, level.Rate = level.Links+1, float64(site.Spec(id).Rate)
	}
	for node := topology.NodeID(site.NICs()); int(node) < site.Nodes(); node++ {
		level := &d.Levels[site.Level(node)-1]
		level.Level, level.Switches = site.Level(node), level.Switches+1
		level.PortsDown, level.PortsUp = max(level.PortsDown, down[node]), max(level.PortsUp, up[node])
	}
	for i := range d.Levels[1:] {
		d.Levels[i].Oversubscription = site.Tree.Oversubscription(i + 1)
		d.Oversubscription = max(d.Oversubscription, d.Levels[i].Oversubscription)
	}
	return d
}
