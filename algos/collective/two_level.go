package collective

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// In these, only the first rank of each host, its leader, uses the network.

func allreduceTwoLevel(j *job) schedule.Schedule {
	h := j.hosts()
	sum := (scratch + 3).First(j.Size)
	inside := h.forest(j.Ranks, lowBitBinomial)
	between := j.amongLeaders(h, func(leaders *job) schedule.Schedule {
		leaders.own = sum.Buffer
		return leaders.call(algos.Allreduce, j.Size)
	})
	reduce := j.schedule(j.startSum(everywhere(sum)), inside.reduceWhole(everywhere(sum)))
	return inSequence(reduce, j.schedule(append(between, inside.broadcastWhole(output.First(j.Size)))...))
}

func bcastTwoLevel(j *job) schedule.Schedule {
	// The root leads its host, and that host comes first.
	h := j.hosts()
	home := slices.IndexFunc(h, func(local []rank) bool { return j.Host(local[0]) == j.Host(j.Root) })
	h = slices.Concat(h[home:], h[:home])
	h[0][slices.Index(h[0], j.Root)], h[0][0] = h[0][0], j.Root

	between := j.amongLeaders(h, func(leaders *job) schedule.Schedule { return leaders.call(algos.Bcast, j.Size) })
	return j.schedule(append(between, h.forest(j.Ranks, lowBitBinomial).broadcastWhole(output.First(j.Size)))...)
}

// allgatherTwoLevel keeps each host's blocks together on their way round the ring of leaders. Unless
// that is also the order of rank, the leaders then sort them.
func allgatherTwoLevel(j *job) schedule.Schedule {
	h := j.hosts()
	order := slices.Concat(h...)
	slot := positions(j.Ranks, order)
	store := output
	var sort []schedule.Phase
	if !slices.IsSorted(order) {
		store = scratch
		sort = []schedule.Phase{j.sortBlocks(output, scratch, order)}
	}
	own := input.First(j.Size)
	gather := h.forest(j.Ranks, flat).up("gather",
		func(s *step, _, child rank) { s.Recv(child, store.Block(slot[child], j.Size)) }, sending(own))
	between := j.amongLeaders(h, func(leaders *job) schedule.Schedule {
		blocks := func(host rank) span { return j.blocks(store, slot[h[host][0]], rank(len(h[host]))) }
		start := schedule.Once("copy", func(s *step, host rank) { s.Copy(store.At(blocks(host).Offset, j.Size), own) })
		return leaders.schedule(append([]schedule.Phase{start, leaders.ringAllgather(0, blocks)}, sort...)...)
	})
	spread := h.forest(j.Ranks, lowBitBinomial).broadcastWhole(output.First(j.total()))
	return inSequence(j.schedule(gather), j.schedule(append(between, spread)...))
}

// sortBlocks copies block i of one buffer to block order[i] of another. Each run with a
// constant stride, as cyclic placement gives, is one copy.
func (j *job) sortBlocks(into, from schedule.Buffer, order []rank) schedule.Phase {
	return schedule.Once("sort", func(s *step, _ rank) {
		if s.WithoutLocalWork {
			return
		}
		for first, end := 0, 0; first < len(order); first = end {
			stride := order[min(first+1, len(order)-1)] - order[first]
			for end = first + 1; end < len(order) && order[end]-order[end-1] == stride; {
				end++
			}
			run := j.blocks(from, rank(first), rank(end-first))
			s.Copy(j.blocks(into, order[first], rank(end-first)), run).Strided(j.Size, units.Bytes(stride)*j.Size)
		}
	})
}

// amongLeaders runs a schedule whose rank i is the leader of host i.
func (j job) amongLeaders(h hosts, build func(leaders *job) schedule.Schedule) []schedule.Phase {
	leaders := make([]rank, len(h))
	for i, local := range h {
		leaders[i] = local[0]
	}
	host := positions(j.Ranks, leaders)
	j.Ranks = len(h)
	j.Hosts = nil
	phases := build(&j).Phases
	for i, phase := range phases {
		phase = rewritten(phase, func(r rank) rank { return host[r] }, func(_ rank, op *schedule.Op) { op.Peer = leaders[op.Peer] })
		phases[i] = only(func(r rank) bool { return host[r] >= 0 }, phase)
	}
	return phases
}
