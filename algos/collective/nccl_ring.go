package collective

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// ncclRingChunk is what one step of a ring moves, where every rank sends at once.
const ncclRingChunk = 4 * ncclStep

// ring visits the hosts in turn, and all ranks of one before the next. Channel c leaves each host
// through its local rank c. With several rails, every other host is passed backwards, so that the
// ranks at both ends of a hop lie beside the same rail.
type ring struct {
	*channel
	order, position []rank
}

// rings runs one phase on each channel's ring.
func (j *job) rings(phase func(g *ring) schedule.Phase) schedule.Phase {
	return j.channels(func(c *channel) []schedule.Phase {
		order := make([]rank, 0, j.Ranks)
		for i, local := range c.hosts {
			entry := (c.index + 1) % len(local)
			order = append(append(order, local[entry:]...), local[:entry]...)
			if j.Rails > 1 && i%2 == 1 {
				slices.Reverse(order[len(order)-len(local):])
			}
		}
		return []schedule.Phase{c.over(phase(&ring{c, order, positions(j.Ranks, order)}))}
	})
}

// along is the rank at a distance round the ring.
func (g *ring) along(r rank, distance int) rank { return g.order[g.Around(g.position[r], distance)] }

// pass is one step of the ring.
func (g *ring) pass(s *step, r rank, send, into span) {
	s.Recv(g.along(r, -1), into)
	s.Send(g.along(r, 1), send)
}

// laps is a phase that goes round the ring again for each chunk.
func laps(name string, chunks segments, steps int, emit func(s *step, r rank, chunk span, k int)) schedule.Phase {
	return schedule.Rounds(name, chunks.count()*steps, func(s *step, r rank, k int) { emit(s, r, chunks.at(k/steps), k%steps) })
}

// ofBlock is the same range as a chunk of the first block, in another block and buffer.
func (g *ring) ofBlock(b schedule.Buffer, block rank, chunk span) span {
	return b.At(units.Bytes(block)*g.Size+chunk.Offset, chunk.Size)
}

// line lays the ring out as a chain from the root, in one direction or the other.
func (g *ring) line(direction int) *tree {
	t := newTree(g.Ranks)
	t.lay(pipeline, g.Ranks, func(v rank) rank { return g.along(g.Root, direction*int(v)) })
	return t
}

// allreduceNCCLRing takes P chunks at a time through a reduce-scatter and an allgather.
func allreduceNCCLRing(j *job) schedule.Schedule {
	return j.schedule(j.rings(func(g *ring) schedule.Phase {
		batches := g.chunks(ncclRingChunk)
		batches.size = min(batches.size, g.part.Size) * units.Bytes(j.Ranks)
		return laps("ring", batches, 2*(j.Ranks-1), func(s *step, r rank, batch span, k int) {
			chunks := splitEvenly(batch, j.Element, j.Ranks)
			newest := j.Around(g.position[r], -1-k)
			send := chunks.block(newest)
			if k == 0 {
				send = send.In(input)
			} else if k < j.Ranks {
				s.Reduce(send, send.In(input))
			}
			g.pass(s, r, send, chunks.block(j.Around(newest, -1)))
		})
	}))
}

func allgatherNCCLRing(j *job) schedule.Schedule {
	return j.schedule(j.placeOwnBlock(), j.rings(func(g *ring) schedule.Phase {
		return laps("allgather", g.chunks(ncclRingChunk), j.Ranks-1, func(s *step, r rank, chunk span, k int) {
			g.pass(s, r, g.ofBlock(output, g.along(r, -k), chunk), g.ofBlock(output, g.along(r, -k-1), chunk))
		})
	}))
}

func reduceScatterNCCLRing(j *job) schedule.Schedule {
	return j.schedule(j.rings(func(g *ring) schedule.Phase {
		return laps("reduce-scatter", g.chunks(ncclRingChunk), j.Ranks, func(s *step, r rank, chunk span, k int) {
			sumAt := func(k int) span { // Two buffers take turns, and the last sum is the rank's own.
				if k == j.Ranks-1 {
					return chunk
				}
				return chunk.In(scratch + schedule.Buffer(k&1))
			}
			send := g.ofBlock(input, g.along(r, -1-k), chunk)
			if k > 0 {
				s.Reduce(sumAt(k), send)
				send = sumAt(k)
			}
			if k < j.Ranks-1 {
				g.pass(s, r, send, sumAt(k+1))
			}
		})
	}))
}

func bcastNCCLRing(j *job) schedule.Schedule {
	return j.schedule(j.rings(func(g *ring) schedule.Phase { return g.line(1).broadcast(g.chunks(ncclStep)) }))
}

func reduceNCCLRing(j *job) schedule.Schedule {
	return j.schedule(j.rings(func(g *ring) schedule.Phase {
		return reduceChunks(g.line(-1), g.chunks(ncclStep), func(*step, rank, span) {})
	}))
}
