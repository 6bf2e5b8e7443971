package progress

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// DeadlockError says why a schedule cannot finish.
type DeadlockError struct {
	// Stuck is the number of ranks that did not finish. If it is zero, a message was never received.
	Stuck int
	// Chain holds waits, each for the rank of the next.
	Chain []Envelope
	// Cycle is set if the last wait is for the rank of the first.
	Cycle bool
}

// Diagnose explains a run in which nothing more can happen, given the posts that are unmatched. It
// returns nil if every rank has finished and every message was received.
func (m *Machine) Diagnose(unmatched ...[]Envelope) error {
	all := slices.Concat(unmatched...)
	if len(all) == 0 && m.running == 0 {
		return nil
	}
	slices.SortFunc(all, func(a, b Envelope) int {
		return cmp.Or(cmp.Compare(m.priority(a), m.priority(b)), cmp.Compare(a.owner(), b.owner()), cmp.Compare(a.peer(), b.peer()), cmp.Compare(a.Tag, b.Tag))
	})
	report := &DeadlockError{Stuck: m.running, Chain: all[:min(1, len(all))]}
	waits := map[schedule.Rank]Envelope{}
	for _, e := range slices.Backward(all) {
		if !m.Finished(e.owner()) {
			waits[e.owner()] = e
		}
	}
	if len(waits) > 0 {
		report.follow(waits, all[0].owner())
	}
	return report
}

// priority puts first the posts that surely hold a rank up. An eager send holds up nobody.
func (m *Machine) priority(e Envelope) int {
	switch {
	case m.Finished(e.owner()):
		return 2
	case e.Sent:
		return 1
	default:
		return 0
	}
}

func (d *DeadlockError) follow(waits map[schedule.Rank]Envelope, rank schedule.Rank) {
	d.Chain = nil
	position := map[schedule.Rank]int{}
	for {
		if start, seen := position[rank]; seen {
			d.Chain = d.Chain[start:]
			d.Cycle = true
			return
		}
		wait, blocked := waits[rank]
		if !blocked {
			return
		}
		position[rank] = len(d.Chain)
		d.Chain = append(d.Chain, wait)
		rank = wait.peer()
	}
}

func (d *DeadlockError) Error() string {
	if d.Stuck == 0 {
		return fmt.Sprintf("rank %d never receives the message with tag %d from rank %d", d.Chain[0].To, d.Chain[0].Tag, d.Chain[0].From)
	}
	const shown = 8
	var waits []string
	for i, e := range d.Chain {
		if i < shown || i == len(d.Chain)-1 {
			waits = append(waits, e.asWait())
		} else if i == shown {
			waits = append(waits, fmt.Sprintf("%d more waits", len(d.Chain)-shown-1))
		}
	}
	kind := "a wait that nothing answers"
	if d.Cycle {
		kind = "a wait cycle"
	}
	return fmt.Sprintf("deadlock, with %s: %s (ranks stuck: %d)", kind, strings.Join(waits, "; "), d.Stuck)
}

func (e Envelope) owner() schedule.Rank {
	if e.Sent {
		return e.From
	}
	return e.To
}

func (e Envelope) peer() schedule.Rank { return e.From + e.To - e.owner() }

func (e Envelope) asWait() string {
	verb := "receive from"
	peer := fmt.Sprintf("rank %d", e.peer())
	tag := ""
	if e.Sent {
		verb = "send to"
	}
	if e.peer() == schedule.AnyRank {
		peer = "any rank"
	}
	if e.Tag > 0 && (e.Sent || e.Tag != schedule.AnyTag) {
		tag = fmt.Sprintf(" (tag %d)", e.Tag)
	}
	return fmt.Sprintf("rank %d waits to %s %s%s", e.owner(), verb, peer, tag)
}
