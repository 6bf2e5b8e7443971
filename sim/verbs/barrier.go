package verbs

import (
	"time"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
)

// A signal that is overdue is asked for, at longer and longer intervals.
const firstAsk, slowestAsk = 10 * time.Millisecond, 500 * time.Millisecond

// round is one of the dissemination barrier that starts all ranks together. It goes by datagrams,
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
		for pause, last := firstAsk, r.now(); b.heard < b.reached && r.err == nil; {
			r.poll()
			if r.lastLook > last+pause {
				r.enqueue(outgoing{header{kind: ask, turn: turn, serial: b.reached}, schedule.Rank(b.from), b.back, device.DatagramQueue})
				pause, last = min(2*pause, slowestAsk), r.lastLook
			}
		}
	}
}

func (r *rank) signal(turn uint8) {
	b := &r.barrier[turn]
	r.enqueue(outgoing{header{kind: signal, turn: turn, serial: b.reached}, schedule.Rank(b.to), b.onward, device.DatagramQueue})
}

func (r *rank) hearOfBarrier(h *header) {
	if b := &r.barrier[h.turn]; h.kind == signal {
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
			if !r.collect() {
				time.Sleep(time.Millisecond)
			}
		}
	}
}
