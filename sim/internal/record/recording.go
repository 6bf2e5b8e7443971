// Package record keeps account of a job as it runs: its traffic, its laps and its course. It only
// watches, so it changes no result.
package record

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits that keep a Recording small, however long the run.
const (
	// MaxRecordedRanks is the most ranks that have a Lane.
	MaxRecordedRanks = 256
	// MaxRecordedSpans is the most spans in all lanes together, and the most hops on the critical path.
	MaxRecordedSpans = 3 << 16
	// MaxExactTransfers is the number of transfers after which the critical path is thinned.
	MaxExactTransfers = 1 << 20
)

// Recording is the course of the measured job.
type Recording struct {
	// Lanes follow every rank or, if there are too many, evenly spaced ones.
	Lanes []Lane
	// Critical is the chain of transfers, each waiting for the one before, that ended last.
	Critical []Hop
	// Thinned is set if hops were left out of Critical.
	Thinned bool
	// Busy is, for each channel of the fabric, the time that its load takes at its full rate. That
	// includes the load of background jobs.
	Busy []units.Time
}

// Lane is what one rank did.
type Lane struct {
	Rank schedule.Rank
	// Work is processor time that goes into communicating. Sent and Received are transfers, from launch to last byte.
	Work, Sent, Received Track
	// Tasks has its compute and, in a job of tasks, its calls, each from when the rank joins it.
	Tasks [schedule.Causes]Track
}

// Tracks lists all that it has, in a fixed order.
func (l *Lane) Tracks() []*Track {
	tracks := []*Track{&l.Work, &l.Sent, &l.Received}
	for cause := range l.Tasks {
		tracks = append(tracks, &l.Tasks[cause])
	}
	return tracks
}

// Track holds spans in the order in which they were recorded.
type Track struct {
	Spans []Span
	// folds is the number of times that neighbours have been joined.
	folds int
}

// Many is the peer of a transfer over a group, or of a span that joins transfers with several peers.
const Many schedule.Rank = -1

// Span is a stretch of activity, or Count of them folded into one.
type Span struct {
	Start, End units.Time
	// Busy is the time that the activities took together.
	Busy  units.Time
	Size  units.Bytes
	Peer  schedule.Rank
	Count int
	// Name is that of a task.
	Name string
	// Stalled is set on a transfer that never arrived. It lasts to the end.
	Stalled bool
}

// Hop is one transfer on the critical path. Over a group, it leads from the rank that was last to
// join to the one that the path goes on with.
type Hop struct {
	Start, End units.Time
	From, To   schedule.Rank
	Size       units.Bytes
}

// Folded reports whether any span stands for several.
func (r *Recording) Folded() bool {
	for i := range r.Lanes {
		if slices.ContainsFunc(r.Lanes[i].Tracks(), func(t *Track) bool { return t.folds > 0 }) {
			return true
		}
	}
	return false
}

// Extend appends the spans of a track that starts so much later, on which the peers have other numbers.
// It cuts them off at an end, which is on their own clock.
func (t *Track) Extend(other *Track, later, end units.Time, ranks []schedule.Rank) {
	t.folds = max(t.folds, other.folds)
	for _, s := range other.Spans {
		if s.Start >= end && s.End > end {
			continue
		}
		if s.End > end {
			s.Busy = units.Time(float64(s.Busy) * float64(end-s.Start) / float64(s.End-s.Start))
			s.End = end
			s.Stalled = s.Stalled || s.Size > 0 && s.Count == 1
		}
		if s.Peer != Many {
			s.Peer = ranks[s.Peer]
		}
		s.Start += later
		s.End += later
		t.Spans = append(t.Spans, s)
	}
}

// add appends a span. A track that has reached the limit first joins its spans in pairs.
func (t *Track) add(s Span, limit int) {
	if last := len(t.Spans) - 1; last >= 0 && t.Spans[last].Count < 1<<t.folds && !s.Stalled && !t.Spans[last].Stalled {
		t.Spans[last] = t.Spans[last].joined(s)
		return
	}
	if len(t.Spans) >= limit&^1 {
		for i := range len(t.Spans) / 2 {
			t.Spans[i] = t.Spans[2*i].joined(t.Spans[2*i+1])
		}
		t.Spans = t.Spans[:len(t.Spans)/2]
		t.folds++
	}
	t.Spans = append(t.Spans, s)
}

func (s Span) joined(other Span) Span {
	if s.Peer != other.Peer {
		s.Peer = Many
	}
	if s.Name != other.Name {
		s.Name = ""
	}
	return Span{
		Start: min(s.Start, other.Start), End: max(s.End, other.End), Busy: s.Busy.Plus(other.Busy),
		Size: s.Size + other.Size, Peer: s.Peer, Count: s.Count + other.Count, Name: s.Name, Stalled: s.Stalled && other.Stalled,
	}
}
