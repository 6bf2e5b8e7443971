package sim

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// countGPUs gives each host the GPUs that are installed or, if that is not said, one for every rank.
func (s *simulation) countGPUs() {
	b := &s.buses
	installed := algos.Seat(max(s.GPU.Count, len(s.GPU.NVLink.Matrix)))
	for _, j := range s.jobs {
		if !j.OnGPU {
			continue
		}
		if b.gpusOn == nil {
			b.gpusOn = make([]algos.Seat, s.fabric.Hosts())
		}
		for rank, host := range j.Hosts {
			b.gpusOn[host] = cmp.Or(installed, max(b.gpusOn[host], j.Seats[rank]+1))
			b.gpus = max(b.gpus, int(b.gpusOn[host]))
		}
	}
}

func (j *job) gpuOf(rank schedule.Rank) int {
	return int(j.Seats[rank] % j.sim.buses.gpusOn[j.Hosts[rank]])
}

func (s *simulation) busesOfEachGPU(name string, rate units.Rate) (list []bus) {
	for gpu := range s.buses.gpus {
		list = append(list, bus{fmt.Sprintf("%s from GPU %d", name, gpu), rate}, bus{fmt.Sprintf("%s to GPU %d", name, gpu), rate})
	}
	return list
}

func (s *simulation) nvlinkBuses() (list []bus) {
	nvlink := &s.GPU.NVLink
	if nvlink.Matrix == nil {
		return s.busesOfEachGPU("NVLink", nvlink.Rate)
	}
	for from := range s.buses.gpus {
		for to, links := range nvlink.Matrix[from] {
			list = append(list, bus{fmt.Sprintf("NVLink from GPU %d to %d", from, to), units.Rate(links) * nvlink.Rate})
		}
	}
	return list
}

// crossNVLink adds the way between two GPUs of a host to the transfer being put together. It reports
// false if they reach each other only through host memory.
func (s *simulation) crossNVLink(host topology.HostID, from, to int) bool {
	nvlink, first := &s.GPU.NVLink, s.insideOf(host)+s.buses.nvlinks
	switch {
	case from == to:
		s.transfer.Rate = min(s.transfer.Rate, hardware.Limit(s.GPU.CopyRate))
	case nvlink.Rate == 0 || nvlink.Matrix != nil && nvlink.Matrix[from][to] == 0:
		return false
	case nvlink.Rate == units.Unlimited:
	case nvlink.Matrix == nil:
		s.cross(first + 2*from + int(outward))
		s.cross(first + 2*to + int(inward))
	default:
		s.cross(first + from*s.buses.gpus + to)
	}
	return true
}

// stage adds the copy between a rank's GPU and host memory, and returns its delay.
func (j *job) stage(rank schedule.Rank, way direction, size units.Bytes) units.Time {
	s := j.sim
	if s.buses.staging >= 0 {
		s.cross(s.insideOf(j.Hosts[rank]) + s.buses.staging + 2*j.gpuOf(rank) + int(way))
	}
	s.transfer.Rate = min(s.transfer.Rate, hardware.Limit(s.GPU.Staging.Rate))
	return s.GPU.Staging.Delay(size)
}

// reachGPUs adds the ways between the NICs and the GPUs at all ends of a transfer, and returns their delay.
func (j *job) reachGPUs(id network.ID, m *message) units.Time {
	s := j.sim
	switch m.kind {
	case unicast:
		return j.reachGPU(m.sender.rank, m.from, outward, m.size).Plus(j.reachGPU(m.receiver.rank, m.to, inward, m.size))
	case stripe:
		size := s.messages.Items[m.whole].size
		return j.reachGPU(m.sender.rank, m.from, outward, size).Plus(j.reachGPU(m.receiver.rank, m.to, inward, size))
	default:
		group := s.groups.inFlight[id].group
		first := s.fabric.Source(group.Channels[0])
		rail := int(first - s.fabric.NIC(s.fabric.HostOf(first), 0))
		slowest := func(ranks []schedule.Rank, way direction) (delay units.Time) {
			for _, rank := range ranks {
				delay = max(delay, j.reachGPU(rank, s.fabric.NIC(j.Hosts[rank], rail), way, m.size))
			}
			return delay
		}
		return slowest(group.Sources, outward).Plus(slowest(group.Sinks, inward))
	}
}

// reachGPU adds the way between a NIC and a rank's GPU, and returns its delay. A NIC reaches only the
// GPUs beside it directly. Data of any other crosses an NVLink to one of those, or else host memory.
func (j *job) reachGPU(rank schedule.Rank, nic topology.NodeID, way direction, size units.Bytes) units.Time {
	s := j.sim
	if !s.GPU.IsDirect(size, way == outward, s.Host.Transport) {
		return j.stage(rank, way, size)
	}
	delay, reached := j.reachNeighbour(rank, nic, way)
	if !reached {
		return j.stage(rank, way, size)
	}
	if way == outward {
		s.transfer.Rate = min(s.transfer.Rate, hardware.Limit(s.GPU.Direct.ReadRate))
	}
	return delay
}

// reachNeighbour adds the way between a rank's GPU and one that is beside a NIC, if NVLink has one.
func (j *job) reachNeighbour(rank schedule.Rank, nic topology.NodeID, way direction) (delay units.Time, reached bool) {
	s, host, own := j.sim, j.Hosts[rank], j.gpuOf(rank)
	gpus, rails, rail := int(s.buses.gpusOn[host]), s.fabric.Rails(host), int(nic-s.fabric.NIC(host, 0))
	if own%rails == rail || own == rail%gpus {
		return 0, true
	}
	for neighbour := rail % gpus; neighbour < gpus; neighbour += rails {
		from, to := own, neighbour
		if way == inward {
			from, to = to, from
		}
		if s.crossNVLink(host, from, to) {
			return s.GPU.NVLink.Latency, true
		}
	}
	return 0, false
}
