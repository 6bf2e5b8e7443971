package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// buses numbers the channels inside hosts: first each NIC's PCI bus, then each host's memory,
// NVLinks and ways between GPU and host memory. A bus that cannot hold anything back gets no channel.
type buses struct {
	rates []units.Rate
	// pci and inside describe the channels of one NIC and of one host.
	pci, inside []bus
	// These index pci and inside. An absent bus has -1.
	pciWays, pciDuplex, memory, nvlinks, staging int
	// gpusOn counts each host's GPUs, and gpus is the most. It is zero if no job uses any.
	gpusOn []algos.Seat
	gpus   int
}

type bus struct {
	name string
	rate units.Rate
}

type direction int

const (
	outward direction = iota
	inward
)

func (s *simulation) layOutBuses() {
	b := &s.buses
	add := func(list *[]bus, needed bool, more ...bus) int {
		if !needed {
			return -1
		}
		*list = append(*list, more...)
		return len(*list) - len(more)
	}
	// Transfers count their headers, which never cross the bus, so the bus gets as much more room.
	framing := units.Rate(s.Link.WireSize(units.GiB)) / units.Rate(units.GiB)
	way, duplex, fastest := framing*hardware.Limit(s.NIC.PCIRate), framing*hardware.Limit(s.NIC.PCIDuplexRate), s.fabric.FastestRate()
	b.pciWays = add(&b.pci, way < fastest, bus{"PCI bus, outward", way}, bus{"PCI bus, inward", way})
	b.pciDuplex = add(&b.pci, duplex < 2*min(way, fastest), bus{"PCI bus", duplex})
	total := hardware.Limit(s.Host.SharedMemory.TotalRate)
	b.memory = add(&b.inside, total < units.Unlimited && s.hostsAreShared(), bus{"shared memory", total})
	s.countGPUs()
	b.nvlinks = add(&b.inside, b.gpus > 0 && hardware.Limit(s.GPU.NVLink.Rate) < units.Unlimited, s.nvlinkBuses()...)
	b.staging = add(&b.inside, b.gpus > 0 && hardware.Limit(s.GPU.Staging.Rate) < units.Unlimited, s.busesOfEachGPU("staging", framing*s.GPU.Staging.Rate)...)

	rates := func(list []bus, copies int) []units.Rate {
		var one []units.Rate
		for _, bus := range list {
			one = append(one, bus.rate)
		}
		return slices.Repeat(one, copies)
	}
	b.rates = append(rates(b.pci, s.fabric.NICs()), rates(b.inside, s.fabric.Hosts())...)
}

func (s *simulation) hostsAreShared() bool {
	used := make([]bool, s.fabric.Hosts())
	for _, j := range s.jobs {
		for _, host := range j.Hosts {
			if used[host] {
				return true
			}
			used[host] = true
		}
	}
	return false
}

func (s *simulation) cross(index int) {
	s.transfer.Channels = append(s.transfer.Channels, topology.Channel(s.fabric.Channels()+index))
	s.transfer.Rate = min(s.transfer.Rate, s.buses.rates[index])
}

// crossPCI adds a NIC's bus to the transfer being put together.
func (s *simulation) crossPCI(nic topology.NodeID, way direction) {
	b := &s.buses
	if b.pciWays >= 0 {
		s.cross(int(nic)*len(b.pci) + b.pciWays + int(way))
	}
	if b.pciDuplex >= 0 {
		s.cross(int(nic)*len(b.pci) + b.pciDuplex)
	}
}

// insideOf is the index of a host's first bus.
func (s *simulation) insideOf(host topology.HostID) int {
	return s.fabric.NICs()*len(s.buses.pci) + int(host)*len(s.buses.inside)
}

// routeInside begins a transfer between two ranks of one host.
func (j *job) routeInside(m *message) {
	s, t, host := j.sim, &j.sim.transfer, j.Hosts[m.sender.rank]
	*t = network.Transfer{Channels: t.Channels[:0], Size: m.size, Rate: units.Unlimited}
	if m.sender.rank == m.receiver.rank {
		t.Latency = j.memory.CopyTime(m.size, m.size)
		return
	}
	if j.OnGPU && s.crossNVLink(host, j.gpuOf(m.sender.rank), j.gpuOf(m.receiver.rank)) {
		t.Latency = s.GPU.NVLink.Latency
		return
	}
	t.Latency = s.Host.SharedMemory.Latency
	t.Rate = hardware.Limit(s.Host.SharedMemory.Rate)
	if s.buses.memory >= 0 {
		s.cross(s.insideOf(host) + s.buses.memory)
	}
	if j.OnGPU {
		t.Latency = t.Latency.Plus(j.stage(m.sender.rank, outward, m.size)).Plus(j.stage(m.receiver.rank, inward, m.size))
	}
}

func (s *simulation) channelName(c topology.Channel) string {
	b := &s.buses
	index := int(c) - s.fabric.Channels()
	if index < 0 {
		return s.fabric.ChannelName(c)
	}
	if index < s.fabric.NICs()*len(b.pci) {
		return s.fabric.NodeName(topology.NodeID(index/len(b.pci))) + " " + b.pci[index%len(b.pci)].name
	}
	index -= s.fabric.NICs() * len(b.pci)
	return s.fabric.HostName(topology.HostID(index/len(b.inside))) + " " + b.inside[index%len(b.inside)].name
}
