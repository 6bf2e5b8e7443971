package sim

import (
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// footprint is what a job has used of its temporary buffers. Schedules are lazy and never state a
// buffer's size, so it is as long as the farthest byte that has been touched.
type footprint struct {
	// scratch holds, by rank, the temporary buffers that reach leastFresh in the present call.
	scratch    [][]scratchBuffer
	leastFresh units.Bytes
}

type scratchBuffer struct {
	buffer schedule.Buffer
	// The pages from start to end have been touched, and faulted of them paid for.
	start, end, faulted units.Bytes
}

// localWork is the processor time of a copy or a reduction.
func (j *job) localWork(op *schedule.Op) units.Time {
	workingSet := max(j.WorkingSet, op.Size())
	if op.Kind == schedule.Copy {
		return j.memory.CopyTime(op.Size(), workingSet)
	}
	return j.memory.ReduceTime(op.Size(), workingSet)
}

// expectPageFaults returns the phases that free a rank's temporary buffers between two iterations.
func (j *job) expectPageFaults() []schedule.Phase {
	j.footprint = footprint{leastFresh: math.MaxInt64}
	if j.OnGPU || j.sim.Host.Scratch.FaultRate == 0 {
		return nil
	}
	j.leastFresh = j.sim.Host.Scratch.Least()
	return []schedule.Phase{schedule.Once("free", func(_ *schedule.Step, rank schedule.Rank) {
		if j.scratch != nil {
			j.scratch[rank] = j.scratch[rank][:0]
		}
	})}
}

// touch has a rank fault in the fresh pages that an operation uses.
func (j *job) touch(rank schedule.Rank, op *schedule.Op) {
	if op.Data().End() >= j.leastFresh {
		j.faultIn(rank, op)
	}
}

func (j *job) faultIn(rank schedule.Rank, op *schedule.Op) {
	span, costs := op.Data(), &j.sim.Host.Scratch
	if span.Buffer < schedule.Scratch {
		return
	}
	buffers := j.extend(rank, span)
	var largest, sum units.Bytes
	for _, b := range buffers {
		largest, sum = max(largest, b.end), sum+b.end
	}
	for i := range buffers {
		if b := &buffers[i]; costs.Fresh(b.end, largest, sum) {
			j.work(rank, j.clock(rank, op.CPU), costs.FaultTime(b.end-b.start)-costs.FaultTime(b.faulted))
			b.faulted = b.end - b.start
		}
	}
}

// extend adds a span to a rank's temporary buffers, and returns them.
func (j *job) extend(rank schedule.Rank, span schedule.Span) []scratchBuffer {
	if j.scratch == nil {
		j.scratch = make([][]scratchBuffer, len(j.Hosts))
	}
	buffers := j.scratch[rank]
	for i := range buffers {
		if b := &buffers[i]; b.buffer == span.Buffer {
			b.start, b.end = min(b.start, span.Offset), max(b.end, span.End())
			return buffers
		}
	}
	j.scratch[rank] = append(buffers, scratchBuffer{buffer: span.Buffer, start: span.Offset, end: span.End()})
	return j.scratch[rank]
}
