package nccl

import (
	"iter"
	"sync"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// groupWindow is the number of slices under way on a group. Its sinks post for all but one of them ahead.
const groupWindow = 4

// role is what a stage does beyond summing what it receives, and sending that on.
type role struct {
	// adds is set if it adds the rank's own input, and keeps if its sum is the rank's output.
	adds, keeps bool
}

// flow pipes a span through hops that form no loop. Each stage of a rank is a lane, which takes a slice from
// all hops that lead to it, and gives it to all that leave it.
type flow struct {
	*builder
	part   span
	count  int
	roles  func(r rank, stage uint8) role
	tag    schedule.Tag
	stages func() []stage // by rank, then stage
}

type stage struct{ inputs, outputs []schedule.Hop }

func (b *builder) flow(part span, chunk units.Bytes, roles func(rank, uint8) role, hops iter.Seq[schedule.Hop]) {
	f := &flow{builder: b, part: part, count: int(part.Size.DivideUp(chunk)), roles: roles, tag: schedule.Tag(len(b.lanes))}
	f.stages = sync.OnceValue(func() []stage { return b.connect(hops) })
	for own := range uint8(schedule.Stages) {
		b.lanes = append(b.lanes, []schedule.Phase{{
			Name:  "pipeline",
			Steps: func(r rank) int { return f.steps(r, own) },
			Emit:  func(s *step, r rank, k int) { f.emit(s, r, own, k) },
		}})
	}
	b.addPipeline(hops, f.count, part.Size, 0)
}

func (b *builder) connect(hops iter.Seq[schedule.Hop]) []stage {
	stages := make([]stage, b.Ranks*schedule.Stages)
	for h := range hops {
		sources, sinks := []rank{h.From}, []rank{h.To}
		if h.IsGroup {
			sources, sinks = b.groups[h.Group].Sources, b.groups[h.Group].Sinks
		}
		for _, r := range sources {
			own := &stages[int(r)*schedule.Stages+int(h.FromStage)]
			own.outputs = append(own.outputs, h)
		}
		for _, r := range sinks {
			own := &stages[int(r)*schedule.Stages+int(h.ToStage)]
			own.inputs = append(own.inputs, h)
		}
	}
	return stages
}

func (f *flow) stageOf(r rank, own uint8) *stage { return &f.stages()[int(r)*schedule.Stages+int(own)] }

func (f *flow) steps(r rank, own uint8) int {
	if st := f.stageOf(r, own); st.inputs == nil && st.outputs == nil {
		return 0
	}
	return f.count + 1
}

// sumOf is where a stage holds a slice.
func (f *flow) sumOf(st *stage, does role, k int) span {
	slice := f.part.Part(k, f.count, f.Element)
	switch {
	case does.keeps:
		return slice
	case st.inputs == nil:
		return slice.In(input)
	}
	return slice.In(scratch)
}

// inbox is where a slice arrives over one of a stage's inputs. The first's starts the sum.
func (f *flow) inbox(st *stage, does role, i, k int) span {
	sum := f.sumOf(st, does, k)
	if i == 0 {
		return sum
	}
	return sum.In(scratch + schedule.Buffer(i))
}

// emit passes on the slice before, and waits for the next.
func (f *flow) emit(s *step, r rank, own uint8, k int) {
	st := f.stageOf(r, own)
	does := f.roles(r, own)
	if k > 0 {
		f.pass(s, st, does, k-1)
	}
	if k == f.count {
		return
	}
	for i, h := range st.inputs {
		if !h.IsGroup {
			s.Recv(h.From, f.inbox(st, does, i, k)).Tagged(f.tag + schedule.Tag(h.ToStage))
			continue
		}
		// The first step posts a whole window, and each later one the next slice beyond it.
		for ahead := min(k, 1) * (groupWindow - 1); ahead < groupWindow && k+ahead < f.count; ahead++ {
			s.GroupRecv(h.Group, f.inbox(st, does, i, k+ahead)).Tagged(schedule.Tag(k + ahead)).Later(schedule.Patience(ahead))
		}
	}
	s.WaitUntil(len(st.outputs) * (slots - 1))
}

func (f *flow) pass(s *step, st *stage, does role, k int) {
	sum := f.sumOf(st, does, k)
	for i := 1; i < len(st.inputs); i++ {
		s.Reduce(sum, f.inbox(st, does, i, k))
	}
	if does.adds && st.inputs != nil {
		s.Reduce(sum, sum.In(input))
	}
	for _, h := range st.outputs {
		if h.IsGroup {
			s.GroupSend(h.Group, sum).Tagged(schedule.Tag(k)).Pool()
		} else {
			send(s, h, f.tag+schedule.Tag(h.ToStage), sum, k, f.count)
		}
	}
}

// addGroup gives the hop over a new group.
func (b *builder) addGroup(group schedule.Group, fromStage, toStage uint8) schedule.Hop {
	b.groups = append(b.groups, group)
	id := schedule.GroupID(len(b.groups) - 1)
	return schedule.Hop{Group: id, IsGroup: true, FromStage: fromStage, ToStage: toStage, Window: groupWindow, Pace: group.Pace}
}
