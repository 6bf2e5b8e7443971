package verbs

import (
	"cmp"
	"fmt"

	"github.com/fabricsim/fabricsim/algos/progress"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// survey is what one rank's part of a schedule needs, found by a dry run. It is a [progress.Executor].
type survey struct {
	groups  []schedule.Group
	machine *progress.Machine
	// extents holds the size of each buffer. Untracked data all lies at the start of its own.
	extents [256]units.Bytes
	// staging is the room in which to pack strided messages.
	staging units.Bytes
	// operations counts sends, receives and computations, inGroups those of them that are of groups,
	// and localWork the copies and reductions.
	operations, inGroups, localWork int
	sends                           map[int]demand // by peer
	casts                           map[castKey]units.Bytes
	err                             error
}

// demand is what one rank sends to another.
type demand struct {
	Messages int
	// Largest is the size of the largest message.
	Largest units.Bytes
}

func takeSurvey(s schedule.Schedule, self schedule.Rank) (*survey, error) {
	v := &survey{groups: s.Groups, sends: map[int]demand{}, casts: map[castKey]units.Bytes{}}
	v.machine = progress.New(s, v, progress.Options{})
	v.machine.RunAlone(self)
	err := v.machine.Advance()
	return v, cmp.Or(err, v.err)
}

// Start implements [progress.Executor].
func (v *survey) Start(_ schedule.Rank, op *schedule.Op, ticket progress.Ticket) {
	v.operations++
	v.coverData(op)
	if strided(op) {
		v.staging = min(v.staging+op.Size(), units.MaxBytes)
	}
	switch op.Kind {
	case schedule.Send:
		v.countSend(op.Peer, op.Size())
	case schedule.GroupSend, schedule.GroupRecv:
		if len(v.groups[op.Group()].Sources) > 1 && op.Size() > 0 {
			v.err = ErrInSwitchReduction
		}
		v.inGroups++
		key := castKey{op.Group(), op.Tag}
		v.casts[key] = max(v.casts[key], op.Size())
	default:
	}
	v.machine.Complete(ticket)
}

func (v *survey) countSend(to schedule.Rank, size units.Bytes) {
	soFar := v.sends[int(to)]
	v.sends[int(to)] = demand{soFar.Messages + 1, max(soFar.Largest, size)}
}

// Perform implements [progress.Executor].
func (v *survey) Perform(_ schedule.Rank, op *schedule.Op) {
	v.localWork++
	v.coverData(op)
	v.cover(op.From())
}

// Finish implements [progress.Executor].
func (v *survey) Finish(schedule.Rank) {}

func (v *survey) coverData(op *schedule.Op) {
	if !strided(op) {
		v.cover(op.Data())
		return
	}
	for piece := range op.Pieces() {
		v.cover(piece)
	}
}

func (v *survey) cover(span schedule.Span) {
	if span.Buffer == schedule.Untracked || span.Size == 0 {
		span.Offset = 0
	}
	if span.Offset < 0 || span.Offset > units.MaxBytes-span.Size {
		v.err = fmt.Errorf("the schedule uses %v, which no buffer holds", span)
		return
	}
	v.extents[span.Buffer] = max(v.extents[span.Buffer], span.End())
}

// strided reports whether an operation's data lies in several pieces.
func strided(op *schedule.Op) bool { return op.IsStrided() && op.Data().Buffer != schedule.Untracked }
