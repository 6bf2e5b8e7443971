package verbs

import (
	"cmp"
	"runtime"
	"slices"
	"time"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/internal/fifo"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/units"
)

// rank is this process's part in a case. It is the [progress.Executor] of its one rank.
type rank struct {
	Case
	terms algos.Terms
	agreement
	layout
	self        schedule.Rank
	ranks, seat int
	team        *team.Team
	provider    device.Provider
	rails       []device.Port
	endpoint    device.Endpoint
	memory      []byte
	// A message is eager if it is below the job's limit, and within what the device sends at once.
	eagerLimit, maxEager units.Bytes

	machine  *progress.Machine
	matcher  *progress.Matcher
	peers    []*peer // by rank
	partners []*peer // the other ranks among peers
	casts    map[castKey]*cast
	barrier  []round
	start    starter
	opening  opening
	// ownCore is set if this rank has a processor to itself, and crowded if any rank has none.
	ownCore, crowded bool

	transfers   pool.Pool[transferID, transfer]
	arrivals    pool.Pool[arrivalID, arrival]
	stash       []byte
	stashStride units.Bytes
	// The staging area is handed out from its start, and is free again when nothing is in it.
	stagedBytes units.Bytes
	stagedCount int

	// slots starts with those for sends. free lists the idle ones, and spent the receives to repost.
	slots       []slot
	sendSlots   device.WorkID
	free, spent []device.WorkID
	outbox      fifo.Queue[outgoing]
	streams     fifo.Queue[stream]
	casting     fifo.Queue[*cast]
	probing     []*cast
	computing   []computation
	load        []int // sends in flight, by rail
	turn        int

	// Each run has another rank as its witness. In a barrier, word of it must reach every rank.
	// unheard is the last run in which it did not, counting from one.
	informed      bool
	runs, unheard int
	counts        Result
	watch
	err error
}

// computation is a Compute on a processor other than the rank's own.
type computation struct {
	ticket progress.Ticket
	cpu    uint8
	end    time.Duration
}

func newRank(p *Process, c Case) *rank {
	self := schedule.Rank(p.Team.Rank)
	ranks := c.Job.Schedule.Ranks
	r := &rank{
		Case: c, terms: c.Call.TermsOf(self), self: self, ranks: ranks, seat: seatOf(&c, self),
		team: p.Team.First(ranks), provider: p.Provider, rails: p.Rails[:max(c.Call.Rails, 1)],
		eagerLimit: min(cmp.Or(c.Hardware.Host.EagerLimit, defaultEagerLimit), MaxEagerLimit), maxEager: MaxEagerLimit,
		casts: map[castKey]*cast{}, barrier: barrierRounds(int(self), ranks), start: newStarter(int(self), ranks), ownCore: p.ownCore, crowded: p.crowded,
	}
	for _, port := range r.rails {
		r.maxEager = min(r.maxEager, port.MaxMessage-headerSize)
		r.load = append(r.load, 0)
	}
	options := progress.Options{Iterations: c.Job.Iterations}
	if pause := c.Job.Compute; pause > 0 {
		options.Between = []schedule.Phase{schedule.Once("compute", func(s *schedule.Step, _ schedule.Rank) { s.Compute(pause) })}
	}
	r.machine = progress.New(c.Job.Schedule, r, options)
	return r
}

func (r *rank) close() {
	if r.endpoint != nil {
		r.endpoint.Close()
	}
}

// fail ends the run, if err is not nil.
func (r *rank) fail(err error) {
	if err != nil && r.err == nil {
		r.err = err
	}
}

// prepare waits until all ranks have ended the run before.
func (r *rank) prepare() {
	r.fail(r.team.Err())
	r.synchronise()
	r.informed = r.informant(r.runs) == r.self
	r.runs++
	r.machine.RunAlone(r.self)
}

// run takes the schedule to its end.
func (r *rank) run() {
	for r.advance() {
		r.poll()
	}
	if r.terms.Synchronises && !r.informed {
		r.unheard = r.runs
	}
}

// timedRun is one run, from a start that all ranks agree on.
func (r *rank) timedRun() lap {
	runtime.Gosched() // Go interrupts a goroutine that has run for 10 ms, so that time starts afresh here.
	r.start.serial++
	r.prepare()
	repaired := r.counts.Repaired
	if r.opening == listens {
		r.advance()
	}
	r.agreeOnStart()
	skew := r.awaitStart()
	r.run()
	elapsed := r.now() - r.start.at
	if r.opening == casts { // The run ends with its sinks, and not when it hears that they have.
		elapsed = 0
	}
	r.hush(elapsed)
	return lap{elapsed, skew, r.counts.Repaired > repaired}
}

// advance takes the schedule as far as it can go, and reports whether there is more to do.
func (r *rank) advance() bool {
	r.fail(r.machine.Advance())
	return r.err == nil && r.machine.Running() > 0
}

// Start implements [progress.Executor].
func (r *rank) Start(_ schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	switch {
	case r.err != nil:
	case op.Kind == schedule.Send:
		r.send(op, r.begin(op, ticket))
	case op.Kind == schedule.Recv:
		r.receive(op, r.begin(op, ticket))
	case op.Kind == schedule.Compute:
		r.compute(op, ticket)
	default:
		r.enterCast(op, r.begin(op, ticket))
	}
}

// Finish implements [progress.Executor].
func (r *rank) Finish(schedule.Rank) {}

// compute lets the time pass. Transfers go on meanwhile, as they do in a simulation.
func (r *rank) compute(op *schedule.Op, ticket progress.Ticket) {
	start := r.now()
	for _, c := range r.computing {
		if c.cpu == op.CPU {
			start = max(start, c.end)
		}
	}
	end := start + time.Duration(op.Duration()/units.Nanosecond)
	if op.CPU != 0 {
		r.computing = append(r.computing, computation{ticket, op.CPU, end})
		return
	}
	for r.err == nil && r.now() < end {
		r.moved = true
		r.pollUntil(end)
	}
	r.machine.Complete(ticket)
}

func (r *rank) endComputations() {
	now := r.now()
	r.moved = true
	r.computing = slices.DeleteFunc(r.computing, func(c computation) bool {
		if c.end <= now {
			r.machine.Complete(c.ticket)
		}
		return c.end <= now
	})
}
