package algos

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Exchanges that are not MPI's plain collectives.
var (
	Alltoallv = &Operation{
		Name: "alltoallv", Summary: "Each rank sends each a block of its own size", Uses: usesData | UsesBlocks,
		Contract: func(j *Job) Contract {
			layout := j.Layout()
			given := func(rank schedule.Rank) schedule.Span {
				return schedule.Input.First(layout.Sent(rank, schedule.Rank(j.Ranks-1)).End())
			}
			return Contract{Given: given, Wanted: func(to schedule.Rank) (wants []Want) {
				for from := range schedule.Rank(j.Ranks) {
					wants = append(wants, Want{Span: layout.Received(from, to), From: from, Offset: layout.Sent(from, to).Offset})
				}
				return wants
			}}
		},
		Volume: func(j *Job) (algorithm, bus float64) {
			for from := range schedule.Rank(j.Ranks) {
				for to := range schedule.Rank(j.Ranks) {
					algorithm += float64(j.Block(from, to))
				}
				bus -= float64(j.Block(from, from))
			}
			return algorithm / float64(j.Ranks), (algorithm + bus) / float64(j.Ranks)
		},
	}
	Sendrecv = &Operation{
		Name: "sendrecv", Summary: "Rank i sends its vector to rank i + offset", Uses: usesData | UsesOffset, Volume: vectorVolume,
		Contract: func(j *Job) Contract {
			return Contract{Given: j.input(1), Wanted: func(rank schedule.Rank) []Want { return j.vectorFrom(j.Around(rank, -j.Offset)) }}
		},
	}
)

// Layout places the blocks of an alltoall or alltoallv, which lie in order of rank in both buffers.
type Layout struct {
	job *Job
	// sent and received hold the offsets by sender and then receiver. They are nil if all blocks are alike.
	sent, received []units.Bytes
}

// Layout takes time and memory for each pair of ranks, unless all blocks are alike.
func (j *Job) Layout() *Layout {
	l := &Layout{job: j}
	if j.Blocks == nil {
		return l
	}
	l.sent = make([]units.Bytes, j.Ranks*j.Ranks)
	l.received = make([]units.Bytes, j.Ranks*j.Ranks)
	into := make([]units.Bytes, j.Ranks)
	for from := range j.Ranks {
		var offset units.Bytes
		for to := range j.Ranks {
			size := j.Blocks(schedule.Rank(from), schedule.Rank(to))
			l.sent[from*j.Ranks+to] = offset
			l.received[from*j.Ranks+to] = into[to]
			offset += size
			into[to] += size
		}
	}
	return l
}

// Sent is where a block lies at its sender.
func (l *Layout) Sent(from, to schedule.Rank) schedule.Span {
	if l.sent == nil {
		return schedule.Input.Block(to, l.job.Size)
	}
	return schedule.Input.At(l.sent[int(from)*l.job.Ranks+int(to)], l.job.Blocks(from, to))
}

// Received is where it lies at its receiver.
func (l *Layout) Received(from, to schedule.Rank) schedule.Span {
	if l.received == nil {
		return schedule.Output.Block(from, l.job.Size)
	}
	return schedule.Output.At(l.received[int(from)*l.job.Ranks+int(to)], l.job.Blocks(from, to))
}
