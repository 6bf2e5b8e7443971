package inventory

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Build makes the fabric that parts describe, and takes over their slices. HCAs of one Name form a
// host, with its NICs in order of Unit and port. Switches are numbered in order of GUID.
//
// Hosts are in leaf order: those of one subtree are adjacent at every level, subtrees follow their
// first host by name, and the hosts of a leaf follow its ports. A host's first NIC places it.
func Build(parts Parts) (*Inventory, error) {
	if err := parts.CheckSize(); err != nil {
		return nil, err
	}
	b := builder{Inventory: newInventory(parts)}
	b.nameDevices()
	if err := b.chooseCables(); err != nil {
		return nil, err
	}
	b.groupHosts()
	b.orderSwitches()
	b.wire()
	if !slices.ContainsFunc(b.switches, func(d int) bool { return b.Devices[d].Level > 0 }) {
		for s, level := range inferLevels(b.Fabric) {
			b.Devices[b.switches[s]].Level = level
		}
		b.wire()
	}
	b.orderHostsByLeaf()
	b.wire()
	return b.Inventory, nil
}

type builder struct {
	*Inventory
	// links holds the cables that are in the fabric, as yet with no lower ends.
	links    []topology.Link
	specs    []topology.LinkSpec
	hosts    [][]plug
	switches []int
}

// plug is one end of a link.
type plug struct {
	link topology.LinkID
	side int
}

func (b *builder) end(p plug) *End { return &b.Cables[b.cables[p.link].cable].Ends[p.side] }

func (b *builder) nameDevices() {
	uses := map[string]int{}
	for _, device := range b.Devices {
		if device.Kind != HCA {
			uses[device.Name]++
		}
	}
	for i := range b.Devices {
		device := &b.Devices[i]
		if device.Name == "" || device.Kind != HCA && uses[device.Name] > 1 {
			device.Name = device.Kind.Label(cmp.Or(device.GUID, GUID(i)))
		}
	}
}

// Label is what ibnetdiscover calls a device, such as S-0002c90300a00010.
func (k Kind) Label(guid GUID) string { return fmt.Sprintf("%c-%016x", "HSRH"[k], uint64(guid)) }

// chooseCables picks the cables that can carry a job's traffic. Of several in one port, the first counts.
func (b *builder) chooseCables() error {
	taken := make(map[[2]int]bool, 2*len(b.Cables))
	specs := map[topology.LinkSpec]int{}
	for i, cable := range b.Cables {
		usable := cable.Ends[0].Device != cable.Ends[1].Device || b.Devices[cable.Ends[0].Device].Kind == HCA
		for _, end := range cable.Ends {
			device := &b.Devices[end.Device]
			port := [2]int{end.Device, end.Port}
			if taken[port] {
				b.Damage.Addf(cable.Line, "port %d of %s has a second cable, which is left out", end.Port, device.Name)
			}
			usable = usable && !taken[port] && (device.Kind == HCA || device.Kind == Switch)
			taken[port] = true
		}
		if !usable {
			continue
		}
		spec := topology.LinkSpec{Rate: cable.Rate, Latency: cable.Latency}
		if _, known := specs[spec]; !known {
			specs[spec] = len(b.specs)
			b.specs = append(b.specs, spec)
		}
		switch {
		case cable.Rate <= 0:
			return fmt.Errorf("line %d: the cable has no known rate, so one must be given", cable.Line)
		case len(b.specs) > math.MaxUint16:
			return fmt.Errorf("line %d: the fabric is over the limit of %d kinds of cable", cable.Line, math.MaxUint16)
		}
		b.cables = append(b.cables, cabled{cable: int32(i)})
		b.links = append(b.links, topology.Link{Spec: uint16(specs[spec])})
	}
	return nil
}

// groupHosts leaves the hosts in order of name.
func (b *builder) groupHosts() {
	var nics []plug
	for link := range topology.LinkID(len(b.links)) {
		for side := range 2 {
			if p := (plug{link, side}); b.Devices[b.end(p).Device].Kind == HCA {
				nics = append(nics, p)
			}
		}
	}
	slices.SortFunc(nics, func(p, q plug) int {
		x, y := &b.Devices[b.end(p).Device], &b.Devices[b.end(q).Device]
		if x.Name != y.Name {
			return hostlist.Compare(x.Name, y.Name)
		}
		return cmp.Or(hostlist.Compare(x.Unit, y.Unit), cmp.Compare(x.GUID, y.GUID), b.end(p).Device-b.end(q).Device, b.end(p).Port-b.end(q).Port)
	})
	known := map[string]bool{}
	for _, nic := range nics {
		if name := b.Devices[b.end(nic).Device].Name; !known[name] {
			known[name] = true
			b.hosts = append(b.hosts, nil)
		}
		b.hosts[len(b.hosts)-1] = append(b.hosts[len(b.hosts)-1], nic)
	}
	for _, device := range b.Devices {
		if device.Kind == HCA && !known[device.Name] {
			known[device.Name] = true
			b.Damage.Addf(0, "host %s has no cable, so no job can use it", device.Name)
		}
	}
}

