// Package effort limits a search by counting nodes, so that its result does not depend on the clock.
package effort

import (
	"context"
	"math"
)

// DefaultBudget is a few seconds of search.
const DefaultBudget = 50_000_000

// pollEvery is the number of nodes between looks at the context.
const pollEvery = 4096

// Meter counts search nodes against a budget.
type Meter struct {
	ctx                    context.Context
	spent, limit, nextPoll int64
	cancelled              bool
}

// New makes a Meter. A budget of zero means DefaultBudget.
func New(ctx context.Context, budget int64) *Meter {
	if budget == 0 {
		budget = DefaultBudget
	}
	return &Meter{ctx: ctx, limit: budget}
}

// Unlimited makes a Meter that only the context stops.
func Unlimited(ctx context.Context) *Meter { return New(ctx, math.MaxInt64) }

// Spend counts nodes, and reports whether the search may go on.
func (m *Meter) Spend(nodes int) bool {
	m.spent = min(m.spent+int64(nodes), m.limit)
	if m.spent >= m.nextPoll {
		m.nextPoll = m.spent + pollEvery
		m.cancelled = m.ctx.Err() != nil
	}
	return !m.Stopped()
}

// Stopped reports whether the budget is spent or the context cancelled. A search that failed has
// proved something only if it was not stopped.
func (m *Meter) Stopped() bool { return m.spent >= m.limit || m.cancelled }

// Spent is the number of nodes counted, at most the budget.
func (m *Meter) Spent() int64 { return m.spent }

// Reserve runs search with the given fraction of the remaining budget held back for later, and
// reports whether it ended without being stopped.
func (m *Meter) Reserve(fraction float64, search func()) bool {
	whole := m.limit
	m.limit -= int64(float64(whole-m.spent) * fraction)
	search()
	enough := !m.Stopped()
	m.limit = whole
	return enough
}
