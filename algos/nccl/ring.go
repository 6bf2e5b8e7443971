package nccl

import (
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// rings gives each channel one.
func (b *builder) rings() {
	b.useChannels(units.Bytes(byProtocol{float64(4 * kib * units.Bytes(b.Ranks)), 5 << 10, 32 << 10}.of(b.protocol)))
	b.threads = [2]float64{1, 1}
	if b.Operation == algos.Allgather {
		b.before = []schedule.Phase{schedule.Once("copy", func(s *step, r rank) { s.Copy(output.Block(r, b.Size), input.First(b.Size)) })}
	}
	for channel := range b.channels {
		order := b.ringOrder(channel)
		part := b.partOf(channel, b.channels)
		if b.Operation == algos.Bcast || b.Operation == algos.Reduce {
			b.chain(order, part)
		} else {
			b.ring(order, part)
		}
	}
}

// ringOrder visits the nodes in turn, and all ranks of one before the next. Channel c leaves a node through
// its rank c. Every other node is passed backwards, so that both ends of a hop lie beside one rail.
func (b *builder) ringOrder(channel int) []rank {
	order := make([]rank, 0, b.Ranks)
	for i, node := range b.nodes {
		entry := (channel + 1) % len(node)
		order = append(append(order, node[entry:]...), node[:entry]...)
		if b.Rails > 1 && i%2 == 1 {
			slices.Reverse(order[len(order)-len(node):])
		}
	}
	return order
}

// chain passes a broadcast round the ring from the root, or a sum round it to the root.
func (b *builder) chain(order []rank, part span) {
	first := slices.Index(order, b.Root)
	if b.Operation == algos.Reduce {
		first++
	}
	b.staggered = true
	roles := func(r rank, _ uint8) role {
		if b.Operation == algos.Bcast {
			return role{keeps: true}
		}
		return role{adds: true, keeps: r == b.Root}
	}
	b.flow(part, b.chunk(slotOf(b.protocol)), roles, func(yield func(schedule.Hop) bool) {
		for i := first; i < first+b.Ranks-1; i++ {
			if !yield(b.hop(order[i%b.Ranks], order[(i+1)%b.Ranks], 0, 0)) {
				return
			}
		}
	})
}

// ring is one channel of an allreduce, allgather or reduce_scatter. In each loop every rank starts a chunk,
// and passes on those of the others. A chunk goes in slices, so that one can go on while the next arrives.
type ring struct {
	*builder
	order    []rank
	position func() []int32
	tag      schedule.Tag
	part     span
	// A loop has so many steps, and a step so many slices.
	loops, steps, slices int
	window               uint8
}

func (b *builder) ring(order []rank, part span) {
	g := &ring{builder: b, order: order, tag: schedule.Tag(len(b.lanes)), part: part, steps: b.Ranks - 1}
	g.position = sync.OnceValue(func() []int32 {
		position := make([]int32, len(order))
		for i, r := range order {
			position[r] = int32(i)
		}
		return position
	})
	each := part.Size
	if b.Operation == algos.Allreduce {
		g.steps *= 2
		each = part.Size.DivideUp(units.Bytes(b.Ranks))
	}
	b.drain = 1 / float64(g.steps)
	g.cut(each)
	count := g.loops * g.steps * g.slices
	b.lanes = append(b.lanes, []schedule.Phase{schedule.Rounds("ring", count+g.slices, g.emit)})
	b.addPipeline(g.hops, count, each*units.Bytes(g.steps), g.slices)
}

// cut settles the loops and slices in which each rank's share goes round.
func (g *ring) cut(share units.Bytes) {
	const slotsOfSimple, smallestSlice, lines, mostLines = 4, 32 * kib, 2 * kib, 4
	largest := slotOf(g.protocol)
	if g.protocol == schedule.Simple {
		largest *= slotsOfSimple
	}
	g.loops = int(share.DivideUp(g.chunk(largest)))
	chunk := share / units.Bytes(g.loops)
	switch {
	case g.protocol == schedule.Simple:
		g.slices = int(max(1, min(2, chunk/smallestSlice)))
		g.window = slots / 2
	case len(g.nodes) == 1: // With no NIC to wait for, flagged lines go on as they arrive.
		g.slices = int(max(1, min(mostLines, chunk/lines)))
		g.window = uint8(slots * g.slices)
	default:
		g.slices = 1
		g.window = slots
	}
}

func (g *ring) hopFrom(position int) schedule.Hop {
	h := g.hop(g.order[position], g.order[g.Around(rank(position), 1)], 0, 0)
	h.Window = g.window
	return h
}

func (g *ring) hops(yield func(schedule.Hop) bool) {
	for position := range g.Ranks {
		if !yield(g.hopFrom(position)) {
			return
		}
	}
}

// emit receives one slice, and sends the one that is a step further on.
func (g *ring) emit(s *step, r rank, k int) {
	position := int(g.position()[r])
	count := g.loops * g.steps * g.slices
	if got := k - g.slices; got >= 0 {
		before := int(g.Around(rank(position), -1))
		_, into, own := g.slice(before, got)
		s.Recv(g.order[before], into).Tagged(g.tag)
		s.WaitUntil(int(g.window) - 1)
		if own.Buffer == input {
			s.Reduce(into, own)
		}
	}
	if k < count {
		data, _, _ := g.slice(position, k)
		send(s, g.hopFrom(position), g.tag, data, k, count)
	}
}

// slice says where the k-th slice from a position lies at its sender and at its receiver, and what the receiver adds to it.
func (g *ring) slice(position, k int) (from, into, own span) {
	loop := k / g.slices / g.steps
	hop := k / g.slices % g.steps
	slice := k % g.slices
	// The data that a sum started with, and that an allgather passes on, goes round with the slices.
	origin := g.Around(rank(position), -hop)
	if g.Operation == algos.Allreduce {
		at := g.part.Part((loop*g.Ranks+int(origin))*g.slices+slice, g.loops*g.Ranks*g.slices, g.Element)
		return g.summing(at, at, hop)
	}
	piece := g.part.Part(loop*g.slices+slice, g.loops*g.slices, g.Element)
	inBlock := func(of rank) span { return output.At(units.Bytes(of)*g.Size+piece.Offset, piece.Size) }
	if g.Operation == algos.Allgather {
		return inBlock(g.order[origin]), inBlock(g.order[origin]), span{}
	}
	return g.summing(inBlock(g.order[g.Around(origin, -1)]), piece, hop)
}

// summing follows a sum that starts in the input, grows in scratch, and once it is whole lies in the output.
func (g *ring) summing(at, whole span, hop int) (from, into, own span) {
	after := func(hops int) span {
		switch {
		case hops == 0:
			return at.In(input)
		case hops < g.Ranks-1:
			return at.In(scratch)
		}
		return whole
	}
	if hop < g.Ranks-1 {
		own = at.In(input)
	}
	return after(hop), after(hop + 1), own
}
