package sim

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// buses numbers the channels inside hosts: first each NIC's PCI bus, then each host's memory and
// NVLinks. A bus that cannot hold anything back gets no channel.
type buses struct {
	rates []units.Rate
	// pci and inside describe the channels of one NIC and of one host.
	pci, inside []bus
	// These index pci and inside. An absent bus has -1.
	pciWays, pciDuplex, memory, nvlinks int
	gpus                                int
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
	b.gpus = s.gpusPerHost()
	b.nvlinks = add(&b.inside, b.gpus > 0 && hardware.Limit(s.GPU.NVLink.Rate) < units.Unlimited, s.nvlinkBuses()...)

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

// gpusPerHost is zero if no job uses any.
func (s *simulation) gpusPerHost() (gpus int) {
	for _, j := range s.jobs {
		if j.OnGPU {
			gpus = max(gpus, int(slices.Max(j.Seats))+1)
		}
	}
	if installed := max(s.GPU.Count, len(s.GPU.NVLink.Matrix)); installed > 0 {
		return min(gpus, installed)
	}
	return gpus
}

func (s *simulation) nvlinkBuses() (list []bus) {
	nvlink := &s.GPU.NVLink
	for from := range s.buses.gpus {
		if nvlink.Matrix == nil {
			list = append(list, bus{fmt.Sprintf("NVLink from GPU %d", from), nvlink.Rate}, bus{fmt.Sprintf("NVLink to GPU %d", from), nvlink.Rate})
			continue
		}
		for to, links := range nvlink.Matrix[from][:s.buses.gpus] {
			list = append(list, bus{fmt.Sprintf("NVLink from GPU %d to %d", from, to), units.Rate(links) * nvlink.Rate})
		}
	}
	return list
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

// routeInside begins a transfer between two ranks of one host.
func (j *job) routeInside(m *message) {
	s, b, t := j.sim, &j.sim.buses, &j.sim.transfer
	first := s.fabric.NICs()*len(b.pci) + int(j.Hosts[m.sender.rank])*len(b.inside)
	t.Channels, t.Size, t.Latency, t.Rate = t.Channels[:0], m.size, 0, units.Unlimited
	if m.sender.rank == m.receiver.rank {
		t.Latency = j.memory.CopyTime(m.size, m.size)
		return
	}
	if j.OnGPU && j.crossNVLink(m, first+b.nvlinks) {
		return
	}
	t.Latency, t.Rate = s.Host.SharedMemory.Latency, hardware.Limit(s.Host.SharedMemory.Rate)
	if b.memory >= 0 {
		s.cross(first + b.memory)
	}
	if j.OnGPU {
		t.Latency, t.Rate = t.Latency.Plus(s.GPU.Staging.Delay(m.size).Times(2)), min(t.Rate, hardware.Limit(s.GPU.Staging.Rate))
	}
}

// crossNVLink reports whether the GPUs of a message reach each other without host memory.
func (j *job) crossNVLink(m *message, first int) bool {
	s, nvlink, gpus := j.sim, &j.sim.GPU.NVLink, j.sim.buses.gpus
	from, to := int(j.Seats[m.sender.rank])%gpus, int(j.Seats[m.receiver.rank])%gpus
	switch {
	case from == to:
		s.transfer.Rate = hardware.Limit(s.GPU.CopyRate)
	case nvlink.Rate == 0 || nvlink.Matrix != nil && nvlink.Matrix[from][to] == 0:
		return false
	case nvlink.Rate == units.Unlimited:
	case nvlink.Matrix == nil:
		s.cross(first + 2*from + int(outward))
		s.cross(first + 2*to + int(inward))
	default:
		s.cross(first + from*gpus + to)
	}
	s.transfer.Latency = nvlink.Latency
	return true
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
