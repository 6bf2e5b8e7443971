package offload

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Where hosts have several ranks, a vector goes in up to so many chunks, of at least so many bytes.
const (
	combinedChunks             = 64
	smallestChunk  units.Bytes = 256 << 10
)

// combining is a pipeline of three stages. While a leader adds up one chunk of its host's vectors, the
// switches add up the one before, and the one before that goes back to the host's ranks.
type combining struct {
	*way
	group schedule.GroupID
	own   schedule.Span
	chunk units.Bytes
	// toAll is set if every rank gets the sum, and not only the root.
	toAll bool
}

// combine sums the way's share of the vectors. A job on one host has no group.
func (w *way) combine(group func() schedule.Group, toAll bool) []schedule.Phase {
	c := &combining{way: w, own: w.part(input.First(w.Size)), toAll: toAll}
	if w.tree != nil {
		c.group = w.add(group())
	}
	c.chunk = c.own.Size
	if len(w.hosts) < w.Ranks {
		c.chunk = max(smallestChunk, c.own.Size/combinedChunks+w.Element)
	}
	c.chunk = max(c.chunk/w.Element, 1) * w.Element
	const stages = 3
	return []schedule.Phase{schedule.Rounds("in the network", piecesOf(c.own.Size, c.chunk)+stages-1, c.emit)}
}

func (c *combining) chunkAt(k int) (_ schedule.Span, exists bool) {
	span, exists := pieceOf(c.own, k, c.chunk)
	return span, exists && k >= 0
}

func (c *combining) emit(s *step, r rank, k int) {
	gathered, gathers := c.chunkAt(k)
	spread, spreads := c.chunkAt(k - 2)
	spreads = spreads && c.toAll
	if !c.leads(r) {
		if gathers {
			s.Send(c.local.parents[r], gathered).Tagged(c.local.tag)
		}
		if spreads {
			s.Recv(c.local.parents[r], spread.In(output)).Tagged(c.local.tag)
		}
		return
	}

	if summed, exists := c.chunkAt(k - 1); exists {
		c.cross(s, r, summed)
	}
	children := c.local.children.of(r)
	for i, child := range children {
		if gathers {
			s.Recv(child, c.inbox(i, gathered)).Tagged(c.local.tag)
		}
		if spreads {
			s.Send(child, spread.In(output)).Tagged(c.local.tag)
		}
	}
	if !gathers || len(children) == 0 {
		return
	}
	s.Wait()
	s.Copy(c.hostSum(r, gathered), gathered)
	for i := range children {
		s.Reduce(c.hostSum(r, gathered), c.inbox(i, gathered))
	}
}

// cross has the switches add up the hosts' sums of a chunk.
func (c *combining) cross(s *step, leader rank, chunk schedule.Span) {
	if c.tree == nil {
		s.Copy(chunk.In(output), c.hostSum(leader, chunk))
		return
	}
	if c.toAll || leader == c.root {
		s.GroupRecv(c.group, chunk.In(output))
	}
	s.GroupSend(c.group, c.hostSum(leader, chunk))
}

// inbox is where a leader receives a chunk from one of its host's ranks. Each way has a buffer of its own.
func (c *combining) inbox(child int, chunk schedule.Span) schedule.Span {
	return (scratch + 1 + schedule.Buffer(c.index)).At(units.Bytes(child)*min(c.chunk, c.own.Size), chunk.Size)
}
