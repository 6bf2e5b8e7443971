package record

import (
	"cmp"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Traffic is what one rank sent to another, without headers or handshakes.
type Traffic struct {
	From, To schedule.Rank
	Messages int64
	Bytes    units.Bytes
}

// Tally counts a job's messages.
type Tally struct {
	// Skipped is how many of the Messages were not simulated.
	Messages, Skipped int64
	// Pairs is nil unless the traffic of each is wanted.
	Pairs map[[2]schedule.Rank]Traffic
}

// Count is told of a unicast.
func (t *Tally) Count(from, to schedule.Rank, size units.Bytes) {
	if from != to {
		t.Messages++
		if t.Pairs != nil {
			t.add(from, to, size)
		}
	}
}

// CountGroupSend counts one message. As traffic it goes to each sink, unless switches reduce it
// for many: then it has no rank for a destination.
func (t *Tally) CountGroupSend(from schedule.Rank, group *schedule.Group, size units.Bytes) {
	t.Messages++
	if t.Pairs == nil || len(group.Sources) > 1 && len(group.Sinks) > 1 {
		return
	}
	for _, to := range group.Sinks {
		if to != from {
			t.add(from, to, size)
		}
	}
}

func (t *Tally) add(from, to schedule.Rank, size units.Bytes) { t.AddMany(from, to, 1, size) }

// AddMany adds to the traffic of a pair, but leaves Messages alone.
func (t *Tally) AddMany(from, to schedule.Rank, messages int64, size units.Bytes) {
	pair := [2]schedule.Rank{from, to}
	sofar := t.Pairs[pair]
	t.Pairs[pair] = Traffic{From: from, To: to, Messages: sofar.Messages + messages, Bytes: sofar.Bytes + size}
}

// Traffic is sorted by source and destination.
func (t *Tally) Traffic() []Traffic {
	if t.Pairs == nil {
		return nil
	}
	list := slices.AppendSeq(make([]Traffic, 0, len(t.Pairs)), maps.Values(t.Pairs))
	slices.SortFunc(list, func(a, b Traffic) int { return cmp.Or(cmp.Compare(a.From, b.From), cmp.Compare(a.To, b.To)) })
	return list
}

// CountPipeline adds the traffic of all its slices, but leaves Messages alone.
func (t *Tally) CountPipeline(p *schedule.Pipeline, groups []schedule.Group) {
	for hop := range p.Hops {
		sources, sinks := []schedule.Rank{hop.From}, []schedule.Rank{hop.To}
		if hop.IsGroup {
			sources, sinks = groups[hop.Group].Sources, groups[hop.Group].Sinks
		}
		for _, from := range sources {
			for _, to := range sinks {
				if from != to && (len(sources) == 1 || len(sinks) == 1) {
					t.AddMany(from, to, int64(p.Slices), p.Slice*units.Bytes(p.Slices))
				}
			}
		}
	}
}
