package schedule

import (
	"cmp"
	"slices"
)

// Communicator lists some of a job's ranks. Its own rank i is the job's rank at index i.
type Communicator []Rank

// Part is a schedule for the ranks of one communicator.
type Part struct {
	Communicator Communicator
	Schedule     Schedule
}

// SideBySide runs each part on its own ranks, all at once. No rank may be in two parts, and one that
// is in none does nothing.
func SideBySide(ranks int, parts ...Part) Schedule {
	whole := Schedule{Ranks: ranks}
	c := &combination{parts: parts, members: slices.Repeat([]member{{part: noPart}}, ranks)}
	sequences := make([][]Phase, len(parts))
	for i, part := range parts {
		for own, rank := range part.Communicator {
			c.members[rank] = member{part: int32(i), rank: Rank(own)}
		}
		c.adopt(&whole, &parts[i])
		sequences[i] = part.Schedule.Phases
		if part.Schedule.Plan.Steps > whole.Plan.Steps {
			whole.Plan = part.Schedule.Plan
		}
		if whole.Ran == "" {
			whole.Ran, whole.Why = part.Schedule.Ran, part.Schedule.Why
			whole.Preferred = part.Schedule.Preferred
		}
	}
	whole.Phases = c.zip(sequences)
	if slices.ContainsFunc(parts, func(p Part) bool { return p.Schedule.Streams == nil }) {
		whole.Streams = nil
	}
	return whole
}

// adopt adds a part's wildcards, paces, groups and streams to those of the whole.
func (c *combination) adopt(whole *Schedule, part *Part) {
	own := &part.Schedule
	whole.Wildcards = whole.Wildcards || own.Wildcards
	paces := []PaceID{0}
	for _, pace := range own.Paces {
		if !slices.Contains(whole.Paces, pace) {
			whole.Paces = append(whole.Paces, pace)
		}
		paces = append(paces, PaceID(slices.Index(whole.Paces, pace)+1))
	}
	c.paces = append(c.paces, paces)
	whole.Protocol = cmp.Or(whole.Protocol, own.Protocol)
	whole.Channels = cmp.Or(whole.Channels, own.Channels)

	first := GroupID(len(whole.Groups))
	c.firstGroups = append(c.firstGroups, first)
	for _, group := range own.Groups {
		group.Sources = part.Communicator.translate(group.Sources)
		group.Sinks = part.Communicator.translate(group.Sinks)
		group.Pace = paces[group.Pace]
		if group.Stream != nil {
			group.Stream = new(group.Stream.within(part.Communicator, first, paces))
		}
		if group.Address != 0 {
			group.Address += int32(first)
		}
		whole.Groups = append(whole.Groups, group)
	}

	for _, stream := range own.Streams {
		whole.Streams = append(whole.Streams, stream.within(part.Communicator, first, paces))
	}
}

// within is the stream with the ranks, groups and paces that it has in a larger schedule.
func (s Stream) within(ranks Communicator, firstGroup GroupID, paces []PaceID) Stream {
	if s.Ranks == nil {
		s.Ranks = ranks
	} else {
		s.Ranks = ranks.translate(s.Ranks)
	}
	s.Pipelines = slices.Clone(s.Pipelines)
	for i, pipeline := range s.Pipelines {
		s.Pipelines[i].Hops = func(yield func(Hop) bool) {
			for hop := range pipeline.Hops {
				hop.From, hop.To = ranks[hop.From], ranks[hop.To]
				hop.Group += firstGroup
				hop.Pace = paces[hop.Pace]
				if !yield(hop) {
					return
				}
			}
		}
	}
	return s
}

func everyone(ranks int) Communicator {
	all := make(Communicator, ranks)
	for rank := range all {
		all[rank] = Rank(rank)
	}
	return all
}

func (c Communicator) translate(own []Rank) []Rank {
	ranks := make([]Rank, len(own))
	for i, rank := range own {
		ranks[i] = c[rank]
	}
	return ranks
}

// combination is the parts of a schedule, with each rank's place in them.
type combination struct {
	parts       []Part
	members     []member
	firstGroups []GroupID
	// paces is by part, and then by its own PaceID.
	paces [][]PaceID
}

type member struct {
	part int32
	rank Rank
}

const noPart = -1

// zip turns a sequence of phases for each part into one, whose k-th phase is every part's k-th.
func (c *combination) zip(sequences [][]Phase) []Phase {
	var zipped []Phase
	for k := range longest(sequences) {
		phases := column(sequences, k)
		name := ""
		for _, phase := range phases {
			name = cmp.Or(name, phase.Name)
		}
		if slices.ContainsFunc(phases, func(p Phase) bool { return len(p.Lanes) > 0 }) {
			zipped = append(zipped, c.zipLanes(name, phases))
		} else {
			zipped = append(zipped, c.zipSteps(name, phases))
		}
	}
	return zipped
}

func (c *combination) zipLanes(name string, phases []Phase) Phase {
	lanes := make([][][]Phase, len(phases))
	for i, phase := range phases {
		lanes[i] = phase.Lanes
		if len(phase.Lanes) == 0 {
			lanes[i] = [][]Phase{{phase}}
		}
	}
	zipped := Phase{Name: name}
	for k := range longest(lanes) {
		zipped.Lanes = append(zipped.Lanes, c.zip(column(lanes, k)))
	}
	return zipped
}

func (c *combination) zipSteps(name string, phases []Phase) Phase {
	steps := func(rank Rank) int {
		m := c.members[rank]
		if m.part == noPart || phases[m.part].Steps == nil {
			return 0
		}
		return phases[m.part].Steps(m.rank)
	}
	emit := func(s *Step, rank Rank, step int) {
		m := c.members[rank]
		first := len(s.Ops)
		phases[m.part].Emit(s, m.rank, step)
		for i := first; i < len(s.Ops); i++ {
			c.translate(&s.Ops[i], m.part)
		}
	}
	return Phase{Name: name, Steps: steps, Emit: emit}
}

// noRank stands for a peer that a part does not have, so that consumers refuse it.
const noRank Rank = MaxRanks

func (c *combination) translate(op *Op, part int32) {
	ranks := c.parts[part].Communicator
	if op.Pace != 0 {
		op.Pace = c.paces[part][op.Pace]
	}
	switch {
	case op.Kind == GroupSend || op.Kind == GroupRecv:
		op.Peer += Rank(c.firstGroups[part])
	case op.Kind > Recv || op.Peer < 0:
	case int(op.Peer) < len(ranks):
		op.Peer = ranks[op.Peer]
	default:
		op.Peer = noRank
	}
}

func longest[T any](lists [][]T) (length int) {
	for _, list := range lists {
		length = max(length, len(list))
	}
	return length
}

// column is the k-th item of each list, or the zero value where a list is shorter.
func column[T any](lists [][]T, k int) []T {
	items := make([]T, len(lists))
	for i, list := range lists {
		if k < len(list) {
			items[i] = list[k]
		}
	}
	return items
}
