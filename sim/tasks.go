package sim

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/internal/record"
	"github.com/fabricsim/fabricsim/topology/units"
)

// compute gives a rank's processor some work, and waits out the folded calls that follow it.
func (j *job) compute(rank schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	clock, w := j.clockAfterFirst(rank, op.CPU), j.waiter(rank, op, ticket)
	if op.IsOverhead() {
		j.work(rank, clock, op.Duration())
		j.completeWhenIdle(w)
		return
	}
	duration := j.stretched(rank, clock, op.Duration())
	task, seat := j.machine.TaskOf(ticket)
	if j.recorder != nil && task == nil {
		j.recorder.Spent(rank, schedule.Computing, schedule.Computing.String(), clock.at, duration)
	}
	began := clock.at
	clock.at = clock.at.Plus(duration)
	clock.compute += duration
	end := *clock
	if task == nil {
		j.completeAt(w, &end)
		return
	}

	j.spend(rank, task, seat, schedule.Computing, began, end.at)
	if task.Echoes != nil && j.echoes != nil { // A perfect network has none.
		stretch := float64(duration) / float64(max(task.Compute, 1))
		for i := range *task.Echoes {
			folded, before := &(*task.Echoes)[i], end.at
			j.hear(rank, folded, stretch, &end)
			j.spend(rank, task, seat, folded.Cause, before, end.at)
		}
	}
	j.completeAt(w, &end)
}

// spend puts a stretch of a task down to a cause.
func (j *job) spend(rank schedule.Rank, task *schedule.Task, seat progress.Seat, cause schedule.Cause, from, until units.Time) {
	if j.recorder != nil {
		j.recorder.Spent(rank, cause, task.Name, from, until-from)
	}
	if j.blamer != nil {
		j.blamer.Spend(int32(seat), cause, until)
	}
}

// taskWatcher passes on what the tasks of a job do.
type taskWatcher struct {
	*job
	began []units.Time // by seat
}

// Begin implements [progress.TaskWatcher].
func (w *taskWatcher) Begin(rank schedule.Rank, task *schedule.Task, seat progress.Seat) {
	now := w.sim.kernel.Now()
	if w.recorder != nil {
		w.began = pool.Reach(w.began, int(seat))
		w.began[seat] = now
	}
	if w.blamer != nil {
		w.blamer.Begin(rank, task, int32(seat), now)
	}
}

// End implements [progress.TaskWatcher].
func (w *taskWatcher) End(rank schedule.Rank, task *schedule.Task, seat progress.Seat) {
	now := w.sim.kernel.Now()
	if w.recorder != nil && task.Call != 0 {
		w.recorder.Spent(rank, task.Cause, task.Name, w.began[seat], now-w.began[seat])
	}
	if w.blamer != nil {
		w.blamer.End(rank, task, int32(seat), now)
	}
}

// watchTasks is nil unless the job is the measured one, is a graph, and does not repeat.
func (j *job) watchTasks() progress.TaskWatcher {
	graph := j.Schedule.Graph
	if graph == nil || j.index > 0 || j.repeats {
		return nil
	}
	if graph.ByKind {
		j.blamer = record.NewBlamer(graph)
	}
	return &taskWatcher{job: j}
}
