package progress

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Part is one rank's share in a transfer over a group.
type Part struct {
	Rank   schedule.Rank
	Sent   bool
	Handle Handle
}

// Gatherer collects the parts of transfers over groups, until each has all its sources and sinks.
type Gatherer struct {
	groups  []schedule.Group
	open    map[gatheringKey]*gathering
	spare   []*gathering
	seats   []map[seat]int32 // by group, made on first use
	excused []schedule.Rank
}

type gatheringKey struct {
	group schedule.GroupID
	tag   schedule.Tag
}

type seat struct {
	rank schedule.Rank
	sent bool
}

type gathering struct {
	parts   []Part // sources, then sinks; an absent one has no handle
	missing int
}

// NewGatherer makes a Gatherer for the groups of s.
func NewGatherer(s schedule.Schedule) *Gatherer {
	return &Gatherer{groups: s.Groups, open: map[gatheringKey]*gathering{}, seats: make([]map[seat]int32, len(s.Groups))}
}

// Post adds a rank's GroupSend or GroupRecv. If that completes the transfer, it returns all parts,
// in the group's order with the sources first. They are valid until the next Post.
func (g *Gatherer) Post(rank schedule.Rank, op *schedule.Op, handle Handle) ([]Part, error) {
	sent := op.Kind == schedule.GroupSend
	index, member := g.seatsOf(op.Group())[seat{rank, sent}]
	if !member {
		return nil, fmt.Errorf("rank %d has no such part in group %d", rank, op.Group())
	}
	key := gatheringKey{op.Group(), op.Tag}
	open := g.open[key]
	if open == nil {
		open = g.begin(key)
	}
	if open.parts[index].Handle != 0 {
		return nil, fmt.Errorf("rank %d has two transfers with tag %d in flight on group %d", rank, op.Tag, op.Group())
	}
	open.parts[index] = Part{Rank: rank, Sent: sent, Handle: handle}
	open.missing--
	if open.missing > 0 {
		return nil, nil
	}
	return g.close(key, open), nil
}

func (g *Gatherer) begin(key gatheringKey) *gathering {
	var open *gathering
	if last := len(g.spare) - 1; last >= 0 {
		open, g.spare = g.spare[last], g.spare[:last]
	} else {
		open = new(gathering)
	}
	open.missing = len(g.groups[key.group].Sources) + len(g.groups[key.group].Sinks)
	open.parts = append(open.parts[:0], make([]Part, open.missing)...)
	g.open[key] = open
	g.excuse(key, open, g.excused)
	return open
}

func (g *Gatherer) seatsOf(id schedule.GroupID) map[seat]int32 {
	if g.seats[id] == nil {
		group := g.groups[id]
		g.seats[id] = make(map[seat]int32, len(group.Sources)+len(group.Sinks))
		for i, rank := range slices.Concat(group.Sources, group.Sinks) {
			g.seats[id][seat{rank, i < len(group.Sources)}] = int32(i)
		}
	}
	return g.seats[id]
}

// Unmatched describes each part that waits as a send to, or a receive from, the first absent rank.
// They come in no particular order.
func (g *Gatherer) Unmatched() []Envelope {
	var envelopes []Envelope
	for key, open := range g.open {
		group := g.groups[key.group]
		absent := slices.Concat(group.Sources, group.Sinks)[slices.IndexFunc(open.parts, func(p Part) bool { return p.Handle == 0 })]
		for _, part := range open.parts {
			switch {
			case part.Handle <= 0:
			case part.Sent:
				envelopes = append(envelopes, Envelope{From: part.Rank, To: absent, Tag: key.tag, Sent: true})
			default:
				envelopes = append(envelopes, Envelope{From: absent, To: part.Rank, Tag: key.tag})
			}
		}
	}
	return envelopes
}

// Gathered is a transfer that has all the parts that it will get.
type Gathered struct {
	Group schedule.GroupID
	Parts []Part
}

// Excuse stops transfers from waiting for the given ranks as sinks, now and later. It returns, in
// order, those that waited only for them.
func (g *Gatherer) Excuse(ranks []schedule.Rank) (ready []Gathered) {
	g.excused = append(g.excused, ranks...)
	keys := slices.SortedFunc(maps.Keys(g.open), func(a, b gatheringKey) int { return cmp.Or(cmp.Compare(a.group, b.group), cmp.Compare(a.tag, b.tag)) })
	for _, key := range keys {
		if open := g.open[key]; g.excuse(key, open, ranks) == 0 {
			ready = append(ready, Gathered{key.group, slices.Clone(g.close(key, open))})
		}
	}
	return ready
}

// excuse returns how many parts are still missing.
func (g *Gatherer) excuse(key gatheringKey, open *gathering, ranks []schedule.Rank) int {
	for _, rank := range ranks {
		if index, member := g.seatsOf(key.group)[seat{rank, false}]; member && open.parts[index].Handle == 0 {
			open.parts[index].Handle = excusedHandle
			open.missing--
		}
	}
	return open.missing
}

const excusedHandle Handle = -1

func (g *Gatherer) close(key gatheringKey, open *gathering) []Part {
	delete(g.open, key)
	g.spare = append(g.spare, open)
	if g.excused == nil {
		return open.parts
	}
	return slices.DeleteFunc(open.parts, func(p Part) bool { return p.Handle == excusedHandle })
}
