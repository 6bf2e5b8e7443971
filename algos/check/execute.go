package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	heap "github.com/fabricsim/fabricsim/topology/memory"
)

// post is an operation that its rank has started and not yet waited for.
type post struct {
	rank    schedule.Rank
	op      schedule.Op
	pieces  []schedule.Span
	ticket  progress.Ticket
	handle  progress.Handle
	matched bool
	// tracked is set if the checker follows its data.
	tracked bool
	// number is its place among all that its rank has begun.
	number int32
	// data and heard are what a send carries, or what a receive got.
	data  content
	heard *bitset.BitSet
}

func (p *post) receives() bool { return p.op.Kind == schedule.Recv || p.op.Kind == schedule.GroupRecv }

// tracks is false for all of an opaque job, whose calls reuse their buffers and get their data from compute.
func (c *checker) tracks(op *schedule.Op) bool {
	return op.Data().Buffer != schedule.Untracked && !c.job.Operation.Opaque
}

func describe(op *schedule.Op) string {
	switch op.Kind {
	case schedule.Send:
		return fmt.Sprintf("sending %v to rank %d", op.Data(), op.Peer)
	case schedule.Recv:
		return fmt.Sprintf("receiving %v from rank %d", op.Data(), op.Peer)
	case schedule.GroupSend:
		return fmt.Sprintf("sending %v to group %d", op.Data(), op.Group())
	case schedule.GroupRecv:
		return fmt.Sprintf("receiving %v from group %d", op.Data(), op.Group())
	case schedule.Copy:
		return fmt.Sprintf("copying %v to %v", op.From(), op.Data())
	default:
		return fmt.Sprintf("reducing %v into %v", op.From(), op.Data())
	}
}

// Start implements [progress.Executor].
func (c *checker) Start(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	// All ranks may post all that they have before anybody looks for an interruption.
	const postsPerCheck = 1 << 12
	if c.err == nil && len(c.posts)%postsPerCheck == 0 {
		c.err = heap.Check(heap.Negligible)
	}
	if c.err != nil {
		return
	}
	r := &c.ranks[rank]
	p := &post{rank: rank, op: *op, ticket: ticket, heard: r.heard, number: c.begin(rank, op), tracked: c.tracks(op)}
	var err error
	if p.tracked {
		p.pieces = slices.Collect(op.Pieces())
		if p.receives() {
			err = r.mayAccess(p.pieces, true)
		} else {
			p.data, err = r.load(p.pieces)
		}
	}
	r.inFlight = append(r.inFlight, p)
	if err == nil {
		err = c.match(p)
	}
	c.fail(p, err)
}

func (c *checker) match(p *post) error {
	handle := progress.Handle(len(c.posts))
	p.handle = handle
	c.posts = append(c.posts, p)
	switch p.op.Kind {
	case schedule.Compute:
		c.deliver([]*post{p})
	case schedule.Send, schedule.Recv:
		if other := c.matcher.Post(progress.EnvelopeOf(p.rank, &p.op), handle); other != 0 {
			c.matched([]*post{c.posts[other], p})
		}
	default:
		parts, err := c.gatherer.Post(p.rank, &p.op, handle)
		var posts []*post
		for _, part := range parts {
			posts = append(posts, c.posts[part.Handle])
		}
		if posts != nil {
			c.matched(posts)
		}
		return err
	}
	return nil
}

// deliver moves the sum of what the senders among posts carry to the receivers among them.
func (c *checker) deliver(posts []*post) {
	var sum *post
	for _, p := range posts {
		p.matched = true
		c.unsettled = append(c.unsettled, p.rank)
		switch {
		case p.receives():
		case sum == nil:
			sum = &post{op: p.op, data: p.data, heard: p.heard, tracked: p.tracked}
		default:
			c.fail(p, sum.absorb(p))
		}
	}
	for _, p := range posts {
		if p.receives() && sum != nil {
			p.heard = sum.heard
			c.fail(p, c.ranks[p.rank].receive(p, sum))
		}
	}
}

func (p *post) absorb(other *post) (err error) {
	if other.op.Size() != p.op.Size() || other.tracked != p.tracked && p.op.Size() > 0 {
		return errors.New("the group's sources send different amounts")
	}
	p.heard = p.heard.Union(other.heard)
	p.data, err = p.data.reduced(other.data)
	return err
}

func (r *rankState) receive(into, message *post) error {
	if message.op.Size() > into.op.Size() {
		return fmt.Errorf("the message has %d bytes", message.op.Size())
	}
	if into.tracked && !message.tracked && message.op.Size() > 0 {
		return errors.New("the sender does not say what the message holds")
	}
	r.store(into.pieces, message.data)
	return nil
}

// Perform implements [progress.Executor].
func (c *checker) Perform(rank schedule.Rank, op *schedule.Op) {
	if op.Kind == schedule.Reduce {
		c.ranks[rank].reduced += op.Size()
	} else {
		c.copied += op.Size()
	}
	number := c.begin(rank, op)
	if !c.tracks(op) {
		return
	}
	if err := c.ranks[rank].perform(op); err != nil {
		c.fail(&post{rank: rank, op: *op, number: number}, err)
	}
}

func (r *rankState) perform(op *schedule.Op) error {
	data, err := r.load([]schedule.Span{op.From()})
	if err != nil {
		return err
	}
	pieces := slices.Collect(op.Pieces())
	if err := r.mayAccess(pieces, true); err != nil {
		return err
	}
	if op.Kind == schedule.Reduce {
		present, err := r.load(pieces)
		if err != nil {
			return err
		}
		if data, err = present.reduced(data); err != nil {
			return err
		}
	}
	r.store(pieces, data)
	return nil
}

// Finish implements [progress.Executor].
func (c *checker) Finish(schedule.Rank) {}

func (r *rankState) load(pieces []schedule.Span) (content, error) {
	if err := r.mayAccess(pieces, false); err != nil {
		return nil, err
	}
	var data content
	for _, piece := range pieces {
		part, err := r.memory.read(piece)
		if err != nil {
			return nil, err
		}
		data = append(data, part...)
	}
	return data, nil
}

func (r *rankState) store(pieces []schedule.Span, data content) {
	for _, piece := range pieces {
		var head content
		head, data = data.cut(piece.Size)
		r.memory.write(piece, head)
	}
}

// mayAccess refuses a read or write that races with an operation in flight.
func (r *rankState) mayAccess(pieces []schedule.Span, write bool) error {
	for _, piece := range pieces {
		if piece.Offset < 0 {
			return errors.New("the offset is negative")
		}
		if write && piece.Buffer == schedule.Input {
			return errors.New("the input is read-only")
		}
		overlaps := func(busy schedule.Span) bool {
			return busy.Buffer == piece.Buffer && max(busy.Offset, piece.Offset) < min(busy.End(), piece.End())
		}
		for _, p := range r.inFlight {
			if (write || p.receives()) && slices.ContainsFunc(p.pieces, overlaps) {
				return fmt.Errorf("it has not waited since %s", describe(&p.op))
			}
		}
	}
	return nil
}
