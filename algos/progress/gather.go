package progress

import (
	"fmt"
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
	groups []schedule.Group
	ranks  int
	open   [][]*gathering // by group
	spare  []*gathering
	// excused is by rank, and nil until a rank is excused.
	excused []bool
	// seats is by rank, twice: as a source and as a sink. It is zero between calls.
	seats  []int32
	sorted []Part
}

type gathering struct {
	tag schedule.Tag
	// parts is in order of arrival.
	parts   []Part
	missing int
}

// NewGatherer makes a Gatherer for the groups of s.
func NewGatherer(s schedule.Schedule) *Gatherer {
	g := &Gatherer{groups: s.Groups, ranks: s.Ranks, open: make([][]*gathering, len(s.Groups))}
	if len(s.Groups) > 0 {
		g.seats = make([]int32, 2*s.Ranks)
	}
	return g
}

// Post adds a rank's GroupSend or GroupRecv. If that completes the transfer, it returns all parts,
// in the group's order with the sources first. They are valid until the next Post.
func (g *Gatherer) Post(rank schedule.Rank, op *schedule.Op, handle Handle) ([]Part, error) {
	open := g.gatheringOf(op.Group(), op.Tag)
	open.parts = append(open.parts, Part{Rank: rank, Sent: op.Kind == schedule.GroupSend, Handle: handle})
	open.missing--
	if open.missing > 0 {
		return nil, nil
	}
	return g.close(op.Group(), open)
}

func (g *Gatherer) gatheringOf(id schedule.GroupID, tag schedule.Tag) *gathering {
	for _, open := range g.open[id] {
		if open.tag == tag {
			return open
		}
	}
	var open *gathering
	if last := len(g.spare) - 1; last >= 0 {
		open, g.spare = g.spare[last], g.spare[:last]
	} else {
		open = new(gathering)
	}
	group := &g.groups[id]
	*open = gathering{tag: tag, parts: open.parts[:0], missing: len(group.Sources) + len(group.Sinks)}
	if g.excused != nil {
		open.missing = len(g.absent(id, open))
	}
	g.open[id] = append(g.open[id], open)
	return open
}

func seatOf(rank schedule.Rank, sent bool) int {
	if sent {
		return 2*int(rank) + 1
	}
	return 2 * int(rank)
}

// seat puts the parts that have come in the group's order. An absent one has no handle.
func (g *Gatherer) seat(id schedule.GroupID, open *gathering) (err error) {
	group := &g.groups[id]
	g.sorted = g.sorted[:0]
	for side, ranks := range [][]schedule.Rank{group.Sources, group.Sinks} {
		for _, rank := range ranks {
			if int(rank) >= g.ranks || rank < 0 {
				err = fmt.Errorf("group %d has rank %d, but there are %d", id, rank, g.ranks)
				continue
			}
			g.sorted = append(g.sorted, Part{Rank: rank, Sent: side == 0})
			g.seats[seatOf(rank, side == 0)] = int32(len(g.sorted))
		}
	}
	for _, part := range open.parts {
		switch place := g.seats[seatOf(part.Rank, part.Sent)]; {
		case place == 0:
			err = fmt.Errorf("rank %d has no such part in group %d", part.Rank, id)
		case g.sorted[place-1].Handle != 0:
			err = fmt.Errorf("rank %d has two transfers with tag %d in flight on group %d", part.Rank, open.tag, id)
		default:
			g.sorted[place-1] = part
		}
	}
	for _, part := range g.sorted {
		g.seats[seatOf(part.Rank, part.Sent)] = 0
	}
	return err
}

// absent lists the parts that a transfer still waits for. It is valid until the next call.
func (g *Gatherer) absent(id schedule.GroupID, open *gathering) []Part {
	_ = g.seat(id, open) // A part that does not belong is refused when the transfer closes.
	return slices.DeleteFunc(g.sorted, func(p Part) bool { return p.Handle != 0 || !p.Sent && g.excused != nil && g.excused[p.Rank] })
}

func (g *Gatherer) close(id schedule.GroupID, open *gathering) ([]Part, error) {
	g.open[id] = slices.DeleteFunc(g.open[id], func(other *gathering) bool { return other == open })
	g.spare = append(g.spare, open)
	if err := g.seat(id, open); err != nil {
		return nil, err
	}
	if g.excused == nil {
		return g.sorted, nil
	}
	return slices.DeleteFunc(g.sorted, func(p Part) bool { return p.Handle == 0 }), nil
}

// Unmatched describes each part that waits as a send to, or a receive from, the first absent rank.
func (g *Gatherer) Unmatched() (envelopes []Envelope) {
	for id, gatherings := range g.open {
		for _, open := range gatherings {
			absent := g.absent(schedule.GroupID(id), open)[0].Rank
			for _, part := range open.parts {
				if part.Sent {
					envelopes = append(envelopes, Envelope{From: part.Rank, To: absent, Tag: open.tag, Sent: true})
				} else {
					envelopes = append(envelopes, Envelope{From: absent, To: part.Rank, Tag: open.tag})
				}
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
	if len(g.groups) == 0 || len(ranks) == 0 {
		return nil
	}
	if g.excused == nil {
		g.excused = make([]bool, g.ranks)
	}
	for _, rank := range ranks {
		g.excused[rank] = true
	}
	for id := range schedule.GroupID(len(g.open)) {
		for _, open := range slices.Clone(g.open[id]) {
			open.missing = len(g.absent(id, open))
			if open.missing > 0 {
				continue
			}
			if parts, err := g.close(id, open); err == nil {
				ready = append(ready, Gathered{id, slices.Clone(parts)})
			}
		}
	}
	return ready
}
