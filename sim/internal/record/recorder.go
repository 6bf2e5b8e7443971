package record

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Recorder makes the Recording of a job.
type Recorder struct {
	lanes []Lane
	// stride is the distance between ranks that have lanes, and limit the most spans in a track.
	stride    schedule.Rank
	limit     int
	flights   []flight // by transfer
	awaited   []*link  // by rank: the latest transfer that held it up
	transfers int
}

// flight is a transfer that has yet to arrive.
type flight struct {
	start    units.Time
	launched bool
	// late is the rank that was last to post its part, and cause the transfer that had held that rank up.
	late  schedule.Rank
	cause *link
}

// link is a hop with its history. Chains that no rank leads to any more are garbage.
type link struct {
	Hop
	cause   *link
	thinned bool
}

// Party is a rank's part in a transfer.
type Party struct {
	Rank schedule.Rank
	Sent bool
	// HeldUp is set if the rank had nothing to do but wait for it.
	HeldUp bool
}

// NewRecorder is for a job of so many ranks.
func NewRecorder(ranks int) *Recorder {
	r := &Recorder{stride: schedule.Rank((ranks + MaxRecordedRanks - 1) / MaxRecordedRanks), awaited: make([]*link, ranks)}
	for rank := schedule.Rank(0); int(rank) < ranks; rank += r.stride {
		r.lanes = append(r.lanes, Lane{Rank: rank})
	}
	r.limit = MaxRecordedSpans / 3 / len(r.lanes)
	return r
}

// lane is nil for a rank that has none.
func (r *Recorder) lane(rank schedule.Rank) *Lane {
	if rank%r.stride != 0 {
		return nil
	}
	return &r.lanes[rank/r.stride]
}

func (r *Recorder) flight(id network.ID) *flight {
	r.flights = pool.Reach(r.flights, int(id))
	return &r.flights[id]
}

// Worked is told of processor time.
func (r *Recorder) Worked(rank schedule.Rank, start, duration units.Time) {
	if lane := r.lane(rank); lane != nil && duration > 0 {
		lane.Work.add(Span{Start: start, End: start.Plus(duration), Busy: duration, Peer: rank, Count: 1}, r.limit)
	}
}

// Spent is told of compute, and of a task's call.
func (r *Recorder) Spent(rank schedule.Rank, cause schedule.Cause, name string, start, duration units.Time) {
	if lane := r.lane(rank); lane != nil && duration > 0 {
		lane.Tasks[cause].add(Span{Start: start, End: start.Plus(duration), Busy: duration, Peer: rank, Count: 1, Name: name}, r.limit)
	}
}

// Posted is told of the rank that a transfer has waited for longest so far.
func (r *Recorder) Posted(id network.ID, rank schedule.Rank) {
	*r.flight(id) = flight{late: rank, cause: r.awaited[rank]}
}

// Launched is told when a transfer starts.
func (r *Recorder) Launched(id network.ID, at units.Time) {
	f := r.flight(id)
	f.start = at
	f.launched = true
}

// Arrived is told of a transfer's last byte, before its ranks are. The hop needs no Start.
func (r *Recorder) Arrived(id network.ID, hop Hop, parties []Party) {
	f := r.flight(id)
	if !f.launched {
		return
	}
	hop.Start = f.start
	if hop.To == Many {
		hop.From = f.late
	}
	l := &link{Hop: hop, cause: f.cause}
	r.transfers++
	r.thin(l)
	*f = flight{}
	for _, party := range parties {
		r.log(party, hop, false)
		if party.HeldUp {
			r.awaited[party.Rank] = l
		}
	}
}

// Parted is told of receivers for whom a transfer ends early. The hop needs no Start.
func (r *Recorder) Parted(id network.ID, hop Hop, receivers []schedule.Rank) {
	f := r.flight(id)
	if !f.launched || f.start >= hop.End {
		return
	}
	hop.Start = f.start
	for _, rank := range receivers {
		r.log(Party{Rank: rank}, hop, true)
	}
}

func (r *Recorder) log(part Party, h Hop, stalled bool) {
	lane := r.lane(part.Rank)
	if lane == nil {
		return
	}
	track := &lane.Sent
	span := Span{Start: h.Start, End: h.End, Busy: h.End - h.Start, Size: h.Size, Peer: h.To, Count: 1, Stalled: stalled}
	if !part.Sent {
		track = &lane.Received
		if h.To != Many {
			span.Peer = h.From
		}
	}
	track.add(span, r.limit)
}

// thin bounds the chains of a long run, which may be as many as its ranks and share nothing. It drops
// a link's cause if that came hard on the heels of its own.
func (r *Recorder) thin(l *link) {
	cause := l.cause
	if cause == nil {
		return
	}
	grain := l.End / units.Time(max(2, MaxExactTransfers/8/len(r.awaited)))
	l.thinned = cause.thinned
	if r.transfers > MaxExactTransfers && cause.cause != nil && cause.End-cause.cause.End <= grain {
		l.cause, l.thinned = cause.cause, true
	}
}

// Finish closes the recording, given the rank that ended last. It leaves Busy to the caller.
func (r *Recorder) Finish(last schedule.Rank) *Recording {
	recording := &Recording{Lanes: r.lanes}
	recording.Critical, recording.Thinned = r.criticalPath(last)
	return recording
}

// Strand shows the transfers that never arrived as lasting to the end.
func (r *Recorder) Strand(end units.Time, describe func(network.ID) (Hop, []Party)) {
	for id, f := range r.flights {
		if !f.launched || f.start >= end {
			continue
		}
		hop, parties := describe(network.ID(id))
		hop.Start, hop.End = f.start, end
		for _, party := range parties {
			r.log(party, hop, true)
		}
	}
}

func (r *Recorder) criticalPath(next schedule.Rank) (path []Hop, thinned bool) {
	for l := r.awaited[next]; l != nil; l = l.cause {
		hop := l.Hop
		if hop.To == Many {
			hop.To = next
		}
		path = append(path, hop)
		next = hop.From
		thinned = thinned || l.thinned
	}
	slices.Reverse(path)
	if last := len(path) - 1; last >= MaxRecordedSpans {
		for i := range MaxRecordedSpans {
			path[i] = path[i*last/(MaxRecordedSpans-1)]
		}
		return path[:MaxRecordedSpans], true
	}
	return path, thinned
}
