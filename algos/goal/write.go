package goal

import (
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Write streams a schedule as annotated GOAL, with dependencies that reproduce its order and waits.
// If job is not nil and is a collective, the file says that it implements it.
//
// GOAL has no wait for whichever operation completes first, so that becomes a wait for the oldest.
// Computing times are rounded to nanoseconds. A schedule with multicast or in-switch reduction is
// refused before anything is written.
func Write(w io.Writer, job *algos.Job, s schedule.Schedule) error {
	if len(s.Groups) > 0 {
		return errGroups
	}
	out := &writer{printer: printer{to: w}}
	out.text("num_ranks ").number(int64(s.Ranks)).endLine()
	if job != nil && slices.Contains(collectives, job.Operation) {
		out.job(job)
	}
	for rank := schedule.Rank(0); int(rank) < s.Ranks && out.err == nil; rank++ {
		out.rank = rank
		out.labels = 0
		out.text("\nrank ").number(int64(rank)).text(" {").endLine()
		out.phases(s.Phases, nil)
		out.text("}").endLine()
	}
	return out.flush()
}

var errGroups = errors.New("GOAL has only sends and receives, and this schedule uses multicast or in-switch reduction")

// label numbers a rank's operations from 1.
type label int64

// prerequisite is something that an operation waits for.
type prerequisite struct {
	label   label
	started bool
}

type writer struct {
	printer
	rank   schedule.Rank
	labels label
	step   schedule.Step
}

// strand follows a rank, or one of its lanes, through its waits.
type strand struct {
	// next is what the next operation depends on. Each depends on the start of the one before, so
	// whatever was waited for needs naming only once.
	next     []prerequisite
	inFlight [progress.Slots][]label
	turn     progress.Turn
}

func (t *strand) await(labels []label) {
	for _, l := range labels {
		if len(t.next) > 0 && t.next[0] == (prerequisite{l, true}) {
			t.next[0].started = false
		} else {
			t.next = append(t.next, prerequisite{label: l})
		}
	}
}

func (t *strand) wait(poolLimit int) {
	t.drain(t.turn.Slot(), 0)
	t.drain(progress.PoolSlot, poolLimit)
	t.turn = t.turn.Next()
}

// drain waits for the oldest operations of a slot, until only so many are left.
func (t *strand) drain(slot int32, left int) {
	labels := t.inFlight[slot]
	oldest := max(len(labels)-left, 0)
	t.await(labels[:oldest])
	t.inFlight[slot] = labels[oldest:]
}

// phases writes phases that start after some operations, and returns those that they end with.
func (w *writer) phases(phases []schedule.Phase, after []prerequisite) []prerequisite {
	t := &strand{next: slices.Clone(after)}
	for _, phase := range phases {
		if len(phase.Lanes) > 0 {
			t.next = w.lanes(&phase, t.next)
			continue
		}
		if phase.Steps == nil {
			continue
		}
		for k, steps := 0, phase.Steps(w.rank); k < steps && w.err == nil; k++ {
			w.step.Reset()
			phase.Emit(&w.step, w.rank, k)
			if len(w.step.Needs) > 0 {
				w.graph(t)
			} else {
				w.sequence(t)
			}
		}
		for range t.inFlight {
			t.wait(0)
		}
	}
	return t.next
}

func (w *writer) lanes(phase *schedule.Phase, after []prerequisite) (ends []prerequisite) {
	write := func(lane []schedule.Phase, start []prerequisite) []prerequisite {
		before := w.labels
		end := w.phases(lane, start)
		if w.labels > before {
			ends = append(ends, end...)
		}
		return end
	}
	if phase.Graph == nil {
		for _, lane := range phase.Lanes {
			write(lane, after)
		}
	} else if program := phase.Graph.ProgramOf(w.rank); program != nil {
		endOf := make([][]prerequisite, len(program.Tasks))
		for id := range schedule.TaskID(len(program.Tasks)) {
			var start []prerequisite
			for _, earlier := range program.After(id) {
				start = append(start, endOf[earlier]...)
			}
			if start == nil {
				start = after
			}
			w.step.Task = &program.Tasks[id]
			endOf[id] = write(phase.Lanes[w.step.Task.LaneOf()], start)
		}
	}
	if ends == nil {
		return after
	}
	return ends
}

// sequence writes a step that runs in program order.
func (w *writer) sequence(t *strand) {
	started := false
	for i := range w.step.Ops {
		op := &w.step.Ops[i]
		if op.Kind == schedule.Wait {
			t.wait(int(op.InFlight()))
			started = false
			continue
		}
		l := w.operation(op)
		blocks := op.Kind > schedule.Compute
		w.requires(l, t.next...)
		t.next = append(t.next[:0], prerequisite{l, !blocks})
		if !blocks {
			slot := t.turn.SlotOf(op)
			t.inFlight[slot] = append(t.inFlight[slot], l)
			started = true
		}
	}
	if started {
		t.wait(math.MaxInt32)
	}
}

// graph writes a step whose needs give its order.
func (w *writer) graph(t *strand) {
	first := w.labels + 1
	count := len(w.step.Ops)
	for i := range w.step.Ops {
		w.operation(&w.step.Ops[i])
	}
	waits, awaited := make([]bool, count), make([]bool, count)
	for _, need := range w.step.Needs {
		if uint(need.Op) >= uint(count) || uint(need.After) >= uint(count) {
			w.fail(fmt.Errorf("rank %d: a need names an operation that the step does not have", w.rank))
			return
		}
		w.requires(first+label(need.Op), prerequisite{first + label(need.After), need.Started})
		waits[need.Op] = true
		awaited[need.After] = awaited[need.After] || !need.Started
	}
	var ends []prerequisite
	for i := range count {
		if !waits[i] {
			w.requires(first+label(i), t.next...)
		}
		if !awaited[i] {
			ends = append(ends, prerequisite{label: first + label(i)})
		}
	}
	t.next = ends
}

func (w *writer) operation(op *schedule.Op) label {
	w.labels++
	w.label(w.labels).text(": ")
	switch op.Kind {
	case schedule.Send, schedule.Recv:
		w.message(op)
	case schedule.GroupSend, schedule.GroupRecv:
		w.fail(errGroups)
	default:
		w.calc(op)
	}
	return w.labels
}
