package verbs

import (
	"time"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

// A datagram that is overdue is asked for, at longer and longer intervals.
const firstAsk, slowestAsk = 10 * time.Millisecond, 500 * time.Millisecond

// round is one of the dissemination barrier that keeps runs apart. It goes by datagrams,
// so it needs no connection between ranks that the schedule keeps apart.
type round struct {
	to, from     int
	onward, back device.Route
	// reached and heard are the latest barriers in which this rank, and the one before, got this far.
	reached, heard uint32
}

func barrierRounds(self, ranks int) (rounds []round) {
	for distance := 1; distance < ranks; distance *= 2 {
		rounds = append(rounds, round{to: (self + distance) % ranks, from: (self + ranks - distance) % ranks})
	}
	return rounds
}

func (r *rank) synchronise() {
	for turn := range uint8(len(r.barrier)) {
		b := &r.barrier[turn]
		b.reached++
		r.signal(turn)
		r.insist(func() bool { return b.heard >= b.reached }, func() { r.sendBack(header{kind: ask, turn: turn, serial: b.reached}) })
	}
}

// insist polls until something is over, and asks again whenever that is overdue.
func (r *rank) insist(isOver func() bool, askAgain func()) {
	pause := firstAsk
	due := r.now() + pause
	for !isOver() && r.err == nil {
		r.pollUntil(due)
		if r.lastLook >= due {
			askAgain()
			pause = min(2*pause, slowestAsk)
			due = r.lastLook + pause
		}
	}
}

func (r *rank) signal(turn uint8) {
	r.sendOnward(header{kind: signal, turn: turn, serial: r.barrier[turn].reached})
}

// sendOnward and sendBack send a datagram to the ranks after and before this one in the header's round.
func (r *rank) sendOnward(h header) {
	b := &r.barrier[h.turn]
	r.enqueue(&h, way{schedule.Rank(b.to), b.onward, noRail})
}

func (r *rank) sendBack(h header) {
	b := &r.barrier[h.turn]
	r.enqueue(&h, way{schedule.Rank(b.from), b.back, noRail})
}

func (r *rank) hearOfBarrier(h *header) {
	b := &r.barrier[h.turn]
	if h.kind == signal {
		b.heard = max(b.heard, h.serial)
	} else if b.reached >= h.serial {
		r.signal(h.turn)
	}
}

// linger answers the other ranks until the channel is closed.
func (r *rank) linger(until <-chan struct{}) {
	for {
		select {
		case <-until:
			return
		default:
			if r.err != nil || !r.collect() {
				time.Sleep(time.Millisecond)
				r.endpoint.Yield(0, longestSleep)
			}
		}
	}
}

// lingering does an exchange of the team's, and goes on polling meanwhile, since another rank may have missed a datagram.
func (r *rank) lingering(exchange func(*team.Team) error) (err error) {
	over := make(chan struct{})
	go func() {
		defer close(over)
		err = exchange(r.team)
	}()
	r.linger(over)
	return err
}