// orderSwitches puts those with no GUID last, as they are listed.
func (b *builder) orderSwitches() {
	for i, device := range b.Devices {
		if device.Kind == Switch {
			b.switches = append(b.switches, i)
		}
	}
	slices.SortStableFunc(b.switches, func(x, y int) int { return cmp.Compare(b.Devices[x].GUID-1, b.Devices[y].GUID-1) })
}

func (b *builder) orderHostsByLeaf() {
	f := b.Fabric
	places := make([][]int, f.Hosts())
	for level := max(f.TopLevel(), 1); level > 0; level-- {
		subtrees := topology.NewHealth(f).Pieces(level)
		for host := range places {
			places[host] = append(places[host], int(subtrees[f.NIC(topology.HostID(host), 0)]))
		}
	}
	firstHost := map[topology.NodeID]int{} // by leaf, since leaves that are cabled together share a subtree
	for host := range places {
		down := f.Ports(f.NIC(topology.HostID(host), 0))[0].Reverse()
		if _, known := firstHost[f.Source(down)]; !known {
			firstHost[f.Source(down)] = host
		}
		places[host] = append(places[host], firstHost[f.Source(down)], b.Exit(down).Port, host)
	}
	slices.SortFunc(places, slices.Compare)
	byName := slices.Clone(b.hosts)
	for host, place := range places {
		b.hosts[host] = byName[place[len(place)-1]]
	}
}

// wire makes the Fabric from the present order of the hosts and levels of the switches.
func (b *builder) wire() {
	inv := b.Inventory
	w := topology.Wiring{
		FirstNIC: []topology.NodeID{0}, Links: b.links, Specs: b.specs, NodeName: inv.nodeName,
		HostName:   func(h topology.HostID) string { return inv.Device(inv.Fabric.NIC(h, 0)).Name },
		SwitchGUID: func(s topology.NodeID) uint64 { return uint64(inv.Device(s).GUID) },
		PortNumber: func(c topology.Channel) int { return inv.Exit(c).Port },
	}
	ends := make([][2]topology.NodeID, len(b.links))
	b.devices = b.devices[:0]
	for _, nics := range b.hosts {
		for _, nic := range nics {
			ends[nic.link][nic.side] = topology.NodeID(len(b.devices))
			b.devices = append(b.devices, b.end(nic).Device)
		}
		w.FirstNIC = append(w.FirstNIC, topology.NodeID(len(b.devices)))
	}
	nodeOf := make([]topology.NodeID, len(b.Devices))
	for _, device := range b.switches {
		nodeOf[device] = topology.NodeID(len(b.devices))
		b.devices = append(b.devices, device)
		w.Levels = append(w.Levels, uint8(min(max(b.Devices[device].Level, 1), topology.AllLevels)))
	}
	for link, nodes := range ends {
		var levels [2]int
		for side, end := range b.Cables[b.cables[link].cable].Ends {
			if device := &b.Devices[end.Device]; device.Kind == Switch {
				nodes[side] = nodeOf[end.Device]
				levels[side] = device.Level
			}
		}
		lower := uint8(0)
		if cmp.Or(levels[0]-levels[1], int(nodes[0]-nodes[1])) > 0 {
			lower = 1
		}
		b.cables[link].lower = lower
		w.Links[link].Lower = nodes[lower]
		w.Links[link].Upper = nodes[lower^1]
	}
	b.Fabric = topology.New(w)
}

// nodeName names NICs as a generated tree does: by host, and by rail if the host has several.
func (inv *Inventory) nodeName(n topology.NodeID) string {
	if f := inv.Fabric; !f.IsSwitch(n) {
		if host := f.HostOf(n); f.Rails(host) > 1 {
			return inv.Device(n).Name + "." + strconv.Itoa(int(n-f.NIC(host, 0)))
		}
	}
	return inv.Device(n).Name
}
