package schedule

import (
	"iter"
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Protocol is how a GPU marks data as having arrived.
type Protocol string

// NCCL's protocols.
const (
	// LL sends a flag with every four bytes, and LL128 with every 120. Simple waits for a whole slice.
	LL     Protocol = "ll"
	LL128  Protocol = "ll128"
	Simple Protocol = "simple"
)

// Choices lists the protocols.
func (Protocol) Choices() []Protocol { return []Protocol{LL, LL128, Simple} }

// Framed is a payload with its flags. Even an empty one has some.
func (p Protocol) Framed(payload units.Bytes) units.Bytes {
	const least = 8
	switch payload = max(payload, least); p {
	case LL:
		return 2 * payload
	case LL128:
		return payload + (payload+14)/15
	default:
		return payload
	}
}

// PaceID is one more than an index into Schedule.Paces.
type PaceID uint16

// Pace describes a kind of connection between GPUs. Such a connection has no rendezvous. Its messages leave
// at once, one after another, and a send is complete when its message has been received.
type Pace struct {
	Protocol Protocol
	// Channels is how many thread blocks work for it, or the share of one. Zero means enough.
	Channels float64
	// Sharers is the number of connections that divide its NVLink or its NIC evenly.
	Sharers int
	// Drain is the steps in which its threads only receive, for each in which they send.
	Drain float64
	// Slot is the most that its threads, or a post to a NIC, pass on at a time. Zero means a whole message.
	Slot units.Bytes
	// Lone is set if a message is not part of a pipeline, so that its rank must post it, and first hear that its peer is ready.
	Lone bool
	// Last is set on the messages whose slots nobody waits to use again.
	Last bool
}

// Stream describes all that some ranks do as pipelines. An engine may carry each of those as one transfer,
// in place of the phases.
type Stream struct {
	// Ranks is nil for all.
	Ranks     Communicator
	Pipelines []Pipeline
	// Messages is the number that it stands for.
	Messages int64
	// Staggered is set if some ranks are done long before the others, and could go on.
	Staggered bool
}

// Pipeline is equal slices that follow each other over the same hops.
type Pipeline struct {
	// Hops has each after those that feed it. Those of a ring are in its order.
	Hops   iter.Seq[Hop]
	Slices int
	Slice  units.Bytes
	// Ahead is zero unless the hops are a ring. It is then the number of slices that each rank sends before it has received any.
	Ahead int
}

// Stages is the most that a rank has in one pipeline.
const Stages = 3

// Hop is a connection, or a group, between stages of ranks.
type Hop struct {
	// Group is the hop's if it has one, and From and To are otherwise its ranks.
	From, To Rank
	Group    GroupID
	IsGroup  bool
	// FromStage sends what it has got from all hops that lead to it.
	FromStage, ToStage uint8
	// Window is the number of slices that may be under way.
	Window uint8
	// Rail is as in Op.
	Rail uint8
	Pace PaceID
}

// AsStreams is the schedule in which each rank only takes part in its stream, as a source of a group.
func (s Schedule) AsStreams() Schedule {
	const none = -1
	groupOf := slices.Repeat([]GroupID{none}, s.Ranks)
	s.Groups = slices.Clip(s.Groups)
	for i, stream := range s.Streams {
		ranks := stream.Ranks
		if ranks == nil {
			ranks = everyone(s.Ranks)
		}
		for _, rank := range ranks {
			groupOf[rank] = GroupID(len(s.Groups))
		}
		s.Groups = append(s.Groups, Group{Sources: ranks, Stream: &s.Streams[i]})
	}
	s.Streams = nil
	s.Phases = []Phase{Once("stream", func(step *Step, rank Rank) {
		if groupOf[rank] != none {
			step.GroupSend(groupOf[rank], Span{})
		}
	})}
	return s
}
