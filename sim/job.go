package sim

import (
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/topology/units"
)

// job is a running Job. It is the [progress.Executor] of its ranks.
type job struct {
	Job
	sim      *simulation
	index    uint16
	machine  *progress.Machine
	matcher  *progress.Matcher
	gatherer *progress.Gatherer
	memory   *hardware.Memory
	protocol hardware.Protocol
	sockets  bool // the transport is IPoIB
	plain    bool // a message costs a processor nothing but the overheads
	footprint
	// clocks says until when each rank's processor is busy. A rank issues all that it can at one
	// instant, each operation stamped with its clock, so host costs need no events.
	clocks      []moment
	otherClocks map[processor]*moment
	connected   map[[2]schedule.Rank]units.Time
	// inFlight counts what will yet cause an event. At zero, the job has ended or is stuck.
	inFlight int
	began    units.Time
	resting  bool
	end      moment
	finishes float64 // the sum of the ranks' ends
	messages int64
	traffic  trafficTable
	deaths
	// stragglers is nil unless things fail during the run.
	stragglers *faults.Stragglers
	// laps is nil unless Config.Laps is set.
	laps *lapTimer
	// rounds counts the times that a background job has finished.
	rounds int
	// recorder is nil unless the job is recorded.
	recorder *recorder
}

type processor struct {
	rank schedule.Rank
	cpu  uint8
}

func newJob(s *simulation, spec Job, index int) (*job, error) {
	if ranks := spec.Schedule.Ranks; ranks < 1 || ranks > schedule.MaxRanks || len(spec.Hosts) != ranks {
		return nil, fmt.Errorf("a job has %d ranks and hosts for %d; it needs from 1 to %d of both", ranks, len(spec.Hosts), schedule.MaxRanks)
	}
	if index > math.MaxUint16 {
		return nil, fmt.Errorf("there are over %d background jobs", math.MaxUint16)
	}
	for rank, host := range spec.Hosts {
		if uint(host) >= uint(s.fabric.Hosts()) {
			return nil, fmt.Errorf("rank %d is on host %d, but the fabric has %d hosts", rank, host, s.fabric.Hosts())
		}
	}
	j := &job{
		Job: spec, sim: s, index: uint16(index), memory: &s.Host.Memory, sockets: s.Host.Transport == hardware.IPoIB,
		matcher: progress.NewMatcher(spec.Schedule), gatherer: progress.NewGatherer(spec.Schedule),
		clocks: make([]moment, spec.Schedule.Ranks), otherClocks: map[processor]*moment{},
	}
	if spec.OnGPU {
		j.memory = &s.GPU.Memory
	} else if !j.sockets {
		j.protocol = s.Host.Protocol
	}
	j.plain = s.Host.EagerLimit == 0 && j.protocol.Registration == 0 && !j.sockets
	if launch := s.GPU.Launch; spec.OnGPU && launch > 0 {
		j.Schedule.Phases = append([]schedule.Phase{schedule.Once("launch", func(s *schedule.Step, _ schedule.Rank) { s.Compute(launch) })}, j.Schedule.Phases...)
	}
	if j.Seats == nil && (spec.OnGPU || s.fabric.NICs() > s.fabric.Hosts()) {
		j.Seats = make(algos.Seating, s.fabric.Hosts()).Take(j.Hosts)
	}
	if s.Host.Connections == hardware.OnFirstUse && s.Host.ConnectTime > 0 {
		j.connected = map[[2]schedule.Rank]units.Time{}
	}
	j.begin()
	return j, nil
}

func (j *job) begin() {
	options := progress.Options{Iterations: j.Iterations, Resumed: j.Resumed, WithoutLocalWork: j.memory.Free(), Between: j.expectPageFaults(), Lap: j.lap}
	if j.Compute > 0 {
		options.Between = append(options.Between, schedule.Once("compute", func(s *schedule.Step, _ schedule.Rank) { s.Compute(j.Compute) }))
	}
	j.machine, j.began, j.resting = progress.New(j.Schedule, j, options), j.sim.kernel.Now(), false
}

func (j *job) beginAgain() {
	if j.noticeAt == nil {
		j.begin()
	}
}

