package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// setAside charges a receiver for keeping a message that came before its receive.
func (j *job) setAside(m *message) {
	if rate := j.costs.UnexpectedRate; rate > 0 {
		j.work(m.receiver.rank, j.clock(m.receiver.rank, m.receiver.cpu), rate.TimeFor(m.size))
	}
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

func (j *job) sendOverhead(size units.Bytes) units.Time {
	if j.LogRate == 0 {
		return j.costs.OfSend()
	}
	return j.loggedOverhead(size)
}

func (j *job) loggedOverhead(size units.Bytes) units.Time {
	return j.costs.OfSend().Plus(j.LogRate.TimeFor(size))
}

// connect holds a message back until its two ranks are connected, which the first message asks for.
func (j *job) connect(m *message) {
	pair := [2]schedule.Rank{min(m.sender.rank, m.receiver.rank), max(m.sender.rank, m.receiver.rank)}
	if j.Hosts[pair[0]] == j.Hosts[pair[1]] {
		return
	}
	ready, asked := j.connected[pair]
	if !asked {
		ready = m.when.at.Plus(j.sim.Host.ConnectTime)
		j.connected[pair] = ready
	}
	m.when.work(max(0, ready-m.when.at))
}

// receiveCost is the processor time of a message at its receiver, beyond the overhead. It is asked for
// before the receiver's clock has caught up.
func (j *job) receiveCost(m *message) units.Time {
	cost := j.costs.OfSockets(j.endsOf(m))
	switch {
	case !m.eager:
		return cost
	case !j.costs.IsFragmented(m.size):
		return cost.Plus(j.costs.OfEagerCopy(m.size))
	}
	var idle units.Time
	if m.receiver.cpu == 0 {
		idle = max(0, m.when.at-j.clocks[m.receiver.rank].at)
	}
	arrival := hardware.Limit(j.sim.Host.SharedMemory.Rate)
	if m.from != noNIC {
		arrival = j.sim.fabric.FastestRate()
	}
	return cost.Plus(j.costs.OfFragments(m.size, idle, arrival))
}
