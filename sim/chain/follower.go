package chain

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// line is the messages of one tag between a rank and a peer, which match in order.
type line struct {
	peer schedule.Rank
	tag  schedule.Tag
}

// receipt identifies a message at its receiver, by its place in its line.
type receipt struct {
	line
	number int
}

// message is a link of the chain.
type message struct {
	receipt
	to schedule.Rank
	// arrival is the earliest that it can arrive, and cost what its receiver then pays.
	arrival, cost units.Time
}

// follower keeps the earliest time at which one rank can have come to its place in the schedule.
type follower struct {
	*walk
	place
	clock units.Time
	// wireFree is the earliest that all its sends can have left its host.
	wireFree     units.Time
	sent, posted tally
	turn         progress.Turn
	pending      [progress.Slots][]receipt
	// unpaid counts, by slot, the pending receives that are sure not to have been handled while the rank waited for the chain.
	unpaid [progress.Slots]int
	// awaited is the message of the chain that the rank has yet to wait for, if isAwaiting is set.
	awaited    message
	isAwaiting bool
	// hasReceived is set once it has waited for any message.
	hasReceived bool
}

func (w *walk) newFollower(rank schedule.Rank) *follower {
	return &follower{walk: w, place: place{rank: rank}}
}

// follow does the rank's operations up to the first that stop accepts, which it returns. It gives nil if none does.
func (f *follower) follow(stop func(*schedule.Op) bool) *schedule.Op {
	defer func() { f.latest = max(f.latest, f.clock, f.wireFree) }()
	for op := range f.operations(f.schedule, &f.emitted) {
		switch op.Kind {
		case schedule.Send:
			f.send(op)
		case schedule.Recv:
			f.post(op)
		case schedule.Copy, schedule.Reduce:
			f.clock = f.clock.Plus(f.ofLocalWork(op))
		case schedule.Wait:
			f.wait(op)
		default:
		}
		if stop(op) {
			return op
		}
	}
	return nil
}

func (f *follower) send(op *schedule.Op) {
	f.clock = f.clock.Plus(f.ofSend(op))
	*f.sent.of(line{op.Peer, op.Tag})++
	if f.leavesHost(f.rank, op) {
		f.wireFree = max(f.wireFree, f.clock).Plus(f.onWire(f.rank, op))
	}
}

func (f *follower) post(op *schedule.Op) {
	own := line{op.Peer, op.Tag}
	count := f.posted.of(own)
	*count++
	slot := f.turn.SlotOf(op)
	f.pending[slot] = append(f.pending[slot], receipt{own, *count})
	f.unpaid[slot]++
}

func (f *follower) wait(op *schedule.Op) {
	f.receive(f.turn.Slot())
	f.turn = f.turn.Next()
	if op.InFlight() == 0 {
		f.receive(progress.PoolSlot)
	}
}

// receive ends the receives of a slot.
func (f *follower) receive(slot int32) {
	holdsAwaited := f.isAwaiting && slices.Contains(f.pending[slot], f.awaited.receipt)
	f.hasReceived = f.hasReceived || len(f.pending[slot]) > 0
	others := f.unpaid[slot]
	if holdsAwaited {
		others = max(0, others-1)
	}
	f.clock = f.clock.Plus(f.costs.OfReceipt().Times(others))
	f.pending[slot] = f.pending[slot][:0]
	f.unpaid[slot] = 0
	if holdsAwaited {
		f.clock = max(f.clock, f.awaited.arrival).Plus(f.awaited.cost)
		f.isAwaiting = false
		clear(f.unpaid[:])
	}
}

// nextSend goes on until the rank has posted a send, if it has any left.
func (f *follower) nextSend() (m message, sends bool) {
	op := f.follow(func(op *schedule.Op) bool { return op.Kind == schedule.Send })
	if op == nil {
		return message{}, false
	}
	return message{
		receipt: receipt{line{f.rank, op.Tag}, *f.sent.of(line{op.Peer, op.Tag})}, to: op.Peer,
		arrival: f.clock.Plus(f.ofJourney(f.rank, op)), cost: f.ofReceipt(op),
	}, true
}

// await goes on until the rank has waited for a message, and reports whether it does.
func (f *follower) await(m message) bool {
	f.awaited = m
	f.isAwaiting = true
	return f.follow(func(*schedule.Op) bool { return !f.isAwaiting }) != nil
}

func (f *follower) sendsBeforeItWaits() bool {
	op := f.follow(func(op *schedule.Op) bool { return op.Kind == schedule.Send || f.hasReceived })
	return op != nil && op.Kind == schedule.Send
}

func (f *follower) finish() {
	if !f.isOverdue() {
		f.follow(func(*schedule.Op) bool { return false })
	}
}

// tally counts messages by line. Most ranks stay with one line for long, so the last is kept at hand.
type tally struct {
	counts map[line]*int
	last   line
	count  *int
}

func (t *tally) of(l line) *int {
	if t.count != nil && l == t.last {
		return t.count
	}
	if t.counts == nil {
		t.counts = map[line]*int{}
	}
	if t.counts[l] == nil {
		t.counts[l] = new(int)
	}
	t.last = l
	t.count = t.counts[l]
	return t.count
}
