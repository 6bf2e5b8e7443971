package record

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Blame divides the chain of tasks that ended last by cause.
type Blame [schedule.Causes]units.Time

// trail is a chain of tasks up to a time.
type trail struct {
	at units.Time
	by Blame
}

func (t *trail) extend(cause schedule.Cause, until units.Time) {
	t.by[cause] += max(0, until-t.at)
	t.at = max(t.at, until)
}

// Blamer follows those chains. A task goes on from the one that its rank has just ended. A call goes on from
// whichever of its ranks came last, so that waiting for a peer is put down to what kept the peer.
type Blamer struct {
	graph  *schedule.Graph
	latest []trail // by rank
	open   []openTask
	last   schedule.Rank
	// sends has, by rank, its latest forward and its latest backward.
	sends [][2]send
	// leaders is by call and then by rank: the first of its team.
	leaders  [][]schedule.Rank
	places   map[meetingKey]meetingID
	meetings pool.Pool[meetingID, meeting]
}

type send struct {
	trail
	pass int32
}

type openTask struct {
	trail
	meeting meetingID
}

type meetingID int32

// meetingKey is the same for the ranks of one call.
type meetingKey struct {
	leader schedule.Rank
	task   schedule.TaskID
}

// meeting is a call that some ranks are in.
type meeting struct {
	key     meetingKey
	latest  trail
	present int32
}

// NewBlamer is for the ranks of a graph.
func NewBlamer(graph *schedule.Graph) *Blamer {
	return &Blamer{
		graph: graph, latest: make([]trail, graph.Ranks), sends: make([][2]send, graph.Ranks),
		leaders: make([][]schedule.Rank, len(graph.Calls)), places: map[meetingKey]meetingID{},
	}
}

func (b *Blamer) leaderOf(rank schedule.Rank, call schedule.CallID) schedule.Rank {
	leaders := &b.leaders[call-1]
	if *leaders == nil {
		*leaders = make([]schedule.Rank, b.graph.Ranks)
		for _, team := range b.graph.Calls[call-1].Teams {
			for _, member := range team {
				(*leaders)[member] = team[0]
			}
		}
	}
	return (*leaders)[rank]
}

// Begin is told when a task takes a seat.
func (b *Blamer) Begin(rank schedule.Rank, task *schedule.Task, seat int32, now units.Time) {
	b.open = pool.Reach(b.open, int(seat))
	own := &b.open[seat]
	own.trail, own.meeting = b.latest[rank], 0
	own.extend(schedule.Computing, now)
	if task.Call == 0 {
		return
	}
	if call := &b.graph.Calls[task.Call-1]; call.Sends {
		b.sends[rank][task.Pass%2] = send{own.trail, task.Pass}
	} else if call.Teams != nil {
		b.join(meetingKey{b.leaderOf(rank, task.Call), task.ID}, own)
	}
}

func (b *Blamer) join(key meetingKey, own *openTask) {
	own.meeting = b.places[key]
	if own.meeting == 0 {
		own.meeting = b.meetings.Take()
		b.places[key] = own.meeting
		b.meetings.Items[own.meeting].key = key
	}
	m := &b.meetings.Items[own.meeting]
	m.latest = own.trail
	m.present++
}

// leave gives the chain of the last rank that has joined.
func (b *Blamer) leave(id meetingID) *trail {
	m := &b.meetings.Items[id]
	m.present--
	if m.present == 0 {
		delete(b.places, m.key)
		b.meetings.Give(id)
	}
	return &m.latest
}

// Spend is told of what a task does by itself.
func (b *Blamer) Spend(seat int32, cause schedule.Cause, until units.Time) {
	b.open[seat].extend(cause, until)
}

// End is told when a task leaves its seat.
func (b *Blamer) End(rank schedule.Rank, task *schedule.Task, seat int32, now units.Time) {
	own := &b.open[seat]
	peer := &own.trail
	switch {
	case task.Call == 0:
	case own.meeting != 0:
		peer = b.leave(own.meeting)
	case b.graph.Calls[task.Call-1].Sends:
		return
	default:
		// If its sender has gone on to another, the message was queueing, which is the receive's own affair.
		if sent := &b.sends[b.graph.PeerOf(rank, task.Work)][task.Pass%2]; sent.pass == task.Pass {
			peer = &sent.trail
		}
	}
	chain := &b.latest[rank]
	*chain = own.trail
	if peer.at > own.at {
		*chain = *peer
		// Only what the compute beside it leaves of the call is its own.
		chain.extend(schedule.Computing, min(now, chain.at+task.Compute))
	}
	chain.extend(task.Cause, now)
	b.last = rank
}

// Finish gives the blame for the task that ended last.
func (b *Blamer) Finish() Blame { return b.latest[b.last].by }
