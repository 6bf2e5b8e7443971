package routing

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

type (
	switchID = topology.SwitchID
	arcID    = topology.ArcID
	arc      = topology.Arc
)

// noSwitch is the leaf of a NIC whose link has failed or leads to another NIC.
const noSwitch = topology.NoSwitch

// far stands for the hops to a switch that cannot be reached. Adding to it does not overflow.
const far int32 = 1 << 30

// mesh is the graph of switches, with the NICs that hang on it.
type mesh struct {
	topology.Mesh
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
		Mesh: health.Mesh(), arcOf: make([]arcID, f.Channels()), nics: make([][]topology.NodeID, f.Switches()),
		leaf: slices.Repeat([]switchID{noSwitch}, f.NICs()), exit: slices.Repeat([]topology.Channel{NoChannel}, f.NICs()),
	}
	for i, a := range m.Arcs {
		m.arcOf[a.Channel] = arcID(i)
	}
	for nic := range topology.NodeID(f.NICs()) {
		if exit := f.Ports(nic)[0]; health.LinkUp(exit.Link()) {
			m.exit[nic] = exit
		}
	}
	for s := range switchID(f.Switches()) {
		for _, c := range f.Ports(m.NodeOf(s)) {
			if nic := f.Target(c); !f.IsSwitch(nic) && health.LinkUp(c.Link()) {
				m.leaf[nic] = s
				m.nics[s] = append(m.nics[s], nic)
			}
		}
	}
	return m
}

// leaves lists the switches that have NICs.
func (m *mesh) leaves() (leaves []switchID) {
	for s, nics := range m.nics {
		if len(nics) > 0 {
			leaves = append(leaves, switchID(s))
		}
	}
	return leaves
}

// measure fills hops with every switch's distance from the nearest origin.
func (m *mesh) measure(hops []int32, origins ...switchID) {
	topology.Flood(&m.Mesh, hops, far, origins...)
}
