package fattree

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// wire lists every NIC, switch and cable in the order that Uplink and Vertex assume.
func (t *Tree) wire(specs []topology.LinkSpec) topology.Wiring {
	s := t.shape
	w := topology.Wiring{
		FirstNIC: make([]topology.NodeID, s.Hosts+1),
		Links:    make([]topology.Link, 0, t.tiers[t.Height()].First),
		Specs:    specs,
		NodeName: t.nodeName,
		HostName: hostName,

		Connected: true,
		Symmetric: true,
	}
	for host := range w.FirstNIC {
		w.FirstNIC[host] = topology.NodeID(host * s.Rails)
	}
	for level := range t.Height() {
		w.Levels = append(w.Levels, slices.Repeat([]uint8{uint8(level + 1)}, t.SwitchesAt(level+1))...)
		for rail := range t.tiers[level].Copies {
			w.Links = t.appendTier(w.Links, rail, level, uint16(level%len(specs)))
		}
	}
	return w
}

func (t *Tree) appendTier(links []topology.Link, rail, level int, spec uint16) []topology.Link {
	tier := t.tiers[level]
	children := topology.NodeID(tier.Lanes / t.shape.Up[level])
	for host := topology.HostID(0); int(host) < t.shape.Hosts; host += topology.HostID(tier.Span) {
		lower, upper := t.Vertex(rail, level, host, 0), t.Vertex(rail, level+1, host, 0)
		for range tier.Cables {
			for lane := range topology.NodeID(tier.Lanes) {
				links = append(links, topology.Link{Lower: lower + lane%children, Upper: upper + lane, Spec: spec})
			}
		}
	}
	return links
}
