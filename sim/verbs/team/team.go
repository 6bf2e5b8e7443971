// Package team brings the processes of a job together over TCP, and keeps them in touch.
//
// Rank 0 leads: it listens, and relays what the others say. If any process fails, dies or falls
// silent, all learn of it, with its rank.
package team

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
)

// Leader is the rank that listens.
const Leader = 0

// Team is one process's view of its job.
type Team struct {
	*membership
	// Size is the number of processes that take part in an exchange, and Rank this one's place among them.
	Size, Rank int
	// members has each one's rank in the job. If it is nil, they are the first.
	members []int
}

type membership struct {
	// seat and Host are those of this process, in the whole job.
	seat int
	Host string
	// Patience is how long a process may be silent.
	Patience time.Duration

	ctx   context.Context
	fail  context.CancelCauseFunc
	links []*link // by rank; a follower has only the leader's
	born  time.Time
	// waitingSince is zero while this process works. busyAt is when any was last known to.
	waitingSince, busyAt atomic.Int64
	// reap ends the processes that this one started.
	reap func()
}

func newTeam(ctx context.Context, seat Seat, patience time.Duration) *Team {
	m := &membership{seat: seat.Rank, Patience: patience, born: time.Now(), reap: func() {}}
	m.Host, _ = os.Hostname() // Without one, all ranks seem to share a host.
	m.ctx, m.fail = context.WithCancelCause(ctx)
	return &Team{membership: m, Size: seat.Size, Rank: seat.Rank}
}

// First is the team of the lowest ranks. The others take no part in its exchanges.
func (t *Team) First(size int) *Team { return &Team{t.membership, size, t.Rank, t.members} }

// Among is the team of some of the job's ranks, numbered in the given order, which starts with the leader.
// It is nil for the others.
func (m *membership) Among(ranks []int) *Team {
	own := slices.Index(ranks, m.seat)
	if own < 0 {
		return nil
	}
	return &Team{m, len(ranks), own, ranks}
}

func (t *Team) linkTo(rank int) *link {
	if t.members != nil {
		rank = t.members[rank]
	}
	return t.links[rank]
}

// Context ends when any process has failed.
func (m *membership) Context() context.Context { return m.ctx }

// Err is the first failure of any process, or nil.
func (m *membership) Err() error {
	if m.ctx.Err() == nil {
		return nil
	}
	return context.Cause(m.ctx)
}

// Blame marks an error as this process's own, unless the team has failed already. It returns the
// first failure.
func (m *membership) Blame(err error) error {
	m.fail(fmt.Errorf("%s: %w", name(m.seat, m.Host), err))
	return m.Err()
}

func name(rank int, host string) string { return fmt.Sprintf("rank %d on %s", rank, host) }

func (m *membership) age() int64 { return int64(time.Since(m.born)) }

// Waiting says whether this process can do nothing until another does.
func (m *membership) Waiting(waiting bool) {
	if waiting {
		m.waitingSince.CompareAndSwap(0, m.age())
	} else {
		m.waitingSince.Store(0)
		m.busyAt.Store(m.age())
	}
}

// Standstill is for how long every process has been waiting.
func (m *membership) Standstill() time.Duration { return time.Duration(m.age() - m.busyAt.Load()) }

// Leave says goodbye or, if err is not nil, tells the others of it. When it returns, no process
// that this one started is left.
func (m *membership) Leave(err error) {
	if errors.Is(err, context.Canceled) {
		err = fmt.Errorf("%s was interrupted", name(m.seat, m.Host))
	}
	var group sync.WaitGroup
	for _, l := range m.links {
		if l != nil {
			group.Go(func() { l.leave(err) })
		}
	}
	group.Wait()
	m.fail(errors.New("the job is over"))
	m.reap()
}
