package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// sendCost is the processor time of a message at its sender, beyond the overhead that all have.
func (j *job) sendCost(m *message, op *schedule.Op) units.Time {
	cost := j.protocol.Registration
	if m.copied {
		cost = j.eagerCopyTime(m.size)
	} else if op.IsStrided() { // It is packed first.
		cost = cost.Plus(j.memory.CopyTime(m.size, max(j.WorkingSet, m.size)))
	}
	if j.sockets {
		return cost.Plus(j.socketCost(m))
	}
	return cost
}

// receiveCost is the same at its receiver, which calls for it before its clock has caught up.
func (j *job) receiveCost(m *message) (cost units.Time) {
	if m.eager {
		cost = j.eagerCopyTime(m.size)
		if fragment := j.protocol.Fragment; m.size > fragment && fragment > 0 {
			cost -= j.copiedMeanwhile(m, m.size-fragment)
		}
	}
	if j.sockets {
		return cost.Plus(j.socketCost(m))
	}
	return cost
}

// setAside charges a receiver for keeping a message that came before its receive.
func (j *job) setAside(m *message) {
	if rate := j.protocol.UnexpectedRate; rate > 0 {
		j.work(m.receiver.rank, j.clock(m.receiver.rank, m.receiver.cpu), rate.TimeFor(m.size))
	}
}

func (j *job) eagerCopyTime(size units.Bytes) units.Time {
	if j.protocol.EagerRate > 0 {
		return j.protocol.EagerRate.TimeFor(size)
	}
	return j.memory.CopyTime(size, size)
}

// copiedMeanwhile is the time that a receiver spent on a message's early fragments while the rest arrived.
func (j *job) copiedMeanwhile(m *message, early units.Bytes) units.Time {
	if m.receiver.cpu != 0 {
		return 0
	}
	rate := hardware.Limit(j.sim.Host.SharedMemory.Rate)
	if m.from != noNIC {
		rate = j.sim.fabric.FastestRate()
	}
	idle := max(0, m.when.at-j.clocks[m.receiver.rank].at)
	return min(idle, rate.TimeFor(early), j.eagerCopyTime(early))
}

func (j *job) socketCost(m *message) units.Time {
	if j.Hosts[m.sender.rank] == j.Hosts[m.receiver.rank] {
		return 0
	}
	return j.sim.Host.IPoIB.Overhead
}

// acknowledge ends a send once word of its arrival has come back.
func (j *job) acknowledge(m *message) {
	id := j.sim.posts.Take()
	p := &j.sim.posts.Items[id]
	p.waiter, p.posted = m.sender, m.when
	p.posted.travel(m.handshake)
	j.inFlight++
	j.sim.kernel.Schedule(p.posted.at, j.sim.on.computed, int32(id))
}
