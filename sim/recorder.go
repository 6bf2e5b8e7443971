package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// recorder makes the Recording of a job. It only watches, so it changes no result.
type recorder struct {
	job   *job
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

func newRecorder(j *job) *recorder {
	ranks := j.Schedule.Ranks
	r := &recorder{job: j, stride: schedule.Rank((ranks + MaxRecordedRanks - 1) / MaxRecordedRanks), awaited: make([]*link, ranks)}
	for rank := schedule.Rank(0); int(rank) < ranks; rank += r.stride {
		r.lanes = append(r.lanes, Lane{Rank: rank})
	}
	r.limit = MaxRecordedSpans / 3 / len(r.lanes)
	return r
}

// lane is nil for a rank that has none.
func (r *recorder) lane(rank schedule.Rank) *Lane {
	if rank%r.stride != 0 {
		return nil
	}
	return &r.lanes[rank/r.stride]
}

func (r *recorder) flight(id network.ID) *flight {
	r.flights = pool.Reach(r.flights, int(id))
	return &r.flights[id]
}

func (r *recorder) worked(rank schedule.Rank, start, duration units.Time) {
	if lane := r.lane(rank); lane != nil && duration > 0 {
		lane.Work.add(Span{Start: start, End: start.Plus(duration), Busy: duration, Peer: rank, Count: 1}, r.limit)
	}
}

// posted is told of each part that a transfer waits for, before the transfer catches up with it.
func (r *recorder) posted(id network.ID, m *message, rank schedule.Rank, when *moment) {
	if when.at >= m.when.at {
		*r.flight(id) = flight{late: rank, cause: r.awaited[rank]}
	}
}

func (r *recorder) launched(id network.ID, m *message) {
	if m.kind == unicast || m.whole == 0 { // The stages of a repaired tree belong to the transfer over it.
		f := r.flight(id)
		f.start, f.launched = max(m.when.at, r.job.sim.kernel.Now()), true
	}
}

// arrived is told of a transfer's last byte, before its ranks are.
func (r *recorder) arrived(id network.ID, m *message) {
	f := r.flight(id)
	if !f.launched {
		return
	}
	l := &link{Hop: Hop{f.start, r.job.sim.kernel.Now(), m.sender.rank, m.receiver.rank, m.size}, cause: f.cause}
	if m.kind == grouped {
		l.From, l.To = f.late, Many
	}
	r.transfers++
	r.thin(l)
	*f = flight{}
	for _, part := range r.parts(id, m) {
		r.log(part, l.Hop)
		waits := m.kind == grouped || part.Sent && !m.copied || !part.Sent && m.matched
		if waits && r.job.clocks[part.Rank].at <= l.End {
			r.awaited[part.Rank] = l
		}
	}
}

func (r *recorder) parts(id network.ID, m *message) []progress.Part {
	if m.kind == grouped {
		return r.job.sim.groups.inFlight[id].parts
	}
	return []progress.Part{{Rank: m.sender.rank, Sent: true}, {Rank: m.receiver.rank}}
}

func (r *recorder) log(part progress.Part, h Hop) {
	lane := r.lane(part.Rank)
	if lane == nil {
		return
	}
	track, span := &lane.Sent, Span{h.Start, h.End, h.End - h.Start, h.Size, h.To, 1}
	if !part.Sent {
		if track = &lane.Received; h.To != Many {
			span.Peer = h.From
		}
	}
	track.add(span, r.limit)
}

// thin bounds the chains of a long run, which may be as many as its ranks and share nothing. It drops
// a link's cause if that came hard on the heels of its own.
func (r *recorder) thin(l *link) {
	cause := l.cause
	if cause == nil {
		return
	}
	grain := l.End / units.Time(max(2, MaxExactTransfers/8/len(r.awaited)))
	if l.thinned = cause.thinned; r.transfers > MaxExactTransfers && cause.cause != nil && cause.End-cause.cause.End <= grain {
		l.cause, l.thinned = cause.cause, true
	}
}

// finish closes the recording of a job that ended at the given time.
func (r *recorder) finish(end units.Time) *Recording {
	s := r.job.sim
	for id, f := range r.flights {
		if f.launched && f.start < end && s.faults != nil {
			r.logStranded(network.ID(id), f.start, end)
		}
	}
	recording := &Recording{Lanes: r.lanes, Busy: make([]units.Time, s.fabric.Channels())}
	for c := range topology.Channel(len(recording.Busy)) {
		if carried := s.network.Carried(c); carried > 0 {
			recording.Busy[c] = s.setting.Capacity(c).TimeFor(carried)
		}
	}
	recording.Critical, recording.Thinned = r.criticalPath()
	return recording
}

// logStranded shows a transfer that failures kept from arriving as lasting to the end.
func (r *recorder) logStranded(id network.ID, start, end units.Time) {
	m := &r.job.sim.messages.Items[id]
	h := Hop{start, end, m.sender.rank, m.receiver.rank, m.size}
	if m.kind == grouped {
		h.To = Many
	}
	for _, part := range r.parts(id, m) {
		r.log(part, h)
	}
}

func (r *recorder) criticalPath() (path []Hop, thinned bool) {
	var next schedule.Rank
	for rank := range r.job.clocks {
		if r.job.clocks[rank].at >= r.job.clocks[next].at {
			next = schedule.Rank(rank)
		}
	}
	for l := r.awaited[next]; l != nil; l = l.cause {
		hop := l.Hop
		if hop.To == Many {
			hop.To = next
		}
		path, next, thinned = append(path, hop), hop.From, thinned || l.thinned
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