// advance lets the ranks go on, and has a background job that is over begin again.
func (j *job) advance() error {
	if err := j.machine.Advance(); err != nil || j.index == 0 || j.inFlight > 0 || j.resting {
		return err
	}
	if err := j.diagnose(); err != nil {
		return fmt.Errorf("background job %d: %w", j.index, err)
	}
	if j.resting = true; j.machine.Running() > 0 || j.noticeAt != nil { // A fault has ended it.
		return nil
	}
	// One that takes no time loads nothing, and would repeat for ever within the instant.
	if again := max(j.end.at, j.sim.kernel.Now()).Plus(j.Compute); again > j.began {
		j.rounds++
		j.sim.kernel.Schedule(again, j.sim.on.restart, int32(j.index))
	}
	return nil
}

func (j *job) diagnose() error {
	if f := j.sim.faults; f != nil && (f.loss != nil || j.index > 0) {
		return nil
	}
	return j.machine.Diagnose(j.matcher.Unmatched(), j.gatherer.Unmatched())
}

// clock is a rank's processor, brought up to the present.
func (j *job) clock(rank schedule.Rank, cpu uint8) *moment {
	clock := &j.clocks[rank]
	if cpu != 0 {
		clock = j.otherClock(processor{rank, cpu})
	}
	clock.at = max(clock.at, j.sim.kernel.Now())
	return clock
}

func (j *job) otherClock(p processor) *moment {
	if j.otherClocks[p] == nil {
		j.otherClocks[p] = new(moment)
	}
	return j.otherClocks[p]
}

// Start implements [progress.Executor].
func (j *job) Start(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	j.touch(rank, op)
	if j.laps != nil && op.Kind != schedule.Compute {
		j.laps.ranks[rank].Talks = true
	}
	switch op.Kind {
	case schedule.Send:
		j.send(rank, op, ticket)
	case schedule.Recv:
		j.receive(rank, op, ticket)
	case schedule.Compute:
		j.work(rank, j.clock(rank, op.CPU), op.Duration())
		j.completeWhenIdle(j.waiter(rank, op, ticket))
	default:
		j.joinGroup(rank, op, ticket)
	}
}

// Perform implements [progress.Executor].
func (j *job) Perform(rank schedule.Rank, op *schedule.Op) {
	j.touch(rank, op)
	j.work(rank, j.clock(rank, op.CPU), j.localWork(op))
}

// Finish implements [progress.Executor].
func (j *job) Finish(rank schedule.Rank) {
	clock := j.clock(rank, 0)
	j.work(rank, clock, 0)
	j.end.catchUp(clock)
	j.finishes += float64(clock.at)
	j.lap(rank)
}

// work adds processor time to one of a rank's clocks.
func (j *job) work(rank schedule.Rank, clock *moment, duration units.Time) {
	if j.stragglers != nil {
		duration = j.stragglers.Stretch(j.Hosts[rank], j.sim.kernel.Now(), clock.at, duration)
	}
	if j.recorder != nil {
		j.recorder.worked(rank, clock.at, duration)
	}
	clock.work(duration)
}

// waiter is an operation that a rank waits for.
type waiter struct {
	ticket progress.Ticket
	rank   schedule.Rank
	job    uint16
	cpu    uint8
}

func (j *job) waiter(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) waiter {
	return waiter{ticket: ticket, rank: rank, job: j.index, cpu: op.CPU}
}

// complete ends an operation at a moment that is not in the future, at a cost to its processor.
func (j *job) complete(w waiter, when *moment, cost units.Time) {
	clock := j.clock(w.rank, w.cpu)
	if clock.catchUp(when); cost > 0 {
		j.work(w.rank, clock, cost)
		if len(j.otherClocks) > 0 {
			// What follows may run on another processor, whose clock knows nothing of this cost.
			j.completeWhenIdle(w)
			return
		}
	}
	j.machine.Complete(w.ticket)
}

// completeWhenIdle ends an operation once its processor has done all that it was given.
func (j *job) completeWhenIdle(w waiter) {
	id := j.newPost(w)
	j.inFlight++
	j.sim.kernel.Schedule(j.sim.posts.Items[id].posted.at, j.sim.on.computed, int32(id))
}

func (s *simulation) computed(id postID) {
	p := &s.posts.Items[id]
	j := s.jobs[p.job]
	j.inFlight--
	j.clock(p.rank, 0).catchUp(&p.posted)
	j.machine.Complete(p.ticket)
	s.posts.Give(id)
}
