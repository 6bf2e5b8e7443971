package sim

import (
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/sim/internal/hosts"
	"github.com/fabricsim/fabricsim/sim/internal/record"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// job is a running Job. It is the [progress.Executor] of its ranks. All jobs are alike, but that the run
// does not wait for one that repeats.
type job struct {
	Job
	sim       *simulation
	index     uint16
	machine   *progress.Machine
	matcher   *progress.Matcher
	gatherer  *progress.Gatherer
	costs     hosts.Costs
	footprint hosts.Footprint
	// clocks says until when each rank's processor is busy. A rank issues all that it can at one
	// instant, each operation stamped with its clock, so host costs need no events.
	clocks      []moment
	otherClocks [][]moment // by rank, and then by processor less one
	connected   map[[2]schedule.Rank]units.Time
	// sending has, by rank, those of NCCL's connections that are in use, with the messages that wait for each.
	sending [][]connection
	// atConnection is the fabric when those were made. It is nil unless they must keep their NICs through failures.
	atConnection *topology.Health
	// inFlight counts what will yet cause an event. At zero, the job has ended or is stuck.
	inFlight int
	end      moment
	finishes float64 // the sum of the ranks' ends
	// skipped is the time of the steps that were skipped, which the clocks leave out. See recurrence.
	skipped moment
	repetition
	harm

	sent record.Tally
	// These are nil unless they are asked for.
	laps     *record.LapTimer
	recorder *record.Recorder
	receipts *record.ReceiptBook
	blamer   *record.Blamer
	echoes   echoes
	// spans is by message. See rememberSpan.
	spans []schedule.Span
}

// repetition is the state of a job that starts again whenever it has finished.
type repetition struct {
	repeats bool
	began   units.Time
	resting bool
	// rounds counts the times that it has finished, and firstEnd is the first of them.
	rounds   int
	firstEnd units.Time
}

func newJob(s *simulation, spec Job) (*job, error) {
	index := len(s.jobs)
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
		Job: spec, sim: s, index: uint16(index), costs: hosts.NewCosts(&s.Spec, spec.OnGPU, spec.WorkingSet),
		matcher: progress.NewMatcher(spec.Schedule), gatherer: progress.NewGatherer(spec.Schedule),
		clocks: make([]moment, spec.Schedule.Ranks),
	}
	if spec.Schedule.Paces != nil {
		j.costs = hosts.NewCostsOfNCCL(&s.Spec)
		j.sending = make([][]connection, len(spec.Hosts))
	}
	if launch := s.GPU.Launch; spec.OnGPU && launch > 0 && !spec.Schedule.Launches {
		j.Schedule.Phases = append([]schedule.Phase{schedule.Once("launch", func(s *schedule.Step, _ schedule.Rank) { s.Overhead(launch) })}, j.Schedule.Phases...)
	}
	if j.Seats == nil && (spec.OnGPU || s.fabric.NICs() > s.fabric.Hosts()) {
		j.Seats = make(algos.Seating, s.fabric.Hosts()).Take(j.Hosts)
	}
	if s.Host.Connections == hardware.OnFirstUse && s.Host.ConnectTime > 0 && j.sending == nil {
		j.connected = map[[2]schedule.Rank]units.Time{}
	}
	j.begin()
	return j, nil
}

func (j *job) begin() {
	options := progress.Options{Iterations: j.Iterations, Resumed: j.Resumed, WithoutLocalWork: j.costs.LocalWorkIsFree(), Lap: j.lap, Tasks: j.watchTasks()}
	options.Between = j.resetFootprint()
	if j.Compute > 0 {
		options.Between = append(options.Between, schedule.Once("compute", func(s *schedule.Step, _ schedule.Rank) { s.Compute(j.Compute) }))
	}
	j.machine = progress.New(j.Schedule, j, options)
}

func (j *job) resetFootprint() (between []schedule.Phase) {
	return j.footprint.Reset(&j.sim.Host.Scratch, len(j.Hosts), j.OnGPU || j.sending != nil)
}

func (j *job) beginAgain() {
	if j.noticeAt != nil {
		return
	}
	j.resetFootprint()
	j.machine.Restart()
	j.began = j.sim.kernel.Now()
	j.resting = false
}

// advance lets the ranks go on, and has a job that repeats begin again once it is over.
func (j *job) advance() error {
	if err := j.machine.Advance(); err != nil || !j.repeats || j.inFlight > 0 || j.resting {
		return err
	}
	if err := j.diagnose(); err != nil {
		return fmt.Errorf("background job %d: %w", j.index, err)
	}
	j.resting = true
	if j.machine.Running() > 0 || j.noticeAt != nil { // A fault has ended it.
		return nil
	}
	if j.rounds == 0 {
		j.firstEnd = j.end.at
	}
	// One that takes no time loads nothing, and would repeat for ever within the instant.
	if again := max(j.end.at, j.sim.kernel.Now()).Plus(j.Compute); again > j.began {
		j.rounds++
		j.sim.kernel.Schedule(again, j.sim.on.restart, int32(j.index))
	}
	return nil
}

// goesOn reports whether a job that repeats is running, or will run again.
func (j *job) goesOn() bool {
	return j.noticeAt == nil && (!j.resting || j.rounds > 0 && j.machine.Running() == 0)
}

func (j *job) diagnose() error {
	if j.loss != nil {
		return nil
	}
	return j.machine.Diagnose(j.matcher.Unmatched(), j.gatherer.Unmatched())
}

// Start implements [progress.Executor].
func (j *job) Start(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	if j.footprint.MayFault(op) {
		j.faultIn(rank, op)
	}
	if j.laps != nil && op.Kind != schedule.Compute {
		j.laps.Talks(rank)
	}
	switch op.Kind {
	case schedule.Send:
		j.send(rank, op, ticket)
	case schedule.Recv:
		j.receive(rank, op, ticket)
	case schedule.Compute:
		j.compute(rank, op, ticket)
	default:
		j.joinGroup(rank, op, ticket)
	}
}

// Perform implements [progress.Executor].
func (j *job) Perform(rank schedule.Rank, op *schedule.Op) {
	if j.footprint.MayFault(op) {
		j.faultIn(rank, op)
	}
	clock := j.clock(rank, op.CPU)
	j.work(rank, clock, j.costs.OfLocalWork(op, rank, j.Hosts[rank], j.sim.kernel.Now(), clock.at))
}

// Finish implements [progress.Executor].
func (j *job) Finish(rank schedule.Rank) {
	clock := j.clock(rank, 0)
	j.work(rank, clock, 0)
	end := *clock
	end.extend(&j.skipped, 1)
	j.end.catchUp(&end)
	j.finishes += float64(end.at)
	j.lap(rank)
}
