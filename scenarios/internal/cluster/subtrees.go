package cluster

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/traverse"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/topology"
)

// HostsUnder lists the hosts that a switch reaches by going only down.
func (m *Cluster) HostsUnder(top topology.NodeID) (hosts []topology.HostID) {
	if m.Tree != nil {
		first, last := m.Tree.HostsUnder(top)
		return lists.Hosts(int(first), int(last)+1)
	}
	mesh := m.mesh()
	level := func(n graph.Node) int { return mesh.Level(n.(topology.SwitchID)) }
	descent := traverse.BreadthFirst{
		Traverse: func(e graph.Edge) bool { return level(e.To()) < level(e.From()) },
		Visit: func(n graph.Node) {
			for _, c := range m.Ports(mesh.NodeOf(n.(topology.SwitchID))) {
				if below := m.Target(c); !m.IsSwitch(below) {
					hosts = append(hosts, m.HostOf(below))
				}
			}
		},
	}
	descent.Walk(&mesh, mesh.SwitchOf(top), nil)
	return lists.Set(hosts)
}

// StandsForSubtree holds for one switch on top of each subtree at a level: the leftmost of the first rail.
func (m *Cluster) StandsForSubtree(level int) func(topology.NodeID) bool {
	onLevel := func(node topology.NodeID) bool { return m.IsSwitch(node) && m.Level(node) == level }
	if m.Tree != nil {
		return func(node topology.NodeID) bool {
			if !onLevel(node) {
				return false
			}
			first, _ := m.Tree.HostsUnder(node)
			return node == m.Tree.Vertex(0, level, first, 0)
		}
	}
	subtrees := topology.NewHealth(m.Fabric).Pieces(level)
	wanted := make([]bool, m.Nodes())
	stands := make([]bool, m.Nodes())
	for host := range topology.HostID(m.Hosts()) {
		wanted[subtrees[m.NIC(host, 0)]] = true
	}
	for _, node := range lists.Matching(m.Nodes(), onLevel) {
		stands[node] = wanted[subtrees[node]]
		wanted[subtrees[node]] = false
	}
	return func(node topology.NodeID) bool { return stands[node] }
}

// Racks cuts the hosts into runs of a size or, if that is zero, into those whose first NICs share a leaf.
func (m *Cluster) Racks(size int) [][]topology.HostID {
	hosts := lists.Hosts(0, m.Hosts())
	if size > 0 {
		return slices.Collect(slices.Chunk(hosts, size))
	}
	leaf := func(host int) topology.NodeID { return m.Target(m.Ports(m.NIC(hosts[host], 0))[0]) }
	var racks [][]topology.HostID
	for first, end := 0, 1; end <= len(hosts); end++ {
		if end == len(hosts) || leaf(end) != leaf(first) {
			racks = append(racks, hosts[first:end:end])
			first = end
		}
	}
	return racks
}
