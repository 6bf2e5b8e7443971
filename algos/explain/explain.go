// Package explain lays any schedule out in rounds, as a textbook would: who sends what, who then holds
// what, and the cost in alpha and beta.
//
// A schedule has no rounds of its own, since each rank counts its own steps. Here a round is all that
// can happen at once if a rank sends one transfer and receives one at a time. A transfer takes place in
// the first round in which its ranks have posted it and are free, earlier sends first. Multicasts that
// cannot share a link take turns on it.
package explain

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Limits on a lesson, which lists every message and every block of every rank.
const (
	MaxRanks     = 128
	maxRounds    = 4096
	maxTransfers = 1 << 16
)

// ErrTooLong is returned for a schedule that is over one of the limits.
var ErrTooLong = errors.New("too much to show step by step")

// Lesson is a schedule in rounds.
type Lesson struct {
	Ranks int `json:"ranks"`
	// Content says what the Blocks are.
	Content Content `json:"content"`
	Blocks  []Block `json:"blocks"`
	// Start is what the ranks hold before the first round.
	Start  []Holding `json:"start"`
	Rounds []Round   `json:"rounds"`
	Cost   Cost      `json:"cost"`
	// Copied is what all ranks copy between their own buffers, which the cost leaves out.
	Copied units.Bytes `json:"copied_bytes"`
	// Fault says what is wrong with the schedule, if anything. The rounds go as far as it does.
	Fault string `json:"fault,omitempty"`
	// Culprit is nil unless one rank is to blame for it.
	Culprit *check.Fault `json:"-"`
}

// Round is transfers that happen side by side.
type Round struct {
	// Phase is that of the first transfer.
	Phase     string     `json:"phase"`
	Transfers []Transfer `json:"transfers"`
	// Changes are the holdings that differ afterwards.
	Changes []Holding `json:"changes"`
	Cost    Cost      `json:"cost"`
}

// Transfer is a message, a multicast or a reduction in the switches.
type Transfer struct {
	From []schedule.Rank `json:"from"`
	To   []schedule.Rank `json:"to"`
	// Group is nil for a message.
	Group *schedule.GroupID `json:"group,omitempty"`
	Size  units.Bytes       `json:"size_bytes"`
	// Carries names the data, such as "b2 of 0-3" for block 2 summed over ranks 0 to 3.
	Carries string `json:"carries"`
}

// Holding says whose data a rank has of one block, in whichever of its buffers has the most.
type Holding struct {
	Rank  schedule.Rank `json:"rank"`
	Block int           `json:"block"`
	// Count is the number of ranks that Of lists. It is zero for a block that is absent or incomplete.
	Count int    `json:"count"`
	Of    string `json:"of"`
	// Passing counts, in an alltoall, the blocks of that rank which this one holds on their way to others.
	Passing int `json:"passing,omitempty"`
}

// Explain lays out the schedule of a job. A schedule that is wrong gives a lesson with a Fault.
func Explain(ctx context.Context, job *algos.Job, s schedule.Schedule) (*Lesson, error) {
	if job.Ranks > MaxRanks {
		return nil, fmt.Errorf("%w: %d ranks is over the limit of %d", ErrTooLong, job.Ranks, MaxRanks)
	}
	// The blocks are the pieces that the schedule moves, so a first run must find them.
	stepper, err := check.NewStepper(ctx, job, s)
	if err != nil {
		return nil, err
	}
	var all []*check.Transfer
	count := 0
	for transfers := range rounds(ctx, stepper, s) {
		all = append(all, transfers...)
		count++
		if count > maxRounds || len(all) > maxTransfers {
			return nil, fmt.Errorf("%w: it is over the limit of %d rounds or %d messages", ErrTooLong, maxRounds, maxTransfers)
		}
	}
	if stepper, err = check.NewStepper(ctx, job, s); err != nil {
		return nil, err
	}
	return teach(ctx, stepper, s, newLedger(job, all)), ctx.Err()
}

