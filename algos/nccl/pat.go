package nccl

import (
	"math/bits"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// pat doubles the blocks that a rank has in each step, as Bruck's algorithm does, or for a reduce_scatter halves them.
// Each channel keeps its parts of them in scratch, from the rank's own block on round the ring.
func (b *builder) pat() {
	b.useChannels(32 * kib)
	b.threads = [2]float64{1, 1}
	b.sharers = b.channels
	steps := bits.Len(uint(b.Ranks - 1))
	for channel := range b.channels {
		part := b.partOf(channel, b.channels)
		tag := schedule.Tag(channel)
		held := func(first, count int) span {
			return scratch.At(part.Offset*units.Bytes(b.Ranks)+units.Bytes(first)*part.Size, units.Bytes(count)*part.Size)
		}
		// eachBlock pairs the parts in scratch with those of a whole vector.
		eachBlock := func(name string, vector schedule.Buffer, move func(s *step, kept, whole span)) schedule.Phase {
			return schedule.Once(name, func(s *step, r rank) {
				if s.WithoutLocalWork {
					return
				}
				for i := range b.Ranks {
					move(s, held(i, 1), vector.At(units.Bytes(b.Around(r, i))*b.Size+part.Offset, part.Size))
				}
			})
		}
		pass := func(s *step, r rank, distance int, data, into span) {
			s.Recv(b.Around(r, -distance), into).Tagged(tag)
			send(s, b.hop(r, b.Around(r, distance), 0, 0), tag, data, 0, 1)
			s.WaitUntil(0)
		}

		if b.Operation == algos.Allgather {
			b.lanes = append(b.lanes, []schedule.Phase{
				schedule.Once("copy", func(s *step, _ rank) { s.Copy(held(0, 1), part.In(input)) }),
				schedule.Rounds("double", steps, func(s *step, r rank, k int) {
					count := min(1<<k, b.Ranks-1<<k)
					pass(s, r, -1<<k, held(0, count), held(1<<k, count))
				}),
				eachBlock("sort", output, func(s *step, kept, whole span) { s.Copy(whole, kept) }),
			})
			continue
		}
		b.lanes = append(b.lanes, []schedule.Phase{
			eachBlock("sort", input, func(s *step, kept, whole span) { s.Copy(kept, whole) }),
			schedule.Rounds("halve", steps, func(s *step, r rank, k int) {
				distance := 1 << (steps - 1 - k)
				kept := held(0, min(distance, b.Ranks-distance))
				pass(s, r, distance, held(distance, min(distance, b.Ranks-distance)), kept.In(scratch+1))
				s.Reduce(kept, kept.In(scratch+1))
			}),
			schedule.Once("copy", func(s *step, _ rank) { s.Copy(part, held(0, 1)) }),
		})
	}
}
