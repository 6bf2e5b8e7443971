// Package team brings the processes of a job together over TCP, and keeps them in touch.
//
// Rank 0 leads: it listens, and relays what the others say. If any process fails, dies or falls
// silent, all learn of it, with its rank.
package team

import (
	"bytes"
	"context"
	"encoding/gob"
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

// Exchange sends each letter to the rank of its key, and returns those that came, by sender. No
// process returns before all have called it.
func Exchange[T any](t *Team, letters map[int]T) (map[int]T, error) {
	sent := mail{}
	for to, letter := range letters {
		var text bytes.Buffer
		if err := gob.NewEncoder(&text).Encode(letter); err != nil {
			return nil, err
		}
		sent[to] = text.Bytes()
	}
	t.Waiting(true)
	defer t.Waiting(false)
	came, err := t.relay(sent)
	if err != nil {
		return nil, err
	}
	letters = make(map[int]T, len(came))
	for from, text := range came {
		var letter T
		if err := gob.NewDecoder(bytes.NewReader(text)).Decode(&letter); err != nil {
			return nil, fmt.Errorf("reading what rank %d sent: %w", from, err)
		}
		letters[from] = letter
	}
	return letters, nil
}

// Meet returns once all processes have called it.
func Meet(t *Team) error {
	_, err := Exchange[struct{}](t, nil)
	return err
}

// Gather gives the leader every process's value, by rank. The others get nothing.
func Gather[T any](t *Team, value T) ([]T, error) {
	letters, err := Exchange(t, map[int]T{Leader: value})
	values := make([]T, len(letters))
	for rank := range values {
		values[rank] = letters[rank]
	}
	return values, err
}

// Broadcast gives every process the leader's value.
func Broadcast[T any](t *Team, value T) (T, error) {
	letters := map[int]T{}
	for rank := 0; rank < t.Size && t.Rank == Leader; rank++ {
		letters[rank] = value
	}
	letters, err := Exchange(t, letters)
	return letters[Leader], err
}

// mail holds letters by receiver on their way to the leader, and by sender on their way back.
type mail map[int][]byte

func (t *Team) relay(sent mail) (_ mail, err error) {
	if t.Rank != Leader {
		t.links[Leader].send(mailFrame, sent)
		return t.links[Leader].receive()
	}
	boxes := make([]mail, t.Size)
	for rank := range boxes {
		boxes[rank] = mail{}
	}
	for from := range t.Size {
		if from != Leader {
			if sent, err = t.linkTo(from).receive(); err != nil {
				return nil, err
			}
		}
		for to, letter := range sent {
			if uint(to) >= uint(t.Size) {
				return nil, fmt.Errorf("rank %d writes to rank %d, but the ranks are 0 to %d", from, to, t.Size-1)
			}
			boxes[to][from] = letter
		}
	}
	for to := 1; to < t.Size; to++ {
		t.linkTo(to).send(mailFrame, boxes[to])
	}
	return boxes[Leader], nil
}