func teach(ctx context.Context, stepper *check.Stepper, s schedule.Schedule, ledger *ledger) *Lesson {
	ranks := len(ledger.cells)
	lesson := &Lesson{Ranks: ranks, Content: ledger.content, Blocks: ledger.blocks, Start: []Holding{}, Rounds: []Round{}}
	for rank := range schedule.Rank(ranks) {
		lesson.Start = ledger.update(lesson.Start, stepper, rank)
	}
	reduced := make([]units.Bytes, ranks)
	for transfers := range rounds(ctx, stepper, s) {
		round := Round{Phase: transfers[0].Phase, Changes: []Holding{}, Cost: Cost{Alpha: 1}}
		var involved []schedule.Rank
		for _, t := range transfers {
			round.Transfers = append(round.Transfers, Transfer{t.Sources, t.Sinks, t.Group, t.Size, ledger.describe(t) + ledger.post.carry(t)})
			round.Cost.Beta = max(round.Cost.Beta, t.Size)
			involved = append(involved, t.Sources...)
			involved = append(involved, t.Sinks...)
		}
		slices.SortFunc(round.Transfers, func(a, b Transfer) int { return slices.Compare(a.From, b.From) })
		slices.Sort(involved)
		for _, rank := range slices.Compact(involved) {
			round.Changes = ledger.update(round.Changes, stepper, rank)
			round.Cost.Gamma = max(round.Cost.Gamma, stepper.Reduced(rank)-reduced[rank])
			reduced[rank] = stepper.Reduced(rank)
		}
		lesson.Rounds = append(lesson.Rounds, round)
		lesson.Cost = lesson.Cost.plus(round.Cost)
	}
	lesson.Copied = stepper.Copied()
	if err := stepper.Verdict(); err != nil {
		lesson.Fault = err.Error()
		lesson.Culprit, _ = errors.AsType[*check.Fault](err)
	}
	return lesson
}

// rounds yields the transfers of each round, once it has happened.
func rounds(ctx context.Context, stepper *check.Stepper, s schedule.Schedule) iter.Seq[[]*check.Transfer] {
	return func(yield func([]*check.Transfer) bool) {
		for {
			sending := make(ports, s.Ranks)
			receiving := make(ports, s.Ranks)
			held := map[topology.Channel]bool{}
			taken := stepper.Step(ctx, func(t *check.Transfer) bool {
				if !sending.free(t.Sources) || !receiving.free(t.Sinks) {
					return false
				}
				if t.Group != nil && !acquire(held, &s.Groups[*t.Group]) {
					return false
				}
				sending.take(t.Sources)
				receiving.take(t.Sinks)
				return true
			})
			if taken == nil || !yield(taken) {
				return
			}
		}
	}
}

// acquire takes the channels of a group that needs them to itself, unless another has one.
func acquire(held map[topology.Channel]bool, group *schedule.Group) bool {
	if !group.Exclusive {
		return true
	}
	channels := group.Laid().Channels
	if slices.ContainsFunc(channels, func(c topology.Channel) bool { return held[c] }) {
		return false
	}
	for _, c := range channels {
		held[c] = true
	}
	return true
}

// ports tells, by rank, whether it is busy in one direction.
type ports []bool

func (p ports) free(ranks []schedule.Rank) bool {
	return !slices.ContainsFunc(ranks, func(rank schedule.Rank) bool { return p[rank] })
}

func (p ports) take(ranks []schedule.Rank) {
	for _, rank := range ranks {
		p[rank] = true
	}
}

// Holdings yields all holdings, by rank and block: as round 0 those at the start, then those after each
// round. Each is valid until the next.
func (l *Lesson) Holdings() iter.Seq2[int, [][]Holding] {
	return func(yield func(int, [][]Holding) bool) {
		held := make([][]Holding, l.Ranks)
		for rank := range held {
			for block := range l.Blocks {
				held[rank] = append(held[rank], Holding{Rank: schedule.Rank(rank), Block: block})
			}
		}
		for number, round := range slices.Concat([]Round{{Changes: l.Start}}, l.Rounds) {
			for _, h := range round.Changes {
				held[h.Rank][h.Block] = h
			}
			if !yield(number, held) {
				return
			}
		}
	}
}

// MaxListedRanks is the most ranks at which a Mark lists them.
const MaxListedRanks = 8

// Mark is a short sign for a holding: "." for nothing, "#" for all there is, and otherwise whose data
// it sums or, if that is long, of how many ranks. Blocks in transit add their count, as in "+2".
func (l *Lesson) Mark(h Holding) string {
	switch {
	case h.Passing > 0:
		return fmt.Sprintf("%s+%d", strings.Repeat("#", h.Count), h.Passing)
	case h.Count > 0 && (l.Content != Sums || h.Count == l.Ranks):
		return "#"
	case h.Count > 0 && l.Ranks > MaxListedRanks:
		return fmt.Sprint(h.Count)
	}
	return cmp.Or(h.Of, ".")
}
