package hosts

import (
	"cmp"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Costs is what messages and local work cost the processors of one job.
type Costs struct {
	hardware.Protocol
	Memory *hardware.Memory
	// Sockets is set if the transport is IPoIB, and Plain if a message costs nothing but the overheads.
	Sockets, Plain bool
	host           *hardware.Host
	workingSet     units.Bytes
	// eagerLimit is that of sends that block, and nonblockingLimit that of the others.
	eagerLimit, nonblockingLimit units.Bytes
	// bus is nil unless the memory of a host has a limit.
	bus *memoryBus
}

// NewCosts is for a job whose copies and reductions range over a working set.
func NewCosts(spec *hardware.Spec, onGPU bool, workingSet units.Bytes) Costs {
	c := Costs{Memory: &spec.Host.Memory, Sockets: spec.Host.Transport == hardware.IPoIB, host: &spec.Host, workingSet: workingSet}
	if onGPU {
		c.Memory = &spec.GPU.Memory
	} else if !c.Sockets {
		c.Protocol = spec.Host.Protocol
	}
	c.eagerLimit = spec.Host.EagerLimit
	c.nonblockingLimit = min(cmp.Or(c.NonblockingEagerLimit, c.eagerLimit), c.eagerLimit)
	if !onGPU && isFinite(spec.Host.MemoryRate) {
		c.bus = newMemoryBus(spec.Host.MemoryRate)
	}
	c.Plain = spec.Host.EagerLimit == 0 && c.Registration == 0 && !c.Sockets
	return c
}

// IsEager reports whether a send leaves without waiting for its receive.
func (c *Costs) IsEager(op *schedule.Op) bool {
	return op.Size() < c.nonblockingLimit || op.Size() < c.eagerLimit && !op.IsNonblocking()
}

// LocalWorkIsFree reports whether copies and reductions take no time.
func (c *Costs) LocalWorkIsFree() bool { return c.Memory.Free() && c.bus == nil }

// OfLocalWork is the time of a copy or a reduction that a rank asks for now, and can begin at a later start.
func (c *Costs) OfLocalWork(op *schedule.Op, rank schedule.Rank, host topology.HostID, now, start units.Time) (own units.Time) {
	workingSet := max(c.workingSet, op.Size())
	if op.Kind == schedule.Copy {
		own = c.Memory.CopyTime(op.Size(), workingSet)
	} else {
		own = c.Memory.ReduceTime(op.Size(), workingSet)
	}
	if c.bus == nil {
		return own
	}
	return c.bus.serve(rank, host, c.Memory.Uncached(op.Size(), workingSet), now, start, own)
}

// BusyUntil says until when the hosts' memories are busy, where they have a limit.
func (c *Costs) BusyUntil() map[topology.HostID]units.Time {
	if c.bus == nil {
		return nil
	}
	return c.bus.busyUntil
}

// OfSending is the time to get a message's data ready, beyond the overhead that all have.
func (c *Costs) OfSending(op *schedule.Op, copied bool) units.Time {
	switch size := op.Size(); {
	case copied:
		return c.OfEagerCopy(size)
	case op.IsStrided(): // It is packed first.
		return c.Registration.Plus(c.Memory.CopyTime(size, max(c.workingSet, size)))
	}
	return c.Registration
}

// IsFragmented reports whether an eager message comes in several fragments.
func (c *Costs) IsFragmented(size units.Bytes) bool { return c.Fragment > 0 && size > c.Fragment }

// OfFragments is the time to copy such a message out. A receiver that was idle has copied the early
// fragments while the rest arrived, at the given rate.
func (c *Costs) OfFragments(size units.Bytes, idle units.Time, arrival units.Rate) units.Time {
	early := size - c.Fragment
	return c.OfEagerCopy(size) - min(idle, arrival.TimeFor(early), c.OfEagerCopy(early))
}

// OfSockets is what TCP/IP adds at each end of a message.
func (c *Costs) OfSockets(from, to topology.HostID) units.Time {
	if !c.Sockets || from == to {
		return 0
	}
	return c.host.IPoIB.Overhead
}

// OfEagerCopy is the time to copy a message into the library's buffers, or out of them.
func (c *Costs) OfEagerCopy(size units.Bytes) units.Time {
	if c.EagerRate > 0 {
		return c.EagerRate.TimeFor(size)
	}
	return c.Memory.CopyTime(size, size)
}

// NewCostsOfNCCL is for a job whose copies and sums are part of its sends, and which has none of MPI's costs.
func NewCostsOfNCCL(spec *hardware.Spec) Costs {
	return Costs{
		Memory: new(hardware.Memory), Sockets: spec.Host.Transport == hardware.IPoIB, Plain: true, host: new(hardware.Host),
		eagerLimit: spec.Host.EagerLimit, nonblockingLimit: spec.Host.EagerLimit,
	}
}

// OfSend is the overhead of a message at its sender.
func (c *Costs) OfSend() units.Time { return c.host.SendOverhead }

// OfReceipt is the overhead of a message at its receiver.
func (c *Costs) OfReceipt() units.Time { return c.host.RecvOverhead }
