package topology

import (
	"slices"

	"gonum.org/v1/gonum/graph"
	"gonum.org/v1/gonum/graph/iterator"
	"gonum.org/v1/gonum/graph/simple"
)

// SwitchID numbers the switches from zero, in order of NodeID.
type SwitchID int32

// ArcID numbers the arcs of a Mesh, by the switch that they leave.
type ArcID int32

// NoSwitch stands for none.
const NoSwitch SwitchID = -1

// Arc is a working channel between two switches.
type Arc struct {
	Channel  Channel
	From, To SwitchID
}

// Mesh is the graph of a fabric's switches and the working links between them. It is also a
// [graph.Undirected] of SwitchIDs, whose every iteration has a fixed order.
type Mesh struct {
	Fabric *Fabric
	// Arcs[First[s]:First[s+1]] leave switch s, in port order.
	Arcs  []Arc
	First []ArcID
	nics  NodeID
}

// Mesh lays the working links out as they are now.
func (h *Health) Mesh() Mesh {
	f := h.fabric
	m := Mesh{Fabric: f, nics: NodeID(f.NICs()), First: make([]ArcID, f.Switches()+1), Arcs: make([]Arc, 0, max(0, 2*(f.Links()-f.NICs())))}
	for s := range SwitchID(f.Switches()) {
		for _, c := range f.Ports(m.NodeOf(s)) {
			if peer := f.Target(c); f.IsSwitch(peer) && h.LinkUp(c.Link()) {
				m.Arcs = append(m.Arcs, Arc{c, s, m.SwitchOf(peer)})
			}
		}
		m.First[s+1] = ArcID(len(m.Arcs))
	}
	return m
}

// Switches is their number.
func (m *Mesh) Switches() int { return len(m.First) - 1 }

// NodeOf gives a switch's number in the fabric.
func (m *Mesh) NodeOf(s SwitchID) NodeID { return m.nics + NodeID(s) }

// SwitchOf is the reverse of NodeOf.
func (m *Mesh) SwitchOf(n NodeID) SwitchID { return SwitchID(n - m.nics) }

// Level is that of a switch.
func (m *Mesh) Level(s SwitchID) int { return m.Fabric.Level(m.NodeOf(s)) }

// Leaving lists the arcs from a switch.
func (m *Mesh) Leaving(s SwitchID) []Arc { return m.Arcs[m.First[s]:m.First[s+1]] }

// Neighbours lists the switches that one has arcs to, in order and once each.
func (m *Mesh) Neighbours(s SwitchID) (peers []SwitchID) {
	for _, a := range m.Leaving(s) {
		peers = append(peers, a.To)
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

// Flood fills hops with every switch's distance from the nearest origin, or with far if there is no way.
// Routing runs it once for each leaf, which gonum's search is too slow for: see BenchmarkFlood.
func Flood[N uint16 | int32](m *Mesh, hops []N, far N, origins ...SwitchID) {
	for s := range hops {
		hops[s] = far
	}
	queue := append(make([]SwitchID, 0, len(hops)), origins...)
	for _, s := range origins {
		hops[s] = 0
	}
	for next := 0; next < len(queue) && len(queue) < len(hops); next++ {
		for _, a := range m.Leaving(queue[next]) {
			if hops[a.To] == far {
				hops[a.To] = hops[a.From] + 1
				queue = append(queue, a.To)
			}
		}
	}
}

var _ graph.Undirected = new(Mesh)

// ID implements [graph.Node].
func (s SwitchID) ID() int64 { return int64(s) }

// Node implements [graph.Graph].
func (m *Mesh) Node(id int64) graph.Node {
	if id < 0 || id >= int64(m.Switches()) {
		return nil
	}
	return SwitchID(id)
}

// Nodes implements [graph.Graph].
func (m *Mesh) Nodes() graph.Nodes {
	return iterator.NewImplicitNodes(0, m.Switches(), func(id int) graph.Node { return SwitchID(id) })
}

// From implements [graph.Graph].
func (m *Mesh) From(id int64) graph.Nodes {
	peers := m.Neighbours(SwitchID(id))
	return iterator.NewImplicitNodes(0, len(peers), func(i int) graph.Node { return peers[i] })
}

// HasEdgeBetween implements [graph.Graph].
func (m *Mesh) HasEdgeBetween(x, y int64) bool {
	return slices.ContainsFunc(m.Leaving(SwitchID(x)), func(a Arc) bool { return a.To == SwitchID(y) })
}

// Edge implements [graph.Graph].
func (m *Mesh) Edge(from, to int64) graph.Edge {
	if !m.HasEdgeBetween(from, to) {
		return nil
	}
	return simple.Edge{F: SwitchID(from), T: SwitchID(to)}
}

// EdgeBetween implements [graph.Undirected].
func (m *Mesh) EdgeBetween(x, y int64) graph.Edge { return m.Edge(x, y) }
