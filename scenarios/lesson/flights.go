package lesson

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/algos/explain"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Flight is when a transfer was launched, and when its last byte arrived.
type Flight struct {
	Start units.Seconds `json:"start_s"`
	End   units.Seconds `json:"end_s"`
}

// flightsOf finds a lesson's transfers in the recording of its run. Those that are alike go in order.
// It gives nil if some were folded together, or carried as one stream.
func flightsOf(lesson *explain.Lesson, recording *sim.Recording) (flights [][]Flight) {
	type likeness struct {
		from, to schedule.Rank
		size     units.Bytes
	}
	if recording.Folded() {
		return nil
	}
	waiting := map[likeness][]Flight{}
	for _, lane := range recording.Lanes {
		spans := slices.SortedStableFunc(slices.Values(lane.Sent.Spans), func(a, b sim.Span) int { return cmp.Compare(a.Start, b.Start) })
		for _, s := range spans {
			key := likeness{lane.Rank, s.Peer, s.Size}
			waiting[key] = append(waiting[key], Flight{units.SecondsOf(s.Start), units.SecondsOf(s.End)})
		}
	}
	for _, round := range lesson.Rounds {
		own := make([]Flight, len(round.Transfers))
		for i, t := range round.Transfers {
			to := t.To[0]
			if t.Group != nil {
				to = sim.Many
			}
			for _, from := range t.From {
				key := likeness{from, to, t.Size}
				if len(waiting[key]) == 0 {
					return nil
				}
				own[i] = waiting[key][0]
				waiting[key] = waiting[key][1:]
			}
		}
		flights = append(flights, own)
	}
	return flights
}
