package audit

import (
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// flowNetwork finds a maximum flow by Dinic's method. gonum's searches the whole graph again for
// each path, and a fabric has as many paths as NICs.
type flowNetwork struct {
	fabric *topology.Fabric
	// spare is by channel, and the rest by node.
	spare  []units.Rate
	isSink []bool
	depth  []int32
	// tried counts the ports that lead nowhere in this round.
	tried []int
}

func (n *flowNetwork) maxFlow(sources []topology.NodeID) (total units.Rate) {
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
func (n *flowNetwork) layer(sources []topology.NodeID) (reached bool) {
	clear(n.depth)
	clear(n.tried)
	queue := append(make([]topology.NodeID, 0, len(n.depth)), sources...)
	for _, source := range sources {
		n.depth[source] = 1
	}
	for ; len(queue) > 0; queue = queue[1:] {
		reached = reached || n.isSink[queue[0]]
		for _, c := range n.fabric.Ports(queue[0]) {
			if peer := n.fabric.Target(c); n.spare[c] > 0 && n.depth[peer] == 0 {
				n.depth[peer], queue = n.depth[queue[0]]+1, append(queue, peer)
			}
		}
	}
	return reached
}

// push sends up to limit along one path to a sink, and returns how much it sent.
func (n *flowNetwork) push(at topology.NodeID, limit units.Rate) units.Rate {
	if n.isSink[at] {
		return limit
	}
	for ports := n.fabric.Ports(at); n.tried[at] < len(ports); n.tried[at]++ {
		c := ports[n.tried[at]]
		if peer := n.fabric.Target(c); n.spare[c] > 0 && n.depth[peer] == n.depth[at]+1 {
			if pushed := n.push(peer, min(limit, n.spare[c])); pushed > 0 {
				n.spare[c] -= pushed
				n.spare[c.Reverse()] += pushed
				return pushed
			}
		}
	}
	return 0
}
