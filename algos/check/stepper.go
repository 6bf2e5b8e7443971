package check

import (
	"cmp"
	"context"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Stepper is the checker's run, for a caller who chooses when each transfer happens and looks at the
// ranks in between.
type Stepper struct {
	c     *checker
	ready []*Transfer
}

// Piece is the reduction, over some ranks, of the data that they were given from Origin on.
type Piece struct {
	Origin, Size units.Bytes
	// Ranks must not be changed.
	Ranks *bitset.BitSet
}

// Transfer is a message, or a transfer over a group, that all its ranks have posted.
type Transfer struct {
	Sources, Sinks []schedule.Rank
	// Group is nil for a message.
	Group *schedule.GroupID
	Size  units.Bytes
	// Pieces is what the sources send, and Phase what the first of them is doing.
	Pieces []Piece
	Phase  string

	posts []*post // the sources first
}

// NewStepper starts every rank of a schedule, and lets it go on until it waits for a transfer.
func NewStepper(ctx context.Context, job *algos.Job, s schedule.Schedule) (*Stepper, error) {
	c, err := newChecker(job, s)
	if err != nil {
		return nil, err
	}
	stepper := &Stepper{c: c}
	c.matched = stepper.hold
	c.begun = make([][]schedule.Op, s.Ranks)
	c.settle(ctx)
	return stepper, nil
}

func (s *Stepper) hold(posts []*post) {
	if len(posts) == 2 && posts[0].receives() {
		slices.Reverse(posts)
	}
	first := posts[0]
	if first.op.Kind == schedule.Send && first.op.Peer == first.rank {
		s.c.deliver(posts)
		return
	}
	t := &Transfer{Size: first.op.Size(), Phase: s.c.machine.Phase(first.ticket), posts: posts}
	if first.op.Kind != schedule.Send {
		t.Group = new(first.op.Group())
	}
	for _, p := range posts {
		if p.receives() {
			t.Sinks = append(t.Sinks, p.rank)
			continue
		}
		t.Sources = append(t.Sources, p.rank)
		for _, c := range p.data {
			t.Pieces = append(t.Pieces, c.piece())
		}
	}
	s.ready = append(s.ready, t)
}

func (c chunk) piece() Piece { return Piece{c.origin, c.size, c.ranks} }

// Step offers each transfer that could happen now, in the order in which they were sent. It carries
// out those that take accepts, returns them, and lets the ranks go on. After a fault it offers none.
func (s *Stepper) Step(ctx context.Context, take func(*Transfer) bool) (taken []*Transfer) {
	if s.c.err != nil {
		return nil
	}
	slices.SortFunc(s.ready, func(a, b *Transfer) int { return cmp.Compare(a.posts[0].handle, b.posts[0].handle) })
	var left []*Transfer
	for _, t := range s.ready {
		if take(t) {
			taken = append(taken, t)
			s.c.deliver(t.posts)
		} else {
			left = append(left, t)
		}
	}
	s.ready = left
	s.c.settle(ctx)
	return taken
}

// Verdict is that of [Verify], once a Step has had nothing to offer.
func (s *Stepper) Verdict() error { return s.c.verdict() }

// AppendHoldings appends what is in all of a rank's buffers.
func (s *Stepper) AppendHoldings(pieces []Piece, rank schedule.Rank) []Piece {
	buffers := s.c.ranks[rank].memory
	for _, buffer := range slices.Sorted(maps.Keys(buffers)) {
		for _, p := range buffers[buffer] {
			pieces = append(pieces, p.piece())
		}
	}
	return pieces
}

// Heard is the set of ranks that a rank knows to have started. It must not be changed.
func (s *Stepper) Heard(rank schedule.Rank) *bitset.BitSet { return s.c.ranks[rank].heard }

// Reduced is the number of bytes that a rank has combined with others so far.
func (s *Stepper) Reduced(rank schedule.Rank) units.Bytes { return s.c.ranks[rank].reduced }

// Copied is the number of bytes that all ranks have copied between their own buffers so far.
func (s *Stepper) Copied() units.Bytes { return s.c.copied }
