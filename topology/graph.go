package topology

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/multi"
)

// Graph shows the working part of a fabric to gonum. Nodes are NodeIDs, lines are cables with
// their LinkID, and every iteration has a fixed order, so that results repeat.
type Graph struct{ health *Health }

var (
	_ graph.Undirected           = Graph{}
	_ graph.UndirectedMultigraph = Graph{}
)

// Graph is the whole fabric as a gonum graph.
func (f *Fabric) Graph() Graph { return NewHealth(f).Graph() }

// Graph is the fabric without its failed links, switches and NICs.
func (h *Health) Graph() Graph { return Graph{health: h} }

// ID implements [graph.Node].
func (n NodeID) ID() int64 { return int64(n) }

// Node implements [graph.Graph].
func (g Graph) Node(id int64) graph.Node {
	if id < 0 || id >= int64(g.health.fabric.Nodes()) || !g.health.NodeUp(NodeID(id)) {
		return nil
	}
	return NodeID(id)
}

// Nodes implements [graph.Graph].
func (g Graph) Nodes() graph.Nodes {
	var nodes []graph.Node
	for id := range int64(g.health.fabric.Nodes()) {
		if node := g.Node(id); node != nil {
			nodes = append(nodes, node)
		}
	}
	return iterator.NewOrderedNodes(nodes)
}

// From implements [graph.Graph].
func (g Graph) From(id int64) graph.Nodes {
	if g.Node(id) == nil {
		return graph.Empty
	}
	var peers []NodeID
	for _, c := range g.health.fabric.Ports(NodeID(id)) {
		if g.health.LinkUp(c.Link()) {
			peers = append(peers, g.health.fabric.Target(c))
		}
	}
	slices.Sort(peers)
	nodes := make([]graph.Node, 0, len(peers))
	for _, peer := range slices.Compact(peers) {
		nodes = append(nodes, peer)
	}
	return iterator.NewOrderedNodes(nodes)
}

// Lines implements [graph.Multigraph].
func (g Graph) Lines(from, to int64) graph.Lines {
	if g.Node(from) == nil || g.Node(to) == nil {
		return graph.Empty
	}
	var lines []graph.Line
	for _, link := range g.health.fabric.LinksBetween(NodeID(from), NodeID(to)) {
		if g.health.LinkUp(link) {
			lines = append(lines, multi.Line{F: NodeID(from), T: NodeID(to), UID: int64(link)})
		}
	}
	return iterator.NewOrderedLines(lines)
}

// Edge implements [graph.Graph]. The edge holds all parallel cables.
func (g Graph) Edge(from, to int64) graph.Edge {
	lines := g.Lines(from, to)
	if lines.Len() == 0 {
		return nil
	}
	return multi.Edge{F: NodeID(from), T: NodeID(to), Lines: lines}
}

// HasEdgeBetween implements [graph.Graph].
func (g Graph) HasEdgeBetween(x, y int64) bool { return g.Edge(x, y) != nil }

// EdgeBetween implements [graph.Undirected].
func (g Graph) EdgeBetween(x, y int64) graph.Edge { return g.Edge(x, y) }

// LinesBetween implements [graph.UndirectedMultigraph].
func (g Graph) LinesBetween(x, y int64) graph.Lines { return g.Lines(x, y) }
