package schedule

import (
	"iter"
	"slices"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Stream describes all that some ranks do as pipelines. An engine may carry each of those as one transfer,
// in place of the phases.
type Stream struct {
	// Ranks is nil for all.
	Ranks     Communicator
	Pipelines []Pipeline
	// Messages is the number of messages that the stream stands for.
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

// Stages is the most stages that a rank has in one pipeline.
const Stages = 3

// Hop is a connection, or a group, between stages of ranks.
type Hop struct {
	// The hop goes over Group if IsGroup is set, and otherwise between the ranks From and To.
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
