package progress

import (
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Load counts one rank's operations.
type Load struct {
	// Sends and Receives are the most that are in flight at once, and Peers the ranks that it sends to.
	Sends, Receives, Peers int
	// Sent counts all its sends, and Bytes sums them.
	Sent  int
	Bytes units.Bytes
	// SentByFirstCPU counts the unicasts that its first processor pays for.
	SentByFirstCPU int
	// BytesTo has those of its unicasts by receiver.
	BytesTo map[schedule.Rank]units.Bytes
}

// LoadOf follows one rank through the first so many operations of a schedule, as if each ended just when
// the rank had nothing else to do.
func LoadOf(s schedule.Schedule, rank schedule.Rank, operations int) Load {
	c := &loadCounter{peak: Load{BytesTo: map[schedule.Rank]units.Bytes{}}}
	alone := s
	alone.Ranks = 1
	m := New(alone, c, Options{WithoutLocalWork: true})
	m.schedule = s
	m.strands[0].rank = rank
	for m.Advance() == nil && len(c.inFlight) > 0 && c.started < operations {
		c.completeAwaited(m)
	}
	c.peak.Peers = len(c.peak.BytesTo)
	return c.peak
}

type loadCounter struct {
	inFlight  []started
	now, peak Load
	started   int
}

type started struct {
	ticket Ticket
	sends  bool
}

func (c *loadCounter) count(op started, change int) {
	if op.sends {
		c.now.Sends += change
	} else {
		c.now.Receives += change
	}
	c.peak.Sends = max(c.peak.Sends, c.now.Sends)
	c.peak.Receives = max(c.peak.Receives, c.now.Receives)
}

// completeAwaited ends the oldest operations that the rank waits for, until it can go on.
func (c *loadCounter) completeAwaited(m *Machine) {
	left := c.inFlight[:0]
	for _, op := range c.inFlight {
		if !m.Awaited(op.ticket) {
			left = append(left, op)
			continue
		}
		c.count(op, -1)
		m.Complete(op.ticket)
	}
	if len(left) == len(c.inFlight) {
		left = nil
	}
	c.inFlight = left
}

// Start implements [Executor].
func (c *loadCounter) Start(_ schedule.Rank, op *schedule.Op, ticket Ticket) {
	entry := started{ticket, op.Kind == schedule.Send}
	if entry.sends {
		c.peak.BytesTo[op.Peer] += op.Size()
	}
	if entry.sends && op.CPU == 0 {
		c.peak.SentByFirstCPU++
	}
	if entry.sends || op.Kind == schedule.GroupSend {
		c.peak.Sent++
		c.peak.Bytes += op.Size()
	}
	c.started++
	c.inFlight = append(c.inFlight, entry)
	c.count(entry, 1)
}

// Perform implements [Executor].
func (c *loadCounter) Perform(schedule.Rank, *schedule.Op) {}

// Finish implements [Executor].
func (c *loadCounter) Finish(schedule.Rank) {}
