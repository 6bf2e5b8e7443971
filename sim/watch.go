package sim

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/internal/record"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

type (
	// Traffic is what one rank sent to another: From, To, Messages and Bytes, without headers or handshakes.
	Traffic = record.Traffic
	// Laps says when the iterations of a job ended.
	Laps = record.Laps
	// Receipts says what each rank had received in an Iteration, and when.
	Receipts = record.Receipts
	// Recording is the course of a job: what its ranks did in their Lanes, its Critical path, and how Busy each link was.
	Recording = record.Recording
	// Lane is what one Rank did: a Track each of Work, and of what it Sent and Received.
	Lane = record.Lane
	// Track holds Spans in the order in which they were recorded.
	Track = record.Track
	// Span is a stretch of activity from Start to End, or Count of them folded into one.
	Span = record.Span
	// Blame is a time by [schedule.Cause].
	Blame = record.Blame
	// Hop is one transfer on the critical path.
	Hop = record.Hop
)

// Many is the peer of a transfer over a group, or of a span that joins transfers with several peers.
const Many = record.Many

func (j *job) lap(rank schedule.Rank) {
	if j.laps != nil {
		j.laps.Lap(rank, j.clock(rank, 0).at.Plus(j.skipped.at))
	}
	if j.receipts != nil {
		j.receipts.Lap(rank)
	}
}

// noteReceipt is told of a receive that has just completed.
func (j *job) noteReceipt(receiver waiter, data schedule.Span) {
	if j.receipts != nil {
		j.receipts.Received(receiver.rank, data, j.clock(receiver.rank, receiver.cpu).at)
	}
}

// rememberSpan keeps what a message holds, for its receipt. In a broadcast, the span is the same at both ends.
func (j *job) rememberSpan(id network.ID, op *schedule.Op) {
	if j.receipts.TracksSpans() {
		j.spans = pool.Reach(j.spans, int(id))
		j.spans[id] = op.Data()
	}
}

func (j *job) spanOf(id network.ID) (none schedule.Span) {
	if int(id) >= len(j.spans) {
		return none
	}
	return j.spans[id]
}

// noteKept credits the receivers of a stopped transfer with what had arrived.
func (j *job) noteKept(id network.ID) {
	if j.receipts == nil {
		return
	}
	credit := func(rank schedule.Rank, data schedule.Span) {
		data.Size = j.sim.messages.Items[id].kept
		j.receipts.Received(rank, data, j.sim.kernel.Now())
	}
	switch m := &j.sim.messages.Items[id]; {
	case m.kind == unicast && m.matched:
		credit(m.receiver.rank, j.spanOf(id))
	case m.kind == grouped:
		for _, part := range j.sim.groups.inFlight[id].parts {
			if !part.Sent {
				credit(part.Rank, j.sim.groups.spans[part.Handle])
			}
		}
	}
}

// recordPost is told of each part that a transfer waits for, before the transfer catches up with it.
func (j *job) recordPost(id network.ID, m *message, rank schedule.Rank, when *moment) {
	if j.recorder != nil && when.at >= m.when.at {
		j.recorder.Posted(id, rank)
	}
}

func (j *job) recordArrival(id network.ID) {
	if j.recorder != nil {
		hop, parties := j.describe(id)
		j.recorder.Arrived(id, hop, parties)
	}
}

// recordParting is told of sinks that have lost a transfer, which goes on without them.
func (j *job) recordParting(id network.ID, sinks []schedule.Rank) {
	if j.recorder != nil {
		hop, _ := j.describe(id)
		j.recorder.Parted(id, hop, sinks)
	}
}

// describe gives a transfer as it would be if it arrived now.
func (j *job) describe(id network.ID) (hop Hop, parties []record.Party) {
	m := &j.sim.messages.Items[id]
	hop = Hop{End: j.sim.kernel.Now(), From: m.sender.rank, To: m.receiver.rank, Size: m.size}
	add := func(rank schedule.Rank, sent, waits bool) {
		parties = append(parties, record.Party{Rank: rank, Sent: sent, HeldUp: waits && j.clocks[rank].at <= hop.End})
	}
	if m.kind != grouped {
		add(m.sender.rank, true, !m.copied)
		add(m.receiver.rank, false, m.matched)
		return hop, parties
	}
	hop.To = Many
	for _, part := range j.sim.groups.inFlight[id].parts {
		add(part.Rank, part.Sent, true)
	}
	return hop, parties
}

// recording closes the recording of a job that stopped at the given time.
func (j *job) recording(end units.Time) *Recording {
	s := j.sim
	if s.faults != nil {
		j.recorder.Strand(end, j.describe)
	}
	last := 0
	for rank := range j.clocks {
		if j.clocks[rank].at >= j.clocks[last].at {
			last = rank
		}
	}
	recording := j.recorder.Finish(schedule.Rank(last))
	recording.Busy = make([]units.Time, s.fabric.Channels())
	for c := range topology.Channel(len(recording.Busy)) {
		if carried := s.carried(c); carried > 0 {
			recording.Busy[c] = s.setting.Capacity(c).TimeFor(carried)
		}
	}
	return recording
}
