// Package progress steps ranks through a schedule and matches their messages. The checker and the
// engines all run on it, so they agree on what a schedule means.
package progress

import (
	"fmt"
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Executor carries out the operations that a Machine issues. An op is valid only during the call.
type Executor interface {
	// Start begins a send, receive or compute. Now or later, the executor passes ticket to Complete.
	Start(rank schedule.Rank, op *schedule.Op, ticket Ticket)
	// Perform does a copy or a reduction.
	Perform(rank schedule.Rank, op *schedule.Op)
	// Finish reports that a rank has reached the end of the schedule.
	Finish(rank schedule.Rank)
}

// Ticket identifies an operation in flight.
type Ticket struct {
	strand strandID
	slot   int32 // an index into strand.pending, or firstGraphSlot plus an operation's index
}

const firstGraphSlot = Slots

// Options adjust a Machine.
type Options struct {
	// Iterations is the number of times that the schedule runs. Zero means once.
	Iterations int
	// Between holds the phases that run between two iterations.
	Between []schedule.Phase
	// Resumed runs them before the first iteration too.
	Resumed bool
	// Lap, if not nil, is told when a rank ends an iteration and has another to do.
	Lap func(schedule.Rank)
	// Tasks may be nil.
	Tasks TaskWatcher
	// WithoutLocalWork leaves out copies and reductions.
	WithoutLocalWork bool
}

// Machine holds every rank's place in a schedule.
type Machine struct {
	schedule   schedule.Schedule
	executor   Executor
	program    program
	first      stageID
	iterations int32
	lap        func(schedule.Rank)
	strands    []strand // first one per rank, then those of lanes
	idle       []strandID
	graphs     map[strandID]*graph
	courses    []course         // by rank
	tasks      []*schedule.Task // by the strand that began with each
	watcher    TaskWatcher
	spare      []*graph
	woken      wakeList
	step       schedule.Step
	model      schedule.Step // for Repeats
	running    int
	killed     map[schedule.Rank]bool
	err        error
}

type strandID int32

const noStrand strandID = -1

// strand is one thread of control: a rank, or one lane of a rank.
type strand struct {
	rank        schedule.Rank
	parent      strandID
	owner       strandID // that of the task which it is part of, or zero
	stage       stageID
	iteration   int32
	step, steps int32
	resume      int32 // the operation to go on from, within the step
	pending     [firstGraphSlot]int32
	poolLimit   int32
	turn        Turn
	state       state
}

type state uint8

const (
	active   state = iota // running or about to
	waiting               // in a Wait
	draining              // waiting for everything, at the end of a phase
	inGraph               // in a step whose needs give the order
	ended
)

// New places every rank at the start of s, ready to Advance.
func New(s schedule.Schedule, executor Executor, options Options) *Machine {
	m := &Machine{
		schedule: s, executor: executor, program: compile(s.Phases, options.Between),
		iterations: int32(min(max(options.Iterations, 1), math.MaxInt32)),
		strands:    make([]strand, s.Ranks), woken: newWakeList(s.Ranks),
		graphs: map[strandID]*graph{}, lap: options.Lap, watcher: options.Tasks,
	}
	m.step.WithoutLocalWork = options.WithoutLocalWork
	m.first = m.program.start
	if options.Resumed {
		m.first = m.program.again
	}
	m.Restart()
	return m
}

// Restart places every rank of a Machine that has finished at the start again.
func (m *Machine) Restart() {
	m.strands = m.strands[:m.schedule.Ranks]
	m.idle = m.idle[:0]
	m.running = m.schedule.Ranks
	for rank := range m.strands {
		m.strands[rank] = strand{rank: schedule.Rank(rank), parent: noStrand, stage: m.first}
		m.woken.add(strandID(rank))
	}
}

// RunAlone places one rank at the start of the schedule, for an executor whose other ranks are
// other processes. It serves a new Machine or one that has finished, whose memory it reuses.
func (m *Machine) RunAlone(rank schedule.Rank) {
	m.strands[rank] = strand{rank: rank, parent: noStrand, stage: m.program.start}
	m.woken.next = append(m.woken.next[:0], strandID(rank))
	m.running = 1
}

// Advance runs, in order of rank, every rank that can go on, until all are blocked or finished.
// It fails if the schedule emits an operation that makes no sense.
func (m *Machine) Advance() error {
	for len(m.woken.next) > 0 && m.err == nil {
		for _, id := range m.woken.take(len(m.strands)) {
			if m.killed == nil || !m.killed[m.strands[id].rank] {
				m.run(id)
			}
		}
	}
	return m.err
}

// Kill stops a rank for good. It issues nothing more, and never finishes.
func (m *Machine) Kill(rank schedule.Rank) {
	if m.killed == nil {
		m.killed = map[schedule.Rank]bool{}
	}
	m.killed[rank] = true
}

// Running is the number of ranks that have not finished.
func (m *Machine) Running() int { return m.running }

// Finished reports whether a rank has reached the end of the schedule.
func (m *Machine) Finished(rank schedule.Rank) bool { return m.strands[rank].state == ended }

// Complete reports that an operation is over. The rank goes on at the next Advance.
func (m *Machine) Complete(t Ticket) {
	s := &m.strands[t.strand]
	if uint32(t.slot) >= uint32(firstGraphSlot) {
		m.completeInGraph(t)
		return
	}
	s.pending[t.slot]--
	if (s.pending[t.slot] == 0 || t.slot == PoolSlot) && s.release() {
		m.woken.add(t.strand)
	}
}

// Awaited reports whether a rank is now blocked on the operation.
func (m *Machine) Awaited(t Ticket) bool {
	switch s := &m.strands[t.strand]; s.state {
	case waiting:
		return t.slot == s.turn.Slot() || t.slot == PoolSlot && s.pending[PoolSlot] > s.poolLimit
	case inGraph:
		return t.slot >= firstGraphSlot
	default:
		return s.state == draining
	}
}

// Phase names the phase that an operation in flight belongs to.
func (m *Machine) Phase(t Ticket) string {
	if task, _ := m.TaskOf(t); task != nil {
		return task.Name
	}
	return m.program.stages[m.strands[t.strand].stage].Name
}

// release ends the strand's wait, if it is over.
func (s *strand) release() bool {
	switch {
	case s.state == waiting && s.pending[s.turn.Slot()] == 0 && s.pending[PoolSlot] <= s.poolLimit:
		s.turn = s.turn.Next()
	case s.state == draining && s.pending[0]|s.pending[1]|s.pending[2]|s.pending[3]|s.pending[PoolSlot] == 0:
	default:
		return false
	}
	s.state = active
	return true
}

func (m *Machine) fail(s *strand, format string, details ...any) {
	if m.err == nil {
		m.err = fmt.Errorf("rank %d, phase %q, step %d: %s", s.rank, m.program.stages[s.stage].Name, s.step, fmt.Sprintf(format, details...))
	}
}
