package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (j *job) gpuOf(rank schedule.Rank) hosts.GPU {
	return j.sim.buses.GPUAt(j.Hosts[rank], j.Seats[rank])
}

// isInside reports whether the ranks on two hosts reach each other without a NIC.
func (j *job) isInside(from, to topology.HostID) bool {
	return from == to || j.OnGPU && j.sim.buses.ShareNVLink(from, to)
}

// routeInside begins the transfer of a message between two such ranks.
func (j *job) routeInside(m *message) { j.routeBetween(m.sender.rank, m.receiver.rank, m.size) }

func (j *job) routeBetween(sender, receiver schedule.Rank, size units.Bytes) {
	buses, t := &j.sim.buses, &j.sim.transfer
	*t = network.Transfer{Channels: t.Channels[:0], Size: size, Rate: units.Unlimited}
	switch {
	case sender == receiver:
		t.Latency = j.costs.Memory.CopyTime(size, size)
	case j.OnGPU:
		t.Latency = buses.JoinGPUs(j.gpuOf(sender), j.gpuOf(receiver), size)
	default:
		t.Latency = buses.CrossMemory(j.Hosts[sender])
	}
}

// reachGPUs adds the ways between the NICs and the GPUs at all ends of a transfer, and returns their delay.
func (j *job) reachGPUs(id network.ID, m *message) units.Time {
	s, size := j.sim, m.size
	switch m.kind {
	case grouped:
		return j.reachGroup(s.groups.inFlight[id].group, size)
	case stripe:
		size = s.messages.Items[m.whole].size
	case unicast, streamed:
	}
	outward := s.buses.ReachGPU(j.gpuOf(m.sender.rank), m.from, hosts.Outward, size)
	return outward.Plus(s.buses.ReachGPU(j.gpuOf(m.receiver.rank), m.to, hosts.Inward, size))
}

func (j *job) reachGroup(group *schedule.Group, size units.Bytes) units.Time {
	slowest := func(ranks []schedule.Rank, way hosts.Direction) (delay units.Time) {
		for _, rank := range ranks {
			delay = max(delay, j.sim.buses.ReachGPU(j.gpuOf(rank), j.nicIn(group, rank), way, size))
		}
		return delay
	}
	return slowest(group.Sources, hosts.Outward).Plus(slowest(group.Sinks, hosts.Inward))
}

// faultIn has a rank pay for the fresh pages that an operation uses.
func (j *job) faultIn(rank schedule.Rank, op *schedule.Op) {
	j.footprint.Touch(rank, op.Data(), func(cost units.Time) { j.work(rank, j.clock(rank, op.CPU), cost) })
}

// addHostLimits slows the transfer being put together for GPU buffers and for sockets.
func (j *job) addHostLimits(id network.ID, m *message) {
	s := j.sim
	unhindered := s.transfer.Rate.TimeFor(s.transfer.Size)
	if j.costs.Sockets {
		s.transfer.Rate = min(s.transfer.Rate, hardware.Limit(s.Host.IPoIB.Rate))
	}
	if j.OnGPU {
		delay := j.reachGPUs(id, m)
		if !m.streaming {
			m.when.work(delay)
		}
	}
	// The slowing is the host's doing, though it lengthens the transfer.
	slowing := s.transfer.Rate.TimeFor(s.transfer.Size) - unhindered
	m.when.host += slowing
	m.when.transfer -= slowing
}
