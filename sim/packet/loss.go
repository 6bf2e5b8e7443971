package packet

import (
	"fmt"
	"math/rand/v2"
	"slices"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Recovery is a way to make up for lost packets.
type Recovery string

// The ways to recover.
const (
	// GoBackN drops what follows a lost packet, and sends all of it again. It is the default.
	GoBackN Recovery = "go_back_n"
	// SelectiveRepeat sends only the lost packet again.
	SelectiveRepeat Recovery = "selective_repeat"
)

// Choices lists the ways to recover.
func (Recovery) Choices() []Recovery { return []Recovery{GoBackN, SelectiveRepeat} }

// RetryError says that a transfer gave up. It is an outcome of the job, and no fault of the run.
type RetryError struct {
	// Link is where the packet was last lost.
	Link    string
	Retries int
	At      units.Time
}

func (e *RetryError) Error() string {
	return fmt.Sprintf("a packet was still lost after %d retries, last on %s; its sender gave up at %v", e.Retries, e.Link, e.At)
}

// Unwrap gives [network.ErrGaveUp].
func (e *RetryError) Unwrap() error { return network.ErrGaveUp }

// sequence is what a packet carries for the sake of recovery.
type sequence struct {
	// number is its place in the stream. A repeat has that of the first new packet after it, less one.
	number int32
	// round counts the times that it was repeated or, under go-back-N, that its stream went back.
	round int32
	// only, if not zero, is one more than the one end of a tree that a repeat is for.
	only int32
}

// repairs is the state of a stream that has lost a packet.
type repairs struct {
	// gaps holds, by end, the losses that the receiver has yet to notice.
	gaps    map[int32][]*gap
	repeats []record

	// The rest serves go-back-N. The stream last went back to start, for the tries-th time.
	round, start, tries int32
	// complained is set once the receiver has asked it to go back from this round.
	complained bool
	lostOn     laneID
}

// gap is a packet that one receiver misses.
type gap struct {
	record
	repeated bool
}

func (e *engine) mayLose() bool { return e.LossOn != nil || e.spreads() }

func (e *engine) loses(l laneID) bool {
	c := e.channelOf(l)
	share := e.LossOn(c.Link())
	return share > 0 && float64(e.dice[c].Uint64()>>11) < share*(1<<53)
}

func (e *engine) castDice(random *rand.Rand) {
	e.dice = make([]rand.PCG, e.Fabric.Channels())
	for c := range e.dice {
		e.dice[c].Seed(random.Uint64(), random.Uint64())
	}
}

func (e *engine) goesBack(s *stream) bool {
	isAsked := e.Recovery == GoBackN || e.Recovery == "" && !e.spreads()
	return isAsked && e.Multipath.KeepsOrder(e.Hardware.NIC.QueuePairs) && s.tree == nil
}

// next stamps a stream's next packet, and reports whether it made it a repeat.
func (r *repairs) next(p *record, made int32) bool {
	if len(r.repeats) == 0 {
		p.round = r.round
		return false
	}
	p.size = r.repeats[0].size
	p.sequence = r.repeats[0].sequence
	p.number = made - 1
	r.repeats = r.repeats[1:]
	return true
}

// lose starts the timeout of a packet that a link has spoilt. Each receiver that misses a multicast
// packet gets a repeat of its own.
func (e *engine) lose(p record) {
	e.lost++
	s := &e.streams.Items[p.stream]
	if s.repairs == nil {
		s.repairs = &repairs{gaps: map[int32][]*gap{}}
	}
	r := s.repairs
	timeout := p.tail.Plus(max(e.Timeout, s.wayBack.Times(2)))
	miss := func(only int32) {
		g := &gap{record: p}
		g.only = only
		r.gaps[only] = append(r.gaps[only], g)
		e.setTimer(timeout, p.stream, func() { e.repeat(g) })
	}
	switch {
	case e.goesBack(s):
		r.lostOn = p.on
		e.setTimer(timeout, p.stream, func() { e.goBack(p.stream, p.round, p.number) })
	case s.tree == nil || p.only != 0:
		miss(p.only)
	default:
		s.tree.eachEnd(p.hop, func(end int32) { miss(end + 1) })
	}
}

// accepts reports whether a receiver keeps a packet. One that reveals a loss sets off a complaint.
func (e *engine) accepts(p *record) bool {
	s := &e.streams.Items[p.stream]
	r := s.repairs
	heard := p.tail.Plus(s.wayBack)
	id := p.stream
	if e.goesBack(s) {
		expected := int32((s.received + e.full - 1) / e.full)
		round := p.round
		if p.number > expected && round == r.round && !r.complained {
			r.complained = true
			e.setTimer(heard, id, func() { e.goBack(id, round, expected) })
		}
		return p.number == expected
	}
	end := int32(0)
	if s.tree != nil {
		end = p.hop + 1
	}
	if gaps := r.gaps[end]; len(gaps) > 0 {
		r.gaps[end] = slices.DeleteFunc(gaps, func(g *gap) bool {
			if g.number < p.number {
				e.setTimer(heard, id, func() { e.repeat(g) })
			}
			return g.number < p.number || g.repeated
		})
	}
	return true
}

func (e *engine) repeat(g *gap) {
	if g.repeated {
		return
	}
	g.repeated = true
	g.round++
	if e.mayRetry(g.round, g.on) {
		r := e.streams.Items[g.stream].repairs
		r.repeats = append(r.repeats, g.record)
		e.offer(g.stream)
	}
}

// goBack has a stream start over from a packet, unless it has gone back since the given round.
func (e *engine) goBack(id streamID, round, number int32) {
	s := &e.streams.Items[id]
	r := s.repairs
	if round != r.round {
		return
	}
	if number != r.start {
		r.start = number
		r.tries = 0
	}
	r.tries++
	if e.mayRetry(r.tries, r.lostOn) {
		r.round = round + 1
		r.complained = false
		s.made = number
		e.offer(id)
	}
}

func (e *engine) mayRetry(retry int32, lostOn laneID) bool {
	if int(retry) > e.Retries {
		e.fail(&RetryError{Link: e.Fabric.ChannelName(e.channelOf(lostOn)), Retries: e.Retries, At: e.now})
	}
	return int(retry) <= e.Retries
}
