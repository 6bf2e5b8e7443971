package inventory

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// index finds nodes. A key that leads to several is ambiguous.
type index struct {
	names map[string][]topology.NodeID
	// aliases are in lower case, and count only where no name matches exactly.
	aliases map[string][]topology.NodeID
	guids   map[GUID][]topology.NodeID
	lids    map[LID][]topology.NodeID
}

func enter[K comparable](m map[K][]topology.NodeID, key K, n topology.NodeID) {
	var unknown K
	if nodes := m[key]; key != unknown && (len(nodes) == 0 || nodes[len(nodes)-1] != n) {
		m[key] = append(nodes, n)
	}
}

func (inv *Inventory) buildIndex() *index {
	x := &index{map[string][]topology.NodeID{}, map[string][]topology.NodeID{}, map[GUID][]topology.NodeID{}, map[LID][]topology.NodeID{}}
	for n := range topology.NodeID(inv.Fabric.Nodes()) {
		device := inv.Device(n)
		name := inv.Fabric.NodeName(n)
		enter(x.names, name, n)
		enter(x.names, device.Name, n)
		for _, alias := range []string{name, device.Name, device.Description} {
			enter(x.aliases, strings.ToLower(alias), n)
		}
		guid, lid := inv.Address(n)
		enter(x.guids, guid, n)
		if lid.Assigned() {
			enter(x.lids, lid, n)
		}
	}
	for n := range topology.NodeID(inv.Fabric.NICs()) {
		if guid := inv.Device(n).GUID; x.guids[guid] == nil {
			enter(x.guids, guid, n)
		}
	}
	return x
}

var (
	guidPattern = regexp.MustCompile(`^(?:(?:0x|[hs]-)([0-9a-f]{5,16})|([0-9a-f]{13,16}))$`)
	lidPattern  = regexp.MustCompile(`^(?:lid[ :=]*)?(?:(\d{1,5})|0x([0-9a-f]{1,4}))$`)
)

// find lists the nodes that text stands for, at least one.
func (inv *Inventory) find(text string) ([]topology.NodeID, error) {
	x := inv.index()
	text = strings.TrimSpace(text)
	lower := strings.ToLower(text)
	nodes := x.names[text]
	if nodes == nil {
		nodes = x.aliases[lower]
	}
	if nodes != nil {
		return nodes, nil
	}
	if parts := lidPattern.FindStringSubmatch(lower); parts != nil {
		decimal, _ := strconv.ParseUint(parts[1], 10, 16)
		hexadecimal, _ := strconv.ParseUint(parts[2], 16, 16)
		nodes = x.lids[LID(decimal+hexadecimal)]
	} else if parts := guidPattern.FindStringSubmatch(strings.ReplaceAll(lower, ":", "")); parts != nil {
		guid, _ := strconv.ParseUint(parts[1]+parts[2], 16, 64)
		nodes = x.guids[GUID(guid)]
	}
	if nodes != nil {
		return nodes, nil
	}
	if i := slices.IndexFunc(inv.Devices, func(d Device) bool { return strings.EqualFold(d.Name, text) }); i >= 0 {
		return nil, fmt.Errorf("%s (%v) has no cable that can carry a job's traffic", text, inv.Devices[i].Kind)
	}
	return nil, fmt.Errorf("no host, NIC or switch has the name, GUID or LID %q", text)
}

// Node finds a switch or a NIC by its name, description, GUID (0x2c90300a00010) or LID (12, 0xc or
// "lid 12"). A host's name stands for its first NIC.
func (inv *Inventory) Node(text string) (topology.NodeID, error) {
	nodes, err := inv.find(text)
	if err != nil {
		return 0, err
	}
	f := inv.Fabric
	first := nodes[0]
	for _, other := range nodes[1:] {
		if f.IsSwitch(other) || f.HostOf(other) != f.HostOf(first) {
			return 0, fmt.Errorf("%q could be %s or %s; give a GUID", text, f.NodeName(first), f.NodeName(other))
		}
	}
	return first, nil
}

// Host finds a host by its name, or by anything that finds one of its NICs.
func (inv *Inventory) Host(text string) (topology.HostID, error) {
	n, err := inv.Node(text)
	if err != nil {
		return 0, err
	}
	if inv.Fabric.IsSwitch(n) {
		return 0, fmt.Errorf("%s is a switch, not a host", text)
	}
	return inv.Fabric.HostOf(n), nil
}

// Hosts finds the hosts of a list such as node[001-128], in the order written.
func (inv *Inventory) Hosts(list string) ([]topology.HostID, error) { return findAll(list, inv.Host) }

// Nodes finds the switches and NICs of a list such as spine[01-04], in the order written.
func (inv *Inventory) Nodes(list string) ([]topology.NodeID, error) { return findAll(list, inv.Node) }

func findAll[ID any](list string, find func(string) (ID, error)) ([]ID, error) {
	names, err := hostlist.Expand(list)
	if err != nil {
		return nil, err
	}
	ids := make([]ID, len(names))
	for i, name := range names {
		if ids[i], err = find(name); err != nil {
			return nil, err
		}
	}
	return ids, nil
}

// HostList writes hosts as a list that [Inventory.Hosts] reads.
func (inv *Inventory) HostList(hosts []topology.HostID) string {
	names := make([]string, len(hosts))
	for i, host := range hosts {
		names[i] = inv.Fabric.HostName(host)
	}
	return hostlist.Compress(names)
}
