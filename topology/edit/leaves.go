package edit

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/internal/pattern"
)

// AddLeaves adds leaves, each with as many hosts as the fullest of its peers. If those hosts have
// NICs on other leaves, as on other rails, each addition brings a copy of these too.
type AddLeaves struct{ Count int }

func (e AddLeaves) apply(d *draft) error {
	if err := checkCount(e.Count); err != nil {
		return err
	}
	f := d.fabric
	if f.TopLevel() < 2 {
		return errors.New("the fabric has no spine to cable a new leaf to")
	}
	// A new leaf takes its uplinks from the best-cabled of its family, and its hosts from the fullest.
	bestCabled := map[topology.NodeID]topology.NodeID{}
	fullest := map[topology.NodeID]topology.NodeID{}
	for _, family := range pattern.Families(f, 1, pattern.Up) {
		for _, leaf := range family {
			bestCabled[leaf] = family[0]
		}
		fullest[family[0]] = slices.MaxFunc(family, func(a, b topology.NodeID) int { return len(pattern.Hosts(f, a)) - len(pattern.Hosts(f, b)) })
	}
	var racks [][]topology.HostID
	seen := map[topology.HostID]bool{}
	for _, model := range d.models(1, pattern.Up) {
		if hosts := d.hostsOn(fullest[model]); len(hosts) > 0 && !seen[hosts[0]] {
			racks = append(racks, hosts)
			for _, host := range hosts {
				seen[host] = true
			}
		}
	}
	if racks == nil {
		return errors.New("the fabric has no leaf with hosts to copy")
	}
	for i := range e.Count {
		if err := d.copyRack(racks[i%len(racks)], bestCabled); err != nil {
			return err
		}
	}
	return nil
}

// copyRack copies some hosts and the leaves that they are on.
func (d *draft) copyRack(hosts []topology.HostID, bestCabled map[topology.NodeID]topology.NodeID) error {
	copies := map[topology.NodeID]int{}
	var leaves []topology.NodeID
	for _, host := range hosts {
		err := d.copyHost(host, func(s topology.NodeID) int {
			if d.fabric.Level(s) > 1 {
				return d.old.DeviceIndex(s)
			}
			if _, known := copies[s]; !known {
				copies[s] = d.copySwitch(s)
				leaves = append(leaves, s)
			}
			return copies[s]
		})
		if err != nil {
			return err
		}
	}
	for _, leaf := range leaves {
		if err := d.copyTrunks(bestCabled[leaf], copies[leaf]); err != nil {
			return err
		}
	}
	return nil
}

// RemoveLeaves removes the leaves in the list Names, with the hosts that have no other cable. Or else,
// Count times, it removes the last host's leaf, all hosts on it, and their other leaves if these are left empty.
type RemoveLeaves struct {
	Count int
	Names string
}

func (e RemoveLeaves) apply(d *draft) error {
	f := d.fabric
	leaves := pattern.SwitchesAt(f, 1)
	if err := checkRemoval(e.Count, e.Names, len(leaves), "leaves"); err != nil {
		return err
	}
	if e.Names != "" {
		return d.removeNamed(e.Names, "leaf", func(level int) bool { return level == 1 })
	}
	isGone := func(n topology.NodeID) bool { return d.goneDevices[d.old.DeviceIndex(n)] }
	left := e.Count
	for host := topology.HostID(f.Hosts() - 1); host >= 0 && left > 0; host-- {
		if nic := f.NIC(host, 0); !isGone(nic) && f.Level(d.switchOf(nic)) == 1 {
			left--
			for _, neighbour := range d.hostsOn(d.switchOf(nic)) {
				d.removeHost(neighbour)
			}
		}
	}
	for _, leaf := range leaves {
		ports := pattern.Hosts(f, leaf)
		if len(ports) > 0 && !slices.ContainsFunc(ports, func(c topology.Channel) bool { return !isGone(f.Target(c)) }) {
			d.goneDevices[d.old.DeviceIndex(leaf)] = true
		}
	}
	return nil
}
