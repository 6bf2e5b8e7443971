package routing

import "github.com/fabricsim/fabricsim/topology"

// Switches are numbered from zero in a mesh, and arcs by the switch that they leave.
type (
	switchID int32
	arcID    int32
)

// noSwitch is the leaf of a NIC whose link has failed or leads to another NIC.
const noSwitch switchID = -1

// arc is a working channel between two switches.
type arc struct {
	channel  topology.Channel
	from, to switchID
}

// mesh is the working part of a fabric, laid out for work on its switches.
type mesh struct {
	fabric *topology.Fabric
	// arcs[first[s]:first[s+1]] leave switch s, in port order.
	first []arcID
	arcs  []arc
	// arcOf is by channel, and means nothing for a channel that is no arc.
	arcOf []arcID
	// nics lists the NICs on each switch, in port order.
	nics [][]topology.NodeID
	// leaf and exit are by NIC.
	leaf []switchID
	exit []topology.Channel
}

func newMesh(health *topology.Health) *mesh {
	f := health.Fabric()
	m := &mesh{
		fabric: f, first: make([]arcID, 1, f.Switches()+1), arcOf: make([]arcID, f.Channels()),
		nics: make([][]topology.NodeID, f.Switches()), leaf: make([]switchID, f.NICs()), exit: make([]topology.Channel, f.NICs()),
	}
	for nic := range topology.NodeID(f.NICs()) {
		if m.leaf[nic], m.exit[nic] = noSwitch, f.Ports(nic)[0]; !health.LinkUp(m.exit[nic].Link()) {
			m.exit[nic] = NoChannel
		}
	}
	for s := range switchID(f.Switches()) {
		for _, c := range f.Ports(m.node(s)) {
			switch peer := f.Target(c); {
			case !health.LinkUp(c.Link()):
			case f.IsSwitch(peer):
				m.arcOf[c] = arcID(len(m.arcs))
				m.arcs = append(m.arcs, arc{c, s, switchID(int(peer) - f.NICs())})
			default:
				m.leaf[peer], m.nics[s] = s, append(m.nics[s], peer)
			}
		}
		m.first = append(m.first, arcID(len(m.arcs)))
	}
	return m
}

func (m *mesh) switches() int                   { return len(m.nics) }
func (m *mesh) node(s switchID) topology.NodeID { return topology.NodeID(len(m.leaf) + int(s)) }
func (m *mesh) level(s switchID) int            { return m.fabric.Level(m.node(s)) }
func (m *mesh) from(s switchID) []arc           { return m.arcs[m.first[s]:m.first[s+1]] }

// leaves lists the switches that have NICs.
func (m *mesh) leaves() (leaves []switchID) {
	for s, nics := range m.nics {
		if len(nics) > 0 {
			leaves = append(leaves, switchID(s))
		}
	}
	return leaves
}

// far stands for the hops to a switch that cannot be reached. Adding to it does not overflow.
const far int32 = 1 << 30

// measure fills hops with every switch's distance from the nearest origin.
func (m *mesh) measure(hops []int32, origins ...switchID) {
	for s := range hops {
		hops[s] = far
	}
	queue := append(make([]switchID, 0, len(hops)), origins...)
	for _, s := range origins {
		hops[s] = 0
	}
	for next := 0; next < len(queue); next++ {
		for _, a := range m.from(queue[next]) {
			if hops[a.to] == far {
				hops[a.to], queue = hops[a.from]+1, append(queue, a.to)
			}
		}
	}
}
