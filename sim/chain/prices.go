package chain

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/topology/units"
)

// prices gives the least that each operation can cost.
type prices struct {
	config *sim.Config
	costs  hosts.Costs
}

func newPrices(c *sim.Config) prices {
	unshared := c.Hardware
	unshared.Host.MemoryRate = 0
	return prices{c, hosts.NewCosts(&unshared, false, c.Job.WorkingSet)}
}

func (p *prices) ofLocalWork(op *schedule.Op) units.Time { return p.costs.OfLocalWork(op, 0, 0, 0, 0) }

func (p *prices) ofSend(op *schedule.Op) units.Time {
	if p.costs.Plain {
		return p.costs.OfSend()
	}
	isCopied := p.costs.IsEager(op) && p.costs.Copies(op.Size())
	return p.costs.OfSend().Plus(p.costs.OfSending(op, isCopied))
}

// ofReceipt is what a send costs its receiver once it has arrived.
func (p *prices) ofReceipt(send *schedule.Op) units.Time {
	switch {
	case !p.costs.IsEager(send):
		return p.costs.OfReceipt()
	case p.costs.IsFragmented(send.Size()):
		return p.costs.OfReceipt().Plus(p.costs.OfEagerCopy(send.Size()) - p.costs.OfEagerCopy(send.Size()-p.costs.Fragment))
	}
	return p.costs.OfReceipt().Plus(p.costs.OfEagerCopy(send.Size()))
}

func (p *prices) leavesHost(from schedule.Rank, send *schedule.Op) bool {
	return p.config.Job.Hosts[from] != p.config.Job.Hosts[send.Peer]
}

// onWire is the time for which a send that leaves its host takes up all the host's NICs.
func (p *prices) onWire(from schedule.Rank, send *schedule.Op) units.Time {
	fabric := p.config.Fabric
	rate := fabric.FastestRate() * units.Rate(fabric.Rails(p.config.Job.Hosts[from]))
	return rate.TimeFor(send.Size())
}

// ofJourney is the time from the posting of a send to its arrival.
func (p *prices) ofJourney(from schedule.Rank, send *schedule.Op) units.Time {
	spec := &p.config.Hardware
	switch {
	case p.leavesHost(from, send):
		return p.costs.Fetch(send.Size()).Plus(2 * spec.NIC.Latency).Plus(p.onWire(from, send))
	case from == send.Peer:
		return 0
	}
	return spec.Host.SharedMemory.Latency.Plus(hardware.Limit(spec.Host.SharedMemory.Rate).TimeFor(send.Size()))
}
