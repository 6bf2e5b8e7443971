// Package check proves by data flow that a schedule does its job.
//
// It runs the schedule on symbols: each range of bytes carries the set of ranks whose data it sums.
// The run is as hostile as MPI allows. No send is buffered, and a buffer stays busy until its rank
// has waited for the operation, so the proof holds for any timing. Where wildcards, lanes or needs
// leave the order of operations open, it holds for one order.
package check

import (
	"context"
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Verify returns nil if s ends, races on no buffer, and leaves every rank of the job with the right
// data, each contribution reduced exactly once. Time and memory grow with ranks times messages.
func Verify(job *algos.Job, s schedule.Schedule) error {
	return VerifyContext(context.Background(), job, s)
}

// VerifyContext is Verify, but gives up with the context's error if that ends.
func VerifyContext(ctx context.Context, job *algos.Job, s schedule.Schedule) error {
	c, err := newChecker(job, s)
	if err != nil {
		return err
	}
	c.settle(ctx)
	return c.verdict()
}

type checker struct {
	job      *algos.Job
	machine  *progress.Machine
	matcher  *progress.Matcher
	gatherer *progress.Gatherer
	ranks    []rankState
	posts    []*post // by handle, until they are complete
	// matched takes the posts of a transfer once it has them all.
	matched func([]*post)
	// unsettled lists the ranks that may have a matched operation to complete.
	unsettled []schedule.Rank
	// copied counts the bytes of all local copies.
	copied units.Bytes
	// begun, if not nil, lists each rank's operations so far.
	begun [][]schedule.Op
	err   error
}

type rankState struct {
	memory   memory
	inFlight []*post
	// heard is the set of ranks that are known to have started. It is replaced, never changed.
	heard *bitset.BitSet
	// reduced counts the bytes that the rank has combined with others.
	reduced units.Bytes
}

func newChecker(job *algos.Job, s schedule.Schedule) (*checker, error) {
	if s.Ranks != job.Ranks {
		return nil, fmt.Errorf("the schedule has %d ranks and the job %d", s.Ranks, job.Ranks)
	}
	c := &checker{job: job, matcher: progress.NewMatcher(s), gatherer: progress.NewGatherer(s), ranks: make([]rankState, s.Ranks), posts: []*post{nil}}
	c.matched = c.deliver
	c.machine = progress.New(s, c, progress.Options{})
	for rank, terms := range job.Terms {
		self := new(bitset.BitSet).Set(uint(rank))
		c.ranks[rank] = rankState{memory: memory{}, heard: self}
		c.ranks[rank].memory.write(terms.Given, content{{size: terms.Given.Size, origin: terms.Given.Offset, ranks: self}})
	}
	return c, nil
}

// settle lets the ranks go on until they wait only for what has not been delivered.
func (c *checker) settle(ctx context.Context) {
	c.advance()
	for len(c.unsettled) > 0 && c.err == nil {
		rank := c.unsettled[0]
		c.unsettled = c.unsettled[1:]
		c.err = ctx.Err()
		for c.err == nil && c.settleOne(&c.ranks[rank]) {
			c.advance()
		}
	}
}

// verdict judges a run in which nothing more can happen.
func (c *checker) verdict() error {
	if c.err != nil {
		return c.err
	}
	if err := c.machine.Diagnose(c.matcher.Unmatched(), c.gatherer.Unmatched()); err != nil {
		return c.blameWait(err)
	}
	for rank, terms := range c.job.Terms {
		if err := c.ranks[rank].fulfils(terms); err != nil {
			return &Fault{Rank: rank, Err: fmt.Errorf("rank %d ends wrong: %w", rank, err)}
		}
	}
	return nil
}

func (c *checker) advance() {
	if err := c.machine.Advance(); err != nil && c.err == nil {
		c.err = err
	}
}

// settleOne completes the newest matched operation that the rank is blocked on, if there is one.
func (c *checker) settleOne(r *rankState) bool {
	for i, p := range slices.Backward(r.inFlight) {
		if p.matched && c.machine.Awaited(p.ticket) {
			r.inFlight = slices.Delete(r.inFlight, i, i+1)
			if p.receives() {
				r.heard = r.heard.Union(p.heard)
			}
			c.machine.Complete(p.ticket)
			c.posts[p.handle] = nil
			return true
		}
	}
	return false
}

func (r *rankState) fulfils(terms algos.Terms) error {
	everyone := new(bitset.BitSet)
	for _, rank := range terms.Team {
		everyone.Set(uint(rank))
	}
	absent, found := everyone.Difference(r.heard).NextSet(0)
	if found && terms.Synchronises {
		return fmt.Errorf("it can finish before rank %d has started", absent)
	}
	for _, want := range terms.Wanted {
		from := everyone
		if want.From != algos.Everyone {
			from = new(bitset.BitSet).Set(uint(want.From))
		}
		if err := r.holds(want, from); err != nil {
			return err
		}
	}
	return nil
}

func (r *rankState) holds(want algos.Want, from *bitset.BitSet) error {
	data, err := r.memory.read(want.Span)
	if err != nil {
		return err
	}
	span := want.Span
	origin := want.Offset
	for _, c := range data {
		span.Size = c.size
		if absent, found := from.Difference(c.ranks).NextSet(0); found {
			return fmt.Errorf("%v lacks the data of rank %d", span, absent)
		}
		if extra, found := c.ranks.Difference(from).NextSet(0); found {
			return fmt.Errorf("%v includes data of rank %d", span, extra)
		}
		if c.origin != origin {
			return fmt.Errorf("%v holds the data from byte %d on, not from byte %d", span, c.origin, origin)
		}
		span.Offset = span.End()
		origin += c.size
	}
	return nil
}
