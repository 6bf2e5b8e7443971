package edit

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

// draft is a copy of a fabric's parts under one edit. Indices of devices and cables hold until finish.
type draft struct {
	old *inventory.Inventory
	// fabric is the old one.
	fabric *topology.Fabric
	inventory.Parts
	morePorts bool

	goneDevices, goneCables map[int]bool
	// usual is the usual cable by the level of its lower end.
	usual []inventory.Cable
	// taken holds the cabled ports, and lowestFree where to look for another, by device.
	taken      map[[2]int]bool
	lowestFree map[int]int
	// lastNames holds the highest-numbered name of each stem.
	lastNames map[string]hostlist.Name
}

func newDraft(inv *inventory.Inventory) *draft {
	d := &draft{
		old: inv, fabric: inv.Fabric, Parts: inventory.Parts{Devices: slices.Clone(inv.Devices), Cables: slices.Clone(inv.Cables)},
		goneDevices: map[int]bool{}, goneCables: map[int]bool{},
		taken: map[[2]int]bool{}, lowestFree: map[int]int{}, lastNames: map[string]hostlist.Name{},
	}
	for _, tier := range pattern.Tiers(inv.Fabric) {
		d.usual = append(d.usual, pattern.UsualCable(inv, tier))
	}
	for _, cable := range d.Cables {
		for _, end := range cable.Ends {
			d.taken[[2]int{end.Device, end.Port}] = true
		}
	}
	for _, device := range d.Devices {
		name := hostlist.Split(device.Name)
		if last, known := d.lastNames[name.Stem]; name.Width > 0 && (!known || name.Number > last.Number) {
			d.lastNames[name.Stem] = name
		}
	}
	return d
}

// nameAfter continues the numbering of the names that are like the given one.
func (d *draft) nameAfter(model string) string {
	stem := model + "-"
	if name := hostlist.Split(model); name.Width > 0 {
		stem = name.Stem
	}
	last, known := d.lastNames[stem]
	if !known {
		last = hostlist.Name{Stem: stem, Number: 1}
	}
	d.lastNames[stem] = last.Next()
	return last.Next().String()
}

// copyDevice adds a device like an old node's, with no cable, GUID or LID.
func (d *draft) copyDevice(model topology.NodeID, name string) int {
	device := d.old.Device(model)
	d.Devices = append(d.Devices, inventory.Device{Kind: device.Kind, Name: name, Unit: device.Unit, Ports: device.Ports, Level: device.Level})
	return len(d.Devices) - 1
}

func (d *draft) copySwitch(model topology.NodeID) int {
	return d.copyDevice(model, d.nameAfter(d.fabric.NodeName(model)))
}

// freePort is a device's lowest port with no cable, and whether it may be used.
func (d *draft) freePort(device int) (port int, usable bool) {
	port = max(d.lowestFree[device], 1)
	for d.taken[[2]int{device, port}] {
		port++
	}
	d.lowestFree[device] = port
	ports := d.Devices[device].Ports
	return port, ports == 0 || port <= ports || d.morePorts
}

// connect cables two devices on their lowest free ports.
func (d *draft) connect(a, b int) error {
	level := min(d.Devices[a].Level, d.Devices[b].Level)
	for d.usual[level].Rate == 0 && level > 0 {
		level--
	}
	cable := d.usual[level]
	for side, index := range [2]int{a, b} {
		device := &d.Devices[index]
		port, usable := d.freePort(index)
		if !usable {
			return fmt.Errorf("%s has %w: all %d are cabled", device.Name, ErrNoFreePort, device.Ports)
		}
		d.taken[[2]int{index, port}] = true
		if device.Ports > 0 {
			device.Ports = max(device.Ports, port)
		}
		cable.Ends[side] = inventory.End{Device: index, Port: port}
		if device.Kind == inventory.Switch {
			cable.Ends[side].GUID = device.GUID
			cable.Ends[side].LID = device.LID
		}
	}
	d.Cables = append(d.Cables, cable)
	return d.CheckSize()
}

// finish drops what was removed, and any other device than a switch that lost its last cable with a switch.
func (d *draft) finish() (*inventory.Inventory, error) {
	var cables []inventory.Cable
	orphaned := make([]bool, len(d.Devices))
	cabled := make([]bool, len(d.Devices))
	for i, cable := range d.Cables {
		a, b := cable.Ends[0].Device, cable.Ends[1].Device
		if d.goneDevices[a] || d.goneDevices[b] {
			orphaned[a], orphaned[b] = true, true
		} else if !d.goneCables[i] {
			cables = append(cables, cable)
			cabled[a] = true
			cabled[b] = true
		}
	}
	var devices []inventory.Device
	renumbered := make([]int, len(d.Devices))
	for i, device := range d.Devices {
		if !d.goneDevices[i] && (device.Kind == inventory.Switch || cabled[i] || !orphaned[i]) {
			renumbered[i] = len(devices)
			devices = append(devices, device)
		}
	}
	for i := range cables {
		for side, end := range cables[i].Ends {
			cables[i].Ends[side].Device = renumbered[end.Device]
		}
	}
	return inventory.Build(inventory.Parts{Devices: devices, Cables: cables})
}
