package collective

import (
	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

var gathers = family{algos.Gather, []recipe{
	{1, "basic_linear", gatherLinear, 0, "The root receives from one rank after another"},
	{2, "binomial", gatherBinomial, 0, "Runs of blocks double on their way up a binomial tree"},
	{3, "linear_sync", gatherLinearSync, algos.UsesSegment, "The root calls one rank after another, and waits only for its first segment"},
}}

func gatherLinear(j *job) schedule.Schedule {
	own := input.First(j.Size)
	return j.schedule(j.rootLoop("gather", func(s *step, peer rank) {
		if peer == j.Root {
			s.Copy(output.Block(peer, j.Size), own)
		} else {
			j.recvBlock(s, peer)
		}
	}, func(s *step, _ rank) { s.Send(j.Root, own) }))
}

// gatherLinearSync keeps the ranks from flooding the root: each sends only when it is called.
func gatherLinearSync(j *job) schedule.Schedule {
	first := j.segmented(input).size
	cut := func(block span) (head, tail span) {
		return block.Buffer.At(block.Offset, first), block.Buffer.At(block.Offset+first, block.Size-first)
	}
	return j.schedule(j.rootLoop("gather", func(s *step, peer rank) {
		if peer != j.Root {
			head, tail := cut(output.Block(peer, j.Size))
			s.Recv(peer, head).Later(1)
			s.Send(peer, signal)
			s.Wait()
			s.Recv(peer, tail).Pool()
			s.Wait()
		}
		if int(peer) == j.Ranks-1 {
			s.Copy(output.Block(j.Root, j.Size), input.First(j.Size))
		}
	}, func(s *step, _ rank) {
		head, tail := cut(input.First(j.Size))
		s.Recv(j.Root, signal)
		s.Wait()
		s.Send(j.Root, head)
		s.Wait()
		s.Send(j.Root, tail)
	}))
}

// gatherBinomial has each rank collect its subtree's blocks, its own first, and send them up as one.
func gatherBinomial(j *job) schedule.Schedule {
	store := func(r rank) schedule.Buffer { return j.subtreeStore(r, output, input) }
	start := schedule.Once("copy", func(s *step, r rank) {
		if store(r) != input {
			s.Copy(store(r).First(j.Size), input.First(j.Size))
		}
	})
	gather := j.tree(lowBitBinomial).up("gather",
		func(s *step, r, child rank) { s.Recv(child, j.subtreeBlocks(store(r), r, child)) },
		func(s *step, r, parent rank) { s.Send(parent, j.subtreeBlocks(store(r), r, r)) })
	rotate := schedule.Once("rotate", func(s *step, r rank) {
		if r == j.Root && r != 0 {
			j.rotate(s, output, scratch, r)
		}
	})
	return j.schedule(start, gather, rotate)
}

// subtreeStore is where a rank of a binomial gather or scatter keeps its subtree's blocks. Only root
// 0, whose blocks are in order, and the odd vertices, which are leaves, can use the caller's buffer.
func (j *job) subtreeStore(r rank, ofRoot, ofLeaf schedule.Buffer) schedule.Buffer {
	switch {
	case j.fromRoot(r)&1 == 1:
		return ofLeaf
	case r == 0 && j.Root == 0:
		return ofRoot
	default:
		return scratch
	}
}

// subtreeBlocks is where the blocks of top's subtree lie in the store of r.
func (j *job) subtreeBlocks(store schedule.Buffer, r, top rank) span {
	return j.blocks(store, j.Around(top, -int(r)), j.subtree(top))
}

// rotate copies all blocks, moving each the given distance up and wrapping round.
func (j *job) rotate(s *step, into, from schedule.Buffer, distance rank) {
	rest := rank(j.Ranks) - distance
	s.Copy(j.blocks(into, distance, rest), j.blocks(from, 0, rest))
	if distance > 0 {
		s.Copy(j.blocks(into, 0, distance), j.blocks(from, rest, distance))
	}
}
