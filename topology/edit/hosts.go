package edit

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
)

// AddHosts adds hosts to the leaves that are there. Each copies the NICs of a host beside it.
type AddHosts struct {
	Count int
	// Leaves lists the switches to add to. Empty means all leaves with compute hosts. The emptiest fills first.
	Leaves string
}

func (e AddHosts) apply(d *draft) error {
	if err := checkCount(e.Count); err != nil {
		return err
	}
	leaves, models, err := e.places(d)
	if err != nil {
		return err
	}
	nics := make([]int, d.fabric.Nodes())
	for nic := range topology.NodeID(d.fabric.NICs()) {
		nics[d.switchOf(nic)]++
	}
	for added := 0; added < e.Count; {
		if len(leaves) == 0 {
			return fmt.Errorf("the leaves have %w for some: only %d more hosts fit", ErrNoFreePort, added)
		}
		leaf := slices.MinFunc(leaves, func(a, b topology.NodeID) int { return nics[a] - nics[b] })
		if _, usable := d.freePort(d.old.DeviceIndex(leaf)); !usable {
			leaves = slices.DeleteFunc(leaves, func(s topology.NodeID) bool { return s == leaf })
			continue
		}
		err := d.copyHost(models[leaf], func(s topology.NodeID) int {
			nics[s]++
			return d.old.DeviceIndex(s)
		})
		added++
		if err != nil {
			return err
		}
	}
	return nil
}

// places lists the leaves to add to, and for each a compute host on it, or else one that has the most NICs.
func (e AddHosts) places(d *draft) (leaves []topology.NodeID, models map[topology.NodeID]topology.HostID, err error) {
	f := d.fabric
	usual := f.UsualRails()
	isUsual := func(host topology.HostID) bool { return f.Rails(host) == usual }
	if e.Leaves == "" {
		leaves = slices.DeleteFunc(pattern.SwitchesAt(f, 1), func(s topology.NodeID) bool { return !slices.ContainsFunc(d.hostsOn(s), isUsual) })
	} else if leaves, err = d.old.Nodes(e.Leaves); err != nil {
		return nil, nil, err
	}
	models = map[topology.NodeID]topology.HostID{}
	for _, leaf := range leaves {
		hosts := d.hostsOn(leaf)
		if hosts == nil || !f.IsSwitch(leaf) {
			return nil, nil, fmt.Errorf("%s is not a switch with a host to copy", f.NodeName(leaf))
		}
		models[leaf] = slices.MaxFunc(hosts, func(a, b topology.HostID) int { return f.Rails(a) - f.Rails(b) })
		if i := slices.IndexFunc(hosts, isUsual); i >= 0 {
			models[leaf] = hosts[i]
		}
	}
	return leaves, models, nil
}

// RemoveHosts removes the hosts in the list Names, or else the last Count.
type RemoveHosts struct {
	Count int
	Names string
}

func (e RemoveHosts) apply(d *draft) error {
	if err := checkRemoval(e.Count, e.Names, d.fabric.Hosts(), "hosts"); err != nil {
		return err
	}
	hosts, err := d.old.Hosts(e.Names)
	for i := range e.Count {
		hosts = append(hosts, topology.HostID(d.fabric.Hosts()-1-i))
	}
	for _, host := range hosts {
		d.removeHost(host)
	}
	return err
}

func (d *draft) removeHost(host topology.HostID) {
	for rail := range d.fabric.Rails(host) {
		d.goneDevices[d.old.DeviceIndex(d.fabric.NIC(host, rail))] = true
	}
}

// switchOf is the far end of a NIC's cable.
func (d *draft) switchOf(nic topology.NodeID) topology.NodeID {
	return d.fabric.Target(d.fabric.Ports(nic)[0])
}

func (d *draft) hostsOn(s topology.NodeID) (hosts []topology.HostID) {
	for _, c := range pattern.Hosts(d.fabric, s) {
		hosts = append(hosts, d.fabric.HostOf(d.fabric.Target(c)))
	}
	slices.Sort(hosts)
	return slices.Compact(hosts)
}

// copyHost adds a host like the model. For each switch that the model is on, place gives the device
// that the new host is on.
func (d *draft) copyHost(model topology.HostID, place func(topology.NodeID) int) error {
	name := d.nameAfter(d.fabric.HostName(model))
	hcas := map[int]int{}
	for rail := range d.fabric.Rails(model) {
		nic := d.fabric.NIC(model, rail)
		if !d.fabric.IsSwitch(d.switchOf(nic)) {
			return errors.New("a host that is cabled straight to another cannot be copied")
		}
		old := d.old.DeviceIndex(nic)
		if _, known := hcas[old]; !known {
			hcas[old] = d.copyDevice(nic, name)
		}
		if err := d.connect(hcas[old], place(d.switchOf(nic))); err != nil {
			return err
		}
	}
	return nil
}
