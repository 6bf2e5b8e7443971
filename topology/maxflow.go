package topology

import (
	"github.com/fabricsim/fabricsim/topology/units"
)

// FlowNetwork finds a maximum flow by Dinic's method. gonum's searches the whole graph again for
// each path, and a fabric has as many paths as NICs.
type FlowNetwork struct {
	// Spare is what each channel can still carry, and IsSink is by node.
	Spare  []units.Rate
	IsSink []bool
	fabric *Fabric
	depth  []int32
	// tried counts the ports that lead nowhere in this round.
	tried   []int
	reached []NodeID
}

// NewFlowNetwork has no sinks, and no room on any channel.
func NewFlowNetwork(f *Fabric) *FlowNetwork {
	return &FlowNetwork{
		Spare: make([]units.Rate, f.Channels()), IsSink: make([]bool, f.Nodes()),
		fabric: f, depth: make([]int32, f.Nodes()), tried: make([]int, f.Nodes()),
	}
}

// MaxFlow sends all that it can from the sources to the sinks, and leaves in Spare what room is left.
func (n *FlowNetwork) MaxFlow(sources ...NodeID) (total units.Rate) {
	for n.layer(sources) {
		for _, source := range sources {
			for pushed := units.Unlimited; pushed > 0; {
				pushed = n.push(source, units.Unlimited)
				total += pushed
				if total == units.Unlimited {
					return total
				}
			}
		}
	}
	return total
}

// layer numbers the nodes from 1 by their distance from a source, and reports whether it reached a sink.
func (n *FlowNetwork) layer(sources []NodeID) (reached bool) {
	for _, node := range n.reached {
		n.depth[node] = 0
		n.tried[node] = 0
	}
	n.reached = append(n.reached[:0], sources...)
	for _, source := range sources {
		n.depth[source] = 1
	}
	for next := 0; next < len(n.reached); next++ {
		at := n.reached[next]
		reached = reached || n.IsSink[at]
		for _, c := range n.fabric.Ports(at) {
			if n.Spare[c] > 0 && n.depth[n.fabric.Target(c)] == 0 {
				n.depth[n.fabric.Target(c)] = n.depth[at] + 1
				n.reached = append(n.reached, n.fabric.Target(c))
			}
		}
	}
	return reached
}

// push sends up to limit along one path to a sink, and returns how much it sent.
func (n *FlowNetwork) push(at NodeID, limit units.Rate) units.Rate {
	if n.IsSink[at] {
		return limit
	}
	for ports := n.fabric.Ports(at); n.tried[at] < len(ports); n.tried[at]++ {
		c := ports[n.tried[at]]
		if peer := n.fabric.Target(c); n.Spare[c] > 0 && n.depth[peer] == n.depth[at]+1 {
			if pushed := n.push(peer, min(limit, n.Spare[c])); pushed > 0 {
				n.Spare[c] -= pushed
				n.Spare[c.Reverse()] += pushed
				return pushed
			}
		}
	}
	return 0
}
