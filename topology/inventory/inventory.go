// Package inventory ties a fabric's graph to what operators know it by: devices, GUIDs, LIDs, port
// numbers and the width and speed of cables.
package inventory

import (
	"fmt"
	"strconv"
	"sync"

	"github.com/fabricsim/fabricsim/topology"
)

// Inventory is a fabric and its parts. It is immutable and safe for concurrent use.
//
// The Fabric holds what can carry a job's traffic. Each cabled port of an HCA is one of its NICs. It
// leaves out routers, aggregation nodes, hosts with no cable, and cables from a switch to itself.
type Inventory struct {
	Parts
	Fabric *topology.Fabric
	// Unrated is set if its file gives no rates, so that all cables have a default one.
	Unrated bool

	devices []int    // by NodeID
	cables  []cabled // by LinkID
	index   func() *index
}

// cabled locates a link's cable, and which of its ends is the lower.
type cabled struct {
	cable int32
	lower uint8
}

func newInventory(parts Parts) *Inventory {
	inv := &Inventory{Parts: parts}
	inv.index = sync.OnceValue(inv.buildIndex)
	return inv
}

// Of takes stock of a generated fabric. Its parts have names and port numbers, but no GUIDs or LIDs.
func Of(f *topology.Fabric) *Inventory {
	inv := newInventory(Parts{Devices: make([]Device, 0, f.Nodes()), Cables: make([]Cable, f.Links())})
	inv.Fabric = f
	inv.devices = make([]int, f.Nodes())
	inv.cables = make([]cabled, f.Links())
	for host := range topology.HostID(f.Hosts()) {
		for rail := range f.Rails(host) {
			inv.Devices = append(inv.Devices, Device{Kind: HCA, Name: f.HostName(host), Unit: UnitName(rail)})
		}
	}
	for n := range topology.NodeID(f.Nodes()) {
		inv.devices[n] = int(n)
		if f.IsSwitch(n) {
			inv.Devices = append(inv.Devices, Device{Kind: Switch, Name: f.NodeName(n), Level: f.Level(n)})
		}
		for port, c := range f.Ports(n) {
			cable := &inv.Cables[c.Link()]
			spec := f.Spec(c.Link())
			cable.Ends[c-c.Link().Up()] = End{Device: int(n), Port: port + 1}
			cable.Rate = spec.Rate
			cable.Latency = spec.Latency
			inv.cables[c.Link()].cable = int32(c.Link())
		}
	}
	return inv
}

// UnitName is the customary name of a host's HCA, counted from zero.
func UnitName(index int) string { return "HCA-" + strconv.Itoa(index+1) }

// DeviceIndex is the place in Devices of a switch, or of the HCA that a NIC is a port of.
func (inv *Inventory) DeviceIndex(n topology.NodeID) int { return inv.devices[n] }

// Device is a switch, or the HCA that a NIC is a port of.
func (inv *Inventory) Device(n topology.NodeID) Device { return inv.Devices[inv.devices[n]] }

// CableIndex is a link's place in Cables.
func (inv *Inventory) CableIndex(l topology.LinkID) int { return int(inv.cables[l].cable) }

// Cable describes a link.
func (inv *Inventory) Cable(l topology.LinkID) Cable { return inv.Cables[inv.cables[l].cable] }

// Exit is the port by which a channel leaves its node.
func (inv *Inventory) Exit(c topology.Channel) End {
	at := inv.cables[c.Link()]
	return inv.Cables[at.cable].Ends[at.lower^uint8(c-c.Link().Up())]
}

// Address is the GUID and LID of a switch, or of a NIC's port.
func (inv *Inventory) Address(n topology.NodeID) (GUID, LID) {
	if inv.Fabric.IsSwitch(n) {
		return inv.Device(n).GUID, inv.Device(n).LID
	}
	port := inv.Exit(inv.Fabric.Ports(n)[0])
	return port.GUID, port.LID
}

// PortName names the port by which a channel leaves its node, as in leaf05[29].
func (inv *Inventory) PortName(c topology.Channel) string {
	return fmt.Sprintf("%s[%d]", inv.Fabric.NodeName(inv.Fabric.Source(c)), inv.Exit(c).Port)
}

// Counts is the hardware as an operator counts it, which may be more than the Fabric holds.
type Counts struct {
	Hosts int
	// NICs counts HCAs, however many of their ports are cabled.
	NICs     int
	Switches int
	// Links counts every cable, and SwitchLinks those with a switch at both ends.
	Links, SwitchLinks   int
	Routers, Aggregators int
}

// Counts counts the parts.
func (inv *Inventory) Counts() Counts {
	var kinds [Aggregator + 1]int
	hosts := make(map[string]bool, inv.Fabric.Hosts())
	for _, device := range inv.Devices {
		kinds[device.Kind]++
		if device.Kind == HCA {
			hosts[device.Name] = true
		}
	}
	counts := Counts{
		Hosts: len(hosts), NICs: kinds[HCA], Switches: kinds[Switch], Links: len(inv.Cables),
		Routers: kinds[Router], Aggregators: kinds[Aggregator],
	}
	for _, cable := range inv.Cables {
		if inv.Devices[cable.Ends[0].Device].Kind == Switch && inv.Devices[cable.Ends[1].Device].Kind == Switch {
			counts.SwitchLinks++
		}
	}
	return counts
}
