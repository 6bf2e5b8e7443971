package nccl

import (
	"cmp"
	"fmt"
	"math/bits"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Figures of sends and receives.
const (
	// llLimit is the largest message that goes by LL.
	llLimit = 16 * kib
	// networkChunk is what a channel posts at a time.
	networkChunk = 128 * kib
	// peersAtOnce is the least number in other nodes that a rank starts on together.
	peersAtOnce = 8
)

// peers is an operation that the library makes of sends and receives.
type peers struct {
	*communicator
	// block gives where what one rank sends another lies at both. It is empty if it sends nothing.
	block func(from, to rank) (sent, received span)
	// offsets lists the distances between nodes, in the order in which a rank takes them.
	offsets []int
}

func exchange(j *algos.Job) (schedule.Schedule, error) {
	if j.GPUs.Protocol == schedule.LL128 {
		return schedule.Schedule{}, fmt.Errorf("sends and receives have no protocol %s", schedule.LL128)
	}
	p := &peers{communicator: newCommunicator(j), block: blocksOf(j)}
	p.offsets = triangularOrder(len(p.nodes))
	phases := []schedule.Phase{schedule.Once("copy", func(s *step, r rank) {
		if sent, received := p.block(r, r); sent.Size > 0 {
			s.Copy(received, sent)
		}
	})}
	if j.Operation == algos.Sendrecv {
		phases = append(phases, schedule.Once("exchange", func(s *step, r rank) {
			p.receive(s, j.Around(r, -j.Offset), r, 0)
			p.send(s, r, j.Around(r, j.Offset), 0)
		}))
	} else {
		phases = append(phases, schedule.Together("exchange", p.rounds("inside the node", p.offsets[:1]), p.rounds("between nodes", p.offsets[1:])))
	}

	s := schedule.New(j.Ranks, phases...)
	inside, between := p.channelsPerPeer(j.Ranks)
	s.Paces = pacesOfSends(inside, between)
	s.Protocol = p.protocolOf(j.Size)
	s.Channels = between
	if len(p.nodes) == 1 {
		s.Channels = inside
	}
	return s, nil
}

func pacesOfSends(inside, between int) (paces []schedule.Pace) {
	for _, protocol := range []schedule.Protocol{schedule.LL, schedule.Simple} {
		pace := schedule.Pace{Protocol: protocol, Channels: float64(inside), Sharers: 1, Slot: slotOf(schedule.Simple) * units.Bytes(inside), Lone: true, Last: true}
		paces = append(paces, pace)
		pace.Channels = float64(between)
		pace.Slot = networkChunk * units.Bytes(between)
		paces = append(paces, pace)
	}
	return paces
}

// Sends gives the paces of single sends among a job's ranks, in communicators of a size, and what makes a send one of them.
func Sends(j *algos.Job, size int) ([]schedule.Pace, func(op *schedule.Op, from rank)) {
	p := &peers{communicator: newCommunicator(j)}
	return pacesOfSends(p.channelsPerPeer(size)), p.shape
}

func blocksOf(j *algos.Job) func(from, to rank) (sent, received span) {
	layout := j.Layout()
	vector := output.First(j.Size)
	return func(from, to rank) (sent, received span) {
		switch {
		case j.Operation == algos.Alltoall || j.Operation == algos.Alltoallv:
			return layout.Sent(from, to), layout.Received(from, to)
		case j.Operation == algos.Sendrecv && to == j.Around(from, j.Offset):
			return vector.In(input), vector
		case j.Operation == algos.Gather && to == j.Root:
			return vector.In(input), layout.Received(from, to)
		case j.Operation == algos.Scatter && from == j.Root:
			return layout.Sent(from, to), vector
		}
		return span{}, span{}
	}
}

// triangularOrder is 0, 1, 3, 6, 10 and so on, modulo a power of two, of those below a count.
func triangularOrder(count int) (order []int) {
	mask := 1<<bits.Len(uint(count-1)) - 1
	for i, value := 0, 0; i <= mask; i++ {
		value = (value + i) & mask
		if value < count {
			order = append(order, value)
		}
	}
	return order
}

// channelsPerPeer follows version 2.29: a peer in another node gets one for each 14 GB/s of the NIC, halved
// while all peers' would not fit, at eight to a channel.
func (p *peers) channelsPerPeer(ranks int) (inside, between int) {
	const perChannel, most = 14, 32
	all := 1 << bits.Len(uint(min(p.allChannels(), most)-1))
	between = 1 << bits.Len(uint(min(p.nicSpeed()/perChannel, most-1)))
	for between > 1 && between*((ranks+7)/8) > all {
		between /= 2
	}
	inside = all
	if len(p.nodes) > 1 {
		inside = max(all/2, 1)
	}
	return cmp.Or(p.Fanout, inside), cmp.Or(p.Fanout, between)
}

func (p *peers) protocolOf(size units.Bytes) schedule.Protocol {
	switch {
	case p.GPUs.Protocol == schedule.LL || p.GPUs.Protocol == schedule.Simple:
		return p.GPUs.Protocol
	case size <= llLimit:
		return schedule.LL
	}
	return schedule.Simple
}

// rounds takes the nodes at some distances, a few at a time, and starts each round before the last is over.
func (p *peers) rounds(name string, offsets []int) []schedule.Phase {
	nodes := len(p.nodes)
	width := max(1, peersAtOnce/p.perNode())
	return []schedule.Phase{schedule.Rounds(name, (len(offsets)+width-1)/width, func(s *step, r rank, k int) {
		node := int(p.nodeOf[r])
		place := int(p.placeOf[r])
		for _, offset := range offsets[k*width : min((k+1)*width, len(offsets))] {
			for _, from := range p.nodes[(node+nodes-offset)%nodes] {
				p.receive(s, from, r, 1)
			}
			targets := p.nodes[(node+offset)%nodes]
			for i := range targets {
				p.send(s, r, targets[(place+i)%len(targets)], 1)
			}
		}
		s.Wait()
	})}
}

func (p *peers) receive(s *step, from, to rank, patience schedule.Patience) {
	if _, into := p.block(from, to); into.Size > 0 && from != to {
		s.Recv(from, into).Later(patience)
	}
}

func (p *peers) send(s *step, from, to rank, patience schedule.Patience) {
	if data, _ := p.block(from, to); data.Size > 0 && from != to {
		p.shape(s.Send(to, data).Later(patience), from)
	}
}

// shape has a send reach another node through the NIC on the receiver's rail, and so never change rail in the network.
// That is PXN, and it needs NVLink to get to that NIC.
func (p *peers) shape(op *schedule.Op, from rank) {
	to := op.Peer
	op.Paced(1)
	if p.protocolOf(op.Size()) == schedule.Simple {
		op.Pace += 2
	}
	if p.nodeOf[from] == p.nodeOf[to] {
		return
	}
	op.Pace++
	op.OnRail(p.railOf(from))
	if p.GPUs.NVLink {
		op.OnRail(p.railOf(to))
	}
}
