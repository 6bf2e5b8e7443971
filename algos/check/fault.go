package check

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Fault is an error that one rank is to blame for.
type Fault struct {
	Rank schedule.Rank
	// Op is nil if the rank only ends with the wrong data. Earlier counts the equal operations that it had
	// begun before that one, and is known only to a [Stepper].
	Op      *schedule.Op
	Earlier int
	Err     error
}

func (f *Fault) Error() string { return f.Err.Error() }

func (f *Fault) Unwrap() error { return f.Err }

// begin notes an operation, and gives its number among those of its rank.
func (c *checker) begin(rank schedule.Rank, op *schedule.Op) (number int32) {
	if c.begun == nil {
		return 0
	}
	c.begun[rank] = append(c.begun[rank], *op)
	return int32(len(c.begun[rank]) - 1)
}

func (c *checker) fail(p *post, err error) {
	if err != nil && c.err == nil {
		c.err = c.blame(p, fmt.Errorf("rank %d, %s: %w", p.rank, describe(&p.op), err))
	}
}

func (c *checker) blame(p *post, err error) *Fault {
	f := &Fault{Rank: p.rank, Op: &p.op, Err: err}
	for number := range p.number {
		if c.begun[p.rank][number] == p.op {
			f.Earlier++
		}
	}
	return f
}

// blameWait finds the last wait of a deadlock, which nothing answers or which closes the cycle.
func (c *checker) blameWait(err error) error {
	deadlock, _ := errors.AsType[*progress.DeadlockError](err)
	if deadlock == nil || len(deadlock.Chain) == 0 {
		return err
	}
	posts := c.posts[1:]
	culprit := slices.IndexFunc(posts, func(p *post) bool {
		if p == nil {
			return false
		}
		return !p.matched && p.op.Kind <= schedule.Recv && progress.EnvelopeOf(p.rank, &p.op) == deadlock.Chain[len(deadlock.Chain)-1]
	})
	if culprit < 0 {
		return err
	}
	return c.blame(posts[culprit], err)
}
