package hosts

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// GPU identifies one GPU of a host.
type GPU struct {
	host   topology.HostID
	number int
}

// GPUAt is the GPU of the rank in a seat.
func (b *Buses) GPUAt(host topology.HostID, seat algos.Seat) GPU {
	return GPU{host, int(seat % b.gpusOn[host])}
}

// countGPUs gives each host the GPUs that are installed or, if that is not said, one for every rank.
func (b *Buses) countGPUs(tenants []Tenant) {
	installed := algos.Seat(max(b.spec.GPU.Count, len(b.spec.GPU.NVLink.Matrix)))
	for _, tenant := range tenants {
		if !tenant.OnGPU {
			continue
		}
		if b.gpusOn == nil {
			b.gpusOn = make([]algos.Seat, b.fabric.Hosts())
		}
		for rank, host := range tenant.Hosts {
			b.gpusOn[host] = cmp.Or(installed, max(b.gpusOn[host], tenant.Seats[rank]+1))
			b.gpus = max(b.gpus, int(b.gpusOn[host]))
		}
	}
}

func (b *Buses) busesOfEachGPU(name string, rate units.Rate) (list []bus) {
	for gpu := range b.gpus {
		list = append(list, bus{fmt.Sprintf("%s from GPU %d", name, gpu), rate}, bus{fmt.Sprintf("%s to GPU %d", name, gpu), rate})
	}
	return list
}

func (b *Buses) nvlinkBuses() (list []bus) {
	nvlink := &b.spec.GPU.NVLink
	if nvlink.Matrix == nil {
		return b.busesOfEachGPU("NVLink", nvlink.Rate)
	}
	for from := range b.gpus {
		for to, links := range nvlink.Matrix[from] {
			list = append(list, bus{fmt.Sprintf("NVLink from GPU %d to %d", from, to), units.Rate(links) * nvlink.Rate})
		}
	}
	return list
}

// readBuses makes a bus for each rail, since all that a NIC sends from GPUs shares its rate of reading.
func (b *Buses) readBuses() (list []bus) {
	if b.gpus == 0 {
		return nil
	}
	// NCCL's connections share the rate out among themselves, and must not seem to contend by rounding.
	room := b.spec.GPU.Direct.ReadRate * (1 + 1e-5)
	for host := range topology.HostID(b.fabric.Hosts()) {
		for rail := len(list); rail < b.fabric.Rails(host); rail++ {
			list = append(list, bus{fmt.Sprintf("rail %d, GPU reads", rail), room})
		}
	}
	return list
}

func (b *Buses) railOf(nic topology.NodeID) int {
	return int(nic - b.fabric.NIC(b.fabric.HostOf(nic), 0))
}

// ShareNVLink reports whether NVLink joins the GPUs of two different hosts.
func (b *Buses) ShareNVLink(from, to topology.HostID) bool {
	nvlink := &b.spec.GPU.NVLink
	domain := topology.HostID(nvlink.Domain)
	return domain > 1 && nvlink.Rate > 0 && nvlink.Matrix == nil && from/domain == to/domain
}

// CrossNVSwitch adds a GPU's link to the NVSwitch.
func (b *Buses) CrossNVSwitch(gpu GPU, way Direction) {
	if b.nvlinks >= 0 {
		b.cross(b.insideOf(gpu.host) + b.nvlinks + 2*gpu.number + int(way))
	}
}

// JoinGPUs adds the way between two GPUs of a host or of an NVLink domain, and returns its delay.
func (b *Buses) JoinGPUs(from, to GPU, size units.Bytes) units.Time {
	if from.host != to.host {
		b.CrossNVSwitch(from, Outward)
		b.CrossNVSwitch(to, Inward)
		return b.spec.GPU.NVLink.Latency
	}
	if b.crossNVLink(from.host, from.number, to.number) {
		return b.spec.GPU.NVLink.Latency
	}
	return b.CrossMemory(from.host).Plus(b.stage(from, Outward, size)).Plus(b.stage(to, Inward, size))
}

// crossNVLink reports false if two GPUs reach each other only through host memory.
func (b *Buses) crossNVLink(host topology.HostID, from, to int) bool {
	nvlink, first := &b.spec.GPU.NVLink, b.insideOf(host)+b.nvlinks
	switch {
	case from == to:
		b.limit(b.spec.GPU.CopyRate)
	case nvlink.Rate == 0 || nvlink.Matrix != nil && nvlink.Matrix[from][to] == 0:
		return false
	case nvlink.Rate == units.Unlimited:
	case nvlink.Matrix == nil:
		b.CrossNVSwitch(GPU{host, from}, Outward)
		b.CrossNVSwitch(GPU{host, to}, Inward)
	default:
		b.cross(first + from*b.gpus + to)
	}
	return true
}

// stage adds the copy between a GPU and host memory, and returns its delay.
func (b *Buses) stage(gpu GPU, way Direction, size units.Bytes) units.Time {
	if b.staging >= 0 {
		b.cross(b.insideOf(gpu.host) + b.staging + 2*gpu.number + int(way))
	}
	b.limit(b.spec.GPU.Staging.Rate)
	return b.spec.GPU.Staging.Delay(size)
}

// ReachGPU adds the way between a NIC and a GPU, and returns its delay. A NIC reaches only the
// GPUs beside it directly. Data of any other crosses an NVLink to one of those, or else host memory.
func (b *Buses) ReachGPU(gpu GPU, nic topology.NodeID, way Direction, size units.Bytes) units.Time {
	if !b.spec.GPU.IsDirect(size, way == Outward, b.spec.Host.Transport) {
		return b.stage(gpu, way, size)
	}
	delay, reached := b.reachNeighbour(gpu, nic, way)
	if !reached {
		return b.stage(gpu, way, size)
	}
	if way == Outward && b.reads >= 0 {
		b.cross(b.insideOf(gpu.host) + b.reads + b.railOf(nic))
		b.limit(b.spec.GPU.Direct.ReadRate)
	}
	return delay
}

// reachNeighbour adds the way between a GPU and one that is beside a NIC, if NVLink has one.
func (b *Buses) reachNeighbour(gpu GPU, nic topology.NodeID, way Direction) (delay units.Time, reached bool) {
	gpus, rails := int(b.gpusOn[gpu.host]), b.fabric.Rails(gpu.host)
	rail := b.railOf(nic)
	if gpu.number%rails == rail || gpu.number == rail%gpus {
		return 0, true
	}
	for neighbour := rail % gpus; neighbour < gpus; neighbour += rails {
		from, to := gpu.number, neighbour
		if way == Inward {
			from, to = to, from
		}
		if b.crossNVLink(gpu.host, from, to) {
			return b.spec.GPU.NVLink.Latency, true
		}
	}
	return 0, false
}
