package hosts

import (
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Footprint is what a job has used of its temporary buffers. Schedules are lazy and never state a
// buffer's size, so it is as long as the farthest byte that has been touched.
type Footprint struct {
	costs *hardware.Scratch
	ranks int
	// scratch holds, by rank, the temporary buffers that reach leastFresh in the present call.
	scratch    [][]scratchBuffer
	leastFresh units.Bytes
}

type scratchBuffer struct {
	buffer schedule.Buffer
	// The pages from start to end have been touched, and faulted of them paid for.
	start, end, faulted units.Bytes
}

// Reset starts afresh, and returns the phases that free a rank's temporary buffers between two iterations.
func (f *Footprint) Reset(costs *hardware.Scratch, ranks int, onGPU bool) []schedule.Phase {
	*f = Footprint{costs: costs, ranks: ranks, leastFresh: math.MaxInt64}
	if onGPU || costs.FaultRate == 0 {
		return nil
	}
	f.leastFresh = costs.Least()
	return []schedule.Phase{schedule.Once("free", func(_ *schedule.Step, rank schedule.Rank) {
		if f.scratch != nil {
			f.scratch[rank] = f.scratch[rank][:0]
		}
	})}
}

// MayFault is a quick test that passes every operation that uses fresh pages.
func (f *Footprint) MayFault(op *schedule.Op) bool { return op.Data().End() >= f.leastFresh }

// CostsAlike reports whether an operation costs what an earlier one did. It does not if it may touch other fresh pages.
func (f *Footprint) CostsAlike(earlier, op *schedule.Op) bool {
	data := op.Data()
	mayBeFresh := data.Buffer >= schedule.Scratch && (f.MayFault(op) || f.MayFault(earlier))
	return op.IsLike(earlier) && (!mayBeFresh || data == earlier.Data())
}

// Touch faults in the fresh pages of a span, and pays for each buffer that has some.
func (f *Footprint) Touch(rank schedule.Rank, span schedule.Span, pay func(units.Time)) {
	if span.Buffer < schedule.Scratch {
		return
	}
	buffers := f.extend(rank, span)
	var largest, sum units.Bytes
	for _, b := range buffers {
		largest = max(largest, b.end)
		sum += b.end
	}
	for i := range buffers {
		if b := &buffers[i]; f.costs.Fresh(b.end, largest, sum) {
			pay(f.costs.FaultTime(b.end-b.start) - f.costs.FaultTime(b.faulted))
			b.faulted = b.end - b.start
		}
	}
}

// extend adds a span to a rank's temporary buffers, and returns them.
func (f *Footprint) extend(rank schedule.Rank, span schedule.Span) []scratchBuffer {
	if f.scratch == nil {
		f.scratch = make([][]scratchBuffer, f.ranks)
	}
	buffers := f.scratch[rank]
	for i := range buffers {
		if b := &buffers[i]; b.buffer == span.Buffer {
			b.start, b.end = min(b.start, span.Offset), max(b.end, span.End())
			return buffers
		}
	}
	f.scratch[rank] = append(buffers, scratchBuffer{buffer: span.Buffer, start: span.Offset, end: span.End()})
	return f.scratch[rank]
}
