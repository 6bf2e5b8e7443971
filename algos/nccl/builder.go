package nccl

import (
	"cmp"
	"errors"
	"iter"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

const (
	maxChannels = 64
	// slots is the number in the buffer of a connection.
	slots = 8
)

// slotOf is the payload that one slot holds.
func slotOf(p schedule.Protocol) units.Bytes {
	return units.Bytes(byProtocol{32 << 10, 576_000, 512 << 10}.of(p))
}

// The paces of a schedule. Each connection's is followed by that of its last messages.
const (
	insideNode schedule.PaceID = 1 + 2*iota
	betweenNodes
	inNVSwitch
	inNetwork
)

// builder is a schedule in the making.
type builder struct {
	*communicator
	choice
	// grants has a tree for each head, if the method uses SHARP.
	grants []multicast.Grant

	channels int
	// threads is how many thread blocks work for a connection inside a node, and for one between nodes.
	threads   [2]float64
	drain     float64
	before    []schedule.Phase
	lanes     [][]schedule.Phase
	groups    []schedule.Group
	pipelines []schedule.Pipeline
	staggered bool
	// sharers replaces the count of the pipelines' connections, for a method that has none.
	sharers int
}

func (b *builder) takeTrees() error {
	if b.Multicast == nil {
		return errors.New("the network has no switch that reduces")
	}
	var err error
	if b.Granted != nil {
		b.grants = b.Granted[0]
	} else if b.grants, err = b.Multicast.Allot(b.sharpWants()); err != nil {
		return err
	}
	for _, grant := range b.grants {
		if !grant.HasTree() {
			return cmp.Or(grant.Refusal, errors.New("failures leave a rail no tree for SHARP"))
		}
	}
	return nil
}

// useChannels leaves out those that would have less than so much of the vector to work on.
func (b *builder) useChannels(least units.Bytes) {
	// The planner counts the bytes that a channel moves, and those of LL four times.
	const leastTraffic = 16 * kib
	traffic := b.volume()
	if b.Operation == algos.Allreduce {
		traffic *= 2
	}
	if b.protocol == schedule.LL {
		traffic *= 4
	}
	b.channels = int(max(1, min(units.Bytes(b.allChannels()), b.volume()/least, traffic/leastTraffic)))
	b.channels = b.atMostElements(min(cmp.Or(b.Fanout, b.channels), maxChannels))
}

func (b *builder) atMostElements(count int) int { return int(min(int64(count), b.Count())) }

// partOf is one of so many shares of the output, or of its first block.
func (b *builder) partOf(index, shares int) span {
	return output.First(b.Size).Part(index, shares, b.Element)
}

// chunk is the job's segment, or else the library's size.
func (b *builder) chunk(size units.Bytes) units.Bytes { return max(cmp.Or(b.Segment, size), b.Element) }

// hop joins two ranks. One between nodes keeps to the NIC beside its sender.
func (b *builder) hop(from, to rank, fromStage, toStage uint8) schedule.Hop {
	h := schedule.Hop{From: from, To: to, FromStage: fromStage, ToStage: toStage, Window: slots, Pace: insideNode}
	if b.nodeOf[from] != b.nodeOf[to] {
		h.Pace = betweenNodes
		h.Rail = uint8(b.railOf(from) + 1)
	}
	return h
}

// send puts slice k of so many on a hop.
func send(s *step, h schedule.Hop, tag schedule.Tag, data span, k, count int) {
	op := s.Send(h.To, data).Tagged(tag).Paced(h.Pace).Pool()
	op.Rail = h.Rail
	if k+int(h.Window) >= count {
		op.Pace++
	}
}

func (b *builder) addPipeline(hops iter.Seq[schedule.Hop], count int, data units.Bytes, ahead int) {
	slice := data.DivideUp(units.Bytes(count))
	b.pipelines = append(b.pipelines, schedule.Pipeline{Hops: hops, Slices: count, Slice: slice, Ahead: ahead})
}

func (b *builder) schedule() schedule.Schedule {
	s := schedule.New(b.Ranks, append(b.before, schedule.Together("channels", b.lanes...))...)
	s.Groups = b.groups
	s.Protocol = b.protocol
	s.Channels = b.channels
	l := b.measure()
	for _, pace := range []schedule.Pace{
		{Channels: b.threads[0], Sharers: l.mostOnNVLink, Drain: b.drain},
		{Channels: b.threads[1], Sharers: max(l.mostOnNIC, b.sharers), Slot: b.slot()},
		{Sharers: l.mostOnNVLink},
		{Sharers: l.mostOnNIC},
	} {
		pace.Protocol = b.protocol
		last := pace
		last.Last = true
		s.Paces = append(s.Paces, pace, last)
	}
	if b.pipelines != nil {
		s.Streams = []schedule.Stream{{Pipelines: b.pipelines, Messages: l.messages, Staggered: b.staggered}}
	}
	return s
}

// slot is zero if a message is one slice.
func (b *builder) slot() units.Bytes {
	if b.pipelines != nil {
		return 0
	}
	return slotOf(b.protocol)
}

// load counts the connections on each NVLink and NIC, each way.
type load struct {
	mostOnNVLink, mostOnNIC int
	messages                int64
}

func (b *builder) measure() (l load) {
	const outward, inward = 0, 1
	nvlinks, nics := make([][2]int32, b.Ranks), make([][2]int32, b.Ranks)
	owners := b.nicOwners()
	count := func(r rank, way int, pace schedule.PaceID) {
		if pace == insideNode || pace == inNVSwitch {
			nvlinks[r][way]++
			l.mostOnNVLink = max(l.mostOnNVLink, int(nvlinks[r][way]))
		} else {
			nics[owners[r]][way]++
			l.mostOnNIC = max(l.mostOnNIC, int(nics[owners[r]][way]))
		}
	}
	for _, p := range b.pipelines {
		senders := 0
		for h := range p.Hops {
			if !h.IsGroup {
				count(h.From, outward, h.Pace)
				count(h.To, inward, h.Pace)
				senders++
				continue
			}
			for way, ranks := range [][]rank{b.groups[h.Group].Sources, b.groups[h.Group].Sinks} {
				for _, r := range ranks {
					count(r, way, h.Pace)
				}
			}
			senders += len(b.groups[h.Group].Sources)
		}
		l.messages += int64(senders) * int64(p.Slices)
	}
	return l
}

// nicOwners gives, by rank, the first rank that sits beside the same NIC.
func (b *builder) nicOwners() []rank {
	owners := make([]rank, b.Ranks)
	for _, node := range b.nodes {
		for _, r := range node {
			owners[r] = node[slices.IndexFunc(node, func(other rank) bool { return b.railOf(other) == b.railOf(r) && b.Host(other) == b.Host(r) })]
		}
	}
	return owners
}
