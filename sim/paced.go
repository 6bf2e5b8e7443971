package sim

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A connection of NCCL's goes no faster than its thread blocks, than its even share of an NVLink or a NIC,
// and than it can post. These functions shape one slice, for the messages of a schedule and for streams alike.
// Each leaves it in the transfer being put together, and returns the delay beyond that of its links.

// ends is the ranks of a slice, and the NICs that carry it.
type ends struct {
	sender, receiver schedule.Rank
	from, to         topology.NodeID
}

func (j *job) paceOf(id schedule.PaceID) *schedule.Pace { return &j.Schedule.Paces[id-1] }

// paceInside is for a slice that crosses no NIC.
func (j *job) paceInside(pace *schedule.Pace, sender, receiver schedule.Rank, payload units.Bytes) units.Time {
	t := &j.sim.transfer
	j.routeBetween(sender, receiver, pace.Protocol.Framed(payload))
	if j.OnGPU {
		t.Rate = shareOf(t.Rate, pace)
	}
	// The threads that drive the link leave it idle while they do anything else.
	idle := j.pauses(pace, payload) + units.Picoseconds(pace.Drain*float64(j.copyTime(pace, payload)))
	j.slowTo(max(t.Rate.TimeFor(t.Size), j.copyTime(pace, payload)) + idle)
	return j.threadLatency(pace)
}

// paceAcross is for a slice whose links have been routed. If it mostly waits to be posted, idle is that part of its transfer.
func (j *job) paceAcross(pace *schedule.Pace, e ends, payload units.Bytes) (delay, idle units.Time) {
	s, t := j.sim, &j.sim.transfer
	onTheWay := t.Rate
	t.Rate = s.endRate(t.Channels)
	t.Size = s.Link.WireSize(pace.Protocol.Framed(payload))
	delay = 2*s.NIC.Latency + s.GPU.NCCL.Proxy
	if j.OnGPU {
		delay += s.buses.ReachGPU(j.gpuOf(e.sender), e.from, hosts.Outward, payload)
		delay += s.buses.ReachGPU(j.gpuOf(e.receiver), e.to, hosts.Inward, payload)
	}
	if j.costs.Sockets {
		t.Rate = min(t.Rate, hardware.Limit(s.Host.IPoIB.Rate))
	}
	if s.buses.HasPCI() {
		s.buses.CrossPCI(e.from, hosts.Outward)
		s.buses.CrossPCI(e.to, hosts.Inward)
	}
	t.Rate = min(onTheWay, shareOf(t.Rate, pace))

	posting := forEachSlot(s.GPU.NCCL.Gap(pace.Protocol), pace, payload)
	if pace.Lone && pace.Protocol == schedule.Simple {
		// A send's slots are posted ahead, but each flush queues behind the data of its channels: on average, half.
		posting = forEachSlot(s.GPU.NCCL.Flush, pace, payload) + t.Rate.TimeFor(t.Size)/2
	}
	j.slowTo(j.copyTime(pace, payload) + j.pauses(pace, payload))
	if moving := t.Rate.TimeFor(t.Size); posting > 2*moving && !pace.Lone {
		idle = posting - moving
	}
	j.slowTo(posting)
	return delay + j.threadLatency(pace), idle
}

// transmitPaced sends a slice whose links have been routed.
func (j *job) transmitPaced(id network.ID, m *message) {
	s := j.sim
	delay, idle := j.paceAcross(j.paceOf(m.pace), ends{m.sender.rank, m.receiver.rank, m.from, m.to}, m.unsent())
	if m.streaming {
		s.transfer.Latency, delay = 0, 0
	}
	m.when.travel(delay)
	if idle > 0 { // No link holds it up, nor those that it has queued behind.
		queued := max(0, s.kernel.Now()-m.when.at-s.transfer.Latency)
		m.when.latency += idle + queued
		m.when.transfer -= idle
	}
	s.start(id, m)
}

// paceGroup is for a slice that an NVSwitch or the network's switches copy or add.
func (j *job) paceGroup(group *schedule.Group, payload units.Bytes) units.Time {
	s, t, pace := j.sim, &j.sim.transfer, j.paceOf(group.Pace)
	if len(group.Channels) == 0 {
		t.Channels = t.Channels[:0]
		t.Size, t.Rate, t.Latency = payload, cmp.Or(s.GPU.NVLink.MulticastRate, hardware.Limit(s.GPU.NVLink.Rate)), s.GPU.NVLink.Latency
		for way, ranks := range [][]schedule.Rank{hosts.Outward: group.Sources, hosts.Inward: group.Sinks} {
			for _, rank := range ranks {
				s.buses.CrossNVSwitch(j.gpuOf(rank), hosts.Direction(way))
			}
		}
		t.Rate = shareOf(t.Rate, pace)
		return s.GPU.NVLink.MulticastLatency
	}

	delay := s.crossTree(group, payload) + s.GPU.NCCL.Proxy + s.GPU.NCCL.SharpLatency
	if j.OnGPU {
		delay += j.reachGroup(group, payload)
	}
	if s.buses.HasPCI() {
		s.buses.CrossGroupPCI(group)
	}
	t.Rate = shareOf(min(t.Rate, hardware.Limit(s.GPU.NCCL.SharpRate)), pace)
	return delay
}

func shareOf(rate units.Rate, pace *schedule.Pace) units.Rate {
	if rate == units.Unlimited {
		return rate
	}
	return rate / units.Rate(max(pace.Sharers, 1))
}

// slowTo makes the transfer take at least a time.
func (j *job) slowTo(least units.Time) {
	if t := &j.sim.transfer; least > t.Rate.TimeFor(t.Size) {
		t.Rate = rateOf(t.Size, least)
	}
}

// copyTime is what a connection's thread blocks need to move a payload.
func (j *job) copyTime(pace *schedule.Pace, payload units.Bytes) units.Time {
	rate := j.sim.GPU.NCCL.Under(pace.Protocol).Rate * units.Rate(pace.Channels)
	if rate == 0 {
		return 0
	}
	return rate.TimeFor(payload)
}

func (j *job) pauses(pace *schedule.Pace, payload units.Bytes) units.Time {
	return forEachSlot(j.sim.GPU.NCCL.Under(pace.Protocol).Pause, pace, payload)
}

func forEachSlot(cost units.Time, pace *schedule.Pace, payload units.Bytes) units.Time {
	if pace.Slot == 0 || payload <= pace.Slot {
		return cost
	}
	return units.Picoseconds(float64(cost) * float64(payload) / float64(pace.Slot))
}

func (j *job) threadLatency(pace *schedule.Pace) units.Time {
	latency := j.sim.GPU.NCCL.Under(pace.Protocol).Latency
	if pace.Lone && pace.Protocol == schedule.Simple {
		return 2 * latency
	}
	return latency
}

// rateOf is that at which so many bytes take a time.
func rateOf(size units.Bytes, time units.Time) units.Rate {
	return units.Rate(8 * float64(size) / time.Seconds())
}
