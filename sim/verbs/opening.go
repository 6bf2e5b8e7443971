package verbs

import (
	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// opening is how a rank begins its part in multicasts. A simulated multicast leaves when all members have posted
// their parts, and ends for all at once. A real source needs a message about each of those events. With some
// openings these messages fall outside the timed run.
type opening uint8

const (
	// handshakes is any opening whose messages are timed.
	handshakes opening = iota
	noGroups
	// listens posts only receives, among them all that are of groups. It does so before the start.
	listens
	// casts posts only multicasts, and has nothing else to do.
	casts
)

// firstOperations counts by kind what a rank does before it first waits. It is a [progress.Executor].
type firstOperations [schedule.Wait]int

func (f *firstOperations) Start(_ schedule.Rank, op *schedule.Op, _ progress.Ticket) { f[op.Kind]++ }
func (f *firstOperations) Perform(_ schedule.Rank, op *schedule.Op)                  { f[op.Kind]++ }
func (*firstOperations) Finish(schedule.Rank)                                        {}

func (r *rank) findOpening(v *survey) opening {
	if len(r.casts) == 0 {
		return noGroups
	}
	for _, c := range r.casts {
		if !c.multicast || r.Job.Iterations > 1 {
			return handshakes
		}
	}
	var first firstOperations
	machine := progress.New(r.Job.Schedule, &first, progress.Options{})
	machine.RunAlone(r.self)
	_ = machine.Advance() // The survey has found any fault.
	switch first {
	case firstOperations{schedule.Recv: first[schedule.Recv], schedule.GroupRecv: v.inGroups}:
		return listens
	case firstOperations{schedule.GroupSend: v.operations + v.localWork}:
		return casts
	}
	return handshakes
}
