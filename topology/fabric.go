// Package topology says what is cabled to what, and which parts of it work.
package topology

import (
	"cmp"
	"fmt"
	"math/bits"
	"slices"
	"sort"
	"sync"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on the size of a fabric.
const (
	MaxHosts = 1 << 24
	MaxLinks = 1 << 27
)

// HostID numbers hosts from zero, left to right.
type HostID int32

// NodeID numbers the things that cables plug into: first all NICs, host by host, then all switches.
type NodeID int32

// LinkID numbers cables from zero.
type LinkID int32

// Channel is one direction of a link. The two directions do not share capacity.
type Channel int32

// Up is the direction from the link's lower end to its upper end.
func (l LinkID) Up() Channel { return Channel(2 * l) }

// Down is the direction from the link's upper end to its lower end.
func (l LinkID) Down() Channel { return Channel(2*l + 1) }

// Link is the cable that c belongs to.
func (c Channel) Link() LinkID { return LinkID(c >> 1) }

// Reverse is the other direction of the same cable.
func (c Channel) Reverse() Channel { return c ^ 1 }

// LinkSpec is what a kind of cable can do.
type LinkSpec struct {
	Rate    units.Rate
	Latency units.Time
}

// Link is one cable. Lower is the end nearer the hosts, if either is.
type Link struct {
	Lower, Upper NodeID
	Spec         uint16 // an index into Wiring.Specs
}

// Wiring is the raw description from which a Fabric is made.
type Wiring struct {
	// FirstNIC[h] is host h's first NIC. One more entry gives the number of NICs.
	FirstNIC []NodeID
	// Levels has one entry per switch. Leaves are at level 1.
	Levels []uint8
	Links  []Link
	Specs  []LinkSpec
	// NodeName and HostName give the names that users see.
	NodeName func(NodeID) string
	HostName func(HostID) string
	// PortNumber, if not nil, is the port by which a channel leaves its node.
	PortNumber func(Channel) int
	// SwitchGUID, if not nil, gives a switch's GUID, or zero if it has none.
	SwitchGUID func(NodeID) uint64
	// Connected promises that every host reaches every other while no link has failed, which
	// saves a search.
	Connected bool
	// Symmetric promises a fat tree in which traffic that leaves a subtree can use all its uplinks alike.
	Symmetric bool
}

// Fabric is an immutable graph of NICs and switches, safe for concurrent use.
type Fabric struct {
	wiring  Wiring
	ports   func() portTable
	bundles func() *Bundles
}

// New makes a Fabric, which takes over the slices of w.
func New(w Wiring) *Fabric {
	f := &Fabric{wiring: w}
	f.ports = sync.OnceValue(f.buildPorts)
	f.bundles = sync.OnceValue(f.buildBundles)
	return f
}

// WithRates is the same fabric with another rate for each link.
func (f *Fabric) WithRates(rateOf func(LinkID) units.Rate) *Fabric {
	w := f.wiring
	w.Links = slices.Clone(w.Links)
	w.Specs = nil
	w.Symmetric = false
	for link := range LinkID(len(w.Links)) {
		spec := LinkSpec{Rate: rateOf(link), Latency: f.Spec(link).Latency}
		index := slices.Index(w.Specs, spec)
		if index < 0 {
			index = len(w.Specs)
			w.Specs = append(w.Specs, spec)
		}
		w.Links[link].Spec = uint16(index)
	}
	return New(w)
}

// Hosts is the number of hosts.
func (f *Fabric) Hosts() int { return len(f.wiring.FirstNIC) - 1 }

// NICs is the number of NICs, and so the NodeID of the first switch.
func (f *Fabric) NICs() int { return int(f.wiring.FirstNIC[f.Hosts()]) }

// Switches is the number of switches.
func (f *Fabric) Switches() int { return len(f.wiring.Levels) }

// Nodes is the number of NICs and switches.
func (f *Fabric) Nodes() int { return f.NICs() + f.Switches() }

// Links is the number of cables.
func (f *Fabric) Links() int { return len(f.wiring.Links) }

// Channels is the number of link directions.
func (f *Fabric) Channels() int { return 2 * f.Links() }

// Rails is the number of NICs in a host.
func (f *Fabric) Rails(h HostID) int { return int(f.wiring.FirstNIC[h+1] - f.wiring.FirstNIC[h]) }

// UsualRails is the number of NICs in a compute host: that of the kind of host that holds the most NICs.
func (f *Fabric) UsualRails() (usual int) {
	nics := map[int]int{}
	for host := range HostID(f.Hosts()) {
		rails := f.Rails(host)
		nics[rails] += rails
		if nics[rails] > nics[usual] || nics[rails] == nics[usual] && rails > usual {
			usual = rails
		}
	}
	return usual
}

// NIC is a host's NIC on the given rail.
func (f *Fabric) NIC(h HostID, rail int) NodeID { return f.wiring.FirstNIC[h] + NodeID(rail) }

// HostOf is the host that holds a NIC. It takes logarithmic time.
func (f *Fabric) HostOf(nic NodeID) HostID {
	return HostID(sort.Search(f.Hosts(), func(h int) bool { return f.wiring.FirstNIC[h+1] > nic }))
}

// IsSwitch tells switches from NICs.
func (f *Fabric) IsSwitch(n NodeID) bool { return int(n) >= f.NICs() }

// Level is 0 for a NIC, 1 for a leaf switch, and so on upwards.
func (f *Fabric) Level(n NodeID) int {
	if !f.IsSwitch(n) {
		return 0
	}
	return int(f.wiring.Levels[int(n)-f.NICs()])
}

// TopLevel is the level of the highest switch, or 0 if there is none. It looks at every switch.
func (f *Fabric) TopLevel() (top int) {
	for _, level := range f.wiring.Levels {
		top = max(top, int(level))
	}
	return top
}

// OpenSMOrder compares two switches by the order in which OpenSM visits them, which settles its ties.
// On a little-endian host that is by GUID with the bytes reversed. Without GUIDs it is by NodeID.
func (f *Fabric) OpenSMOrder(a, b NodeID) int {
	if guid := f.wiring.SwitchGUID; guid != nil && guid(a) != guid(b) {
		return cmp.Compare(bits.ReverseBytes64(guid(a)), bits.ReverseBytes64(guid(b)))
	}
	return cmp.Compare(a, b)
}

// Link describes a cable.
func (f *Fabric) Link(l LinkID) Link { return f.wiring.Links[l] }

// Spec is a cable's rate and latency.
func (f *Fabric) Spec(l LinkID) LinkSpec {
	if len(f.wiring.Specs) == 1 {
		return f.wiring.Specs[0]
	}
	return f.wiring.Specs[f.wiring.Links[l].Spec]
}

// FastestRate is the rate of the fastest kind of link.
func (f *Fabric) FastestRate() (fastest units.Rate) {
	for _, spec := range f.wiring.Specs {
		fastest = max(fastest, spec.Rate)
	}
	return fastest
}

// PathSpec is the rate of a path's slowest link and the sum of its latencies.
func (f *Fabric) PathSpec(path []Channel) LinkSpec {
	if specs := f.wiring.Specs; len(specs) == 1 {
		return LinkSpec{Rate: specs[0].Rate, Latency: specs[0].Latency.Times(len(path))}
	}
	whole := LinkSpec{Rate: units.Unlimited}
	for _, c := range path {
		spec := f.Spec(c.Link())
		whole = LinkSpec{Rate: min(whole.Rate, spec.Rate), Latency: whole.Latency.Plus(spec.Latency)}
	}
	return whole
}

// Source is the node that transmits on c.
func (f *Fabric) Source(c Channel) NodeID { return f.Target(c.Reverse()) }

// Target is the node that receives from c.
func (f *Fabric) Target(c Channel) NodeID {
	if c == c.Link().Up() {
		return f.wiring.Links[c.Link()].Upper
	}
	return f.wiring.Links[c.Link()].Lower
}

// NodeName is the name of a NIC or switch.
func (f *Fabric) NodeName(n NodeID) string { return f.wiring.NodeName(n) }

// HostName is the name of a host.
func (f *Fabric) HostName(h HostID) string { return f.wiring.HostName(h) }

// ChannelName names a link direction by its ends.
func (f *Fabric) ChannelName(c Channel) string {
	return fmt.Sprintf("%s -> %s", f.NodeName(f.Source(c)), f.NodeName(f.Target(c)))
}

// Reversed is the way back along a path, or up a tree.
func Reversed(path []Channel) []Channel {
	back := make([]Channel, 0, len(path))
	for _, c := range slices.Backward(path) {
		back = append(back, c.Reverse())
	}
	return back
}
