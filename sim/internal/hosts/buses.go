// Package hosts models what data and ranks meet inside a host: its buses and GPUs, the costs of its
// protocols, and page faults.
package hosts

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Buses numbers the channels inside hosts: first each NIC's PCI bus, then each host's memory,
// NVLinks, ways between GPU and host memory, and its NICs' reads of GPU memory. A bus that cannot hold anything back gets no channel.
// Its methods add buses to the transfer that is being put together.
type Buses struct {
	// Rates has each channel's rate.
	Rates    []units.Rate
	spec     *hardware.Spec
	fabric   *topology.Fabric
	transfer *network.Transfer
	// pci and inside describe the channels of one NIC and of one host.
	pci, inside []bus
	// These index pci and inside. An absent bus has -1.
	pciWays, pciDuplex, memory, nvlinks, staging, reads int
	// gpusOn counts each host's GPUs, and gpus is the most. It is zero if no job uses any.
	gpusOn []algos.Seat
	gpus   int
}

type bus struct {
	name string
	rate units.Rate
}

// Direction is the way that data crosses a bus.
type Direction int

// The directions.
const (
	Outward Direction = iota
	Inward
)

// Tenant is a job, by the place of each rank.
type Tenant struct {
	Hosts []topology.HostID
	// Seats may be nil unless OnGPU is set.
	Seats []algos.Seat
	OnGPU bool
}

// NewBuses lays out the buses that the tenants may use.
func NewBuses(spec *hardware.Spec, fabric *topology.Fabric, transfer *network.Transfer, tenants []Tenant) Buses {
	b := Buses{spec: spec, fabric: fabric, transfer: transfer}
	// Transfers count their headers, which never cross the bus, so the bus gets as much more room.
	framing := units.Rate(spec.Link.WireSize(units.GiB)) / units.Rate(units.GiB)
	way := framing * hardware.Limit(spec.NIC.PCIRate)
	duplex := framing * hardware.Limit(spec.NIC.PCIDuplexRate)
	fastest := fabric.FastestRate()
	b.pciWays = add(&b.pci, way < fastest, bus{"PCI bus, outward", way}, bus{"PCI bus, inward", way})
	b.pciDuplex = add(&b.pci, duplex < 2*min(way, fastest), bus{"PCI bus", duplex})

	total := spec.Host.SharedMemory.TotalRate
	b.memory = add(&b.inside, isFinite(total) && shareHosts(tenants, fabric.Hosts()), bus{"shared memory", total})
	b.countGPUs(tenants)
	b.nvlinks = add(&b.inside, b.gpus > 0 && isFinite(spec.GPU.NVLink.Rate), b.nvlinkBuses()...)
	b.staging = add(&b.inside, b.gpus > 0 && isFinite(spec.GPU.Staging.Rate), b.busesOfEachGPU("staging", framing*spec.GPU.Staging.Rate)...)
	b.reads = add(&b.inside, b.gpus > 0 && hardware.Limit(spec.GPU.Direct.ReadRate) < min(way, fastest), b.readBuses()...)

	b.Rates = append(ratesOf(b.pci, fabric.NICs()), ratesOf(b.inside, fabric.Hosts())...)
	return b
}

func isFinite(rate units.Rate) bool { return hardware.Limit(rate) < units.Unlimited }

// add gives the index of the first of the buses, or -1 if they are not needed.
func add(list *[]bus, needed bool, more ...bus) int {
	if !needed {
		return -1
	}
	*list = append(*list, more...)
	return len(*list) - len(more)
}

func ratesOf(list []bus, copies int) []units.Rate {
	var one []units.Rate
	for _, bus := range list {
		one = append(one, bus.rate)
	}
	return slices.Repeat(one, copies)
}

func shareHosts(tenants []Tenant, hosts int) bool {
	used := make([]bool, hosts)
	for _, tenant := range tenants {
		for _, host := range tenant.Hosts {
			if used[host] {
				return true
			}
			used[host] = true
		}
	}
	return false
}

func (b *Buses) cross(index int) {
	b.transfer.Channels = append(b.transfer.Channels, topology.Channel(b.fabric.Channels()+index))
	b.limit(b.Rates[index])
}

// limit slows the transfer to a rate, unless that is zero.
func (b *Buses) limit(rate units.Rate) { b.transfer.Rate = min(b.transfer.Rate, hardware.Limit(rate)) }

// CrossPCI adds a NIC's bus.
func (b *Buses) CrossPCI(nic topology.NodeID, way Direction) {
	if b.pciWays >= 0 {
		b.cross(int(nic)*len(b.pci) + b.pciWays + int(way))
	}
	if b.pciDuplex >= 0 {
		b.cross(int(nic)*len(b.pci) + b.pciDuplex)
	}
}

// CrossGroupPCI adds the bus of every NIC on a tree. A NIC that both sends and receives loads its
// bus twice, which the channel's appearing twice expresses.
func (b *Buses) CrossGroupPCI(group *schedule.Group) {
	for _, c := range group.Channels {
		if from := b.fabric.Source(c); !b.fabric.IsSwitch(from) {
			b.CrossPCI(from, Outward)
		}
		// A multicast to a range comes back to a sender inside it, whose NIC drops it.
		echo := len(group.Sources) == 1 && len(group.Longest) > 0 && c == group.Longest[0].Reverse()
		if to := b.fabric.Target(c); !b.fabric.IsSwitch(to) && !echo {
			b.CrossPCI(to, Inward)
		}
	}
}

// HasPCI reports whether NICs have a bus that can hold anything back.
func (b *Buses) HasPCI() bool { return len(b.pci) > 0 }

// PCI tells an engine which buses belong to which NIC.
func (b *Buses) PCI() network.PCI {
	pci := network.PCI{PerNIC: len(b.pci)}
	if b.pciWays >= 0 {
		pci.Outward = []int{b.pciWays + int(Outward)}
		pci.Inward = []int{b.pciWays + int(Inward)}
	}
	if b.pciDuplex >= 0 {
		pci.Outward = append(pci.Outward, b.pciDuplex)
		pci.Inward = append(pci.Inward, b.pciDuplex)
	}
	return pci
}

// insideOf is the index of a host's first bus.
func (b *Buses) insideOf(host topology.HostID) int {
	return b.fabric.NICs()*len(b.pci) + int(host)*len(b.inside)
}

// CrossMemory adds the way between two ranks through their host's memory, and returns its delay.
func (b *Buses) CrossMemory(host topology.HostID) units.Time {
	shared := &b.spec.Host.SharedMemory
	b.limit(shared.Rate)
	if b.memory >= 0 {
		b.cross(b.insideOf(host) + b.memory)
	}
	return shared.Latency
}

// ChannelName names a link direction or a bus.
func (b *Buses) ChannelName(c topology.Channel) string {
	index := int(c) - b.fabric.Channels()
	if index < 0 {
		return b.fabric.ChannelName(c)
	}
	if index < b.insideOf(0) {
		return b.fabric.NodeName(topology.NodeID(index/len(b.pci))) + " " + b.pci[index%len(b.pci)].name
	}
	index -= b.insideOf(0)
	return b.fabric.HostName(topology.HostID(index/len(b.inside))) + " " + b.inside[index%len(b.inside)].name
}
