package progress

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// Place is where a rank stands in its schedule.
type Place struct {
	Step      int32
	stage     stageID
	iteration int32
	resume    int32
	state     state
}

// PlaceOf gives a rank's place.
func (m *Machine) PlaceOf(rank schedule.Rank) Place {
	s := &m.strands[rank]
	return Place{Step: s.step, stage: s.stage, iteration: s.iteration, resume: s.resume, state: s.state}
}

// StepsLeft counts those of a rank's present phase that it has not ended.
func (m *Machine) StepsLeft(rank schedule.Rank) int32 {
	s := &m.strands[rank]
	return s.steps - s.step
}

// InPhaseOf reports whether two places lie in one phase of one iteration.
func (p Place) InPhaseOf(other Place) bool {
	return p.stage == other.stage && p.iteration == other.iteration
}

// Follows reports whether p is the same wait as an earlier place, in a later step of its phase.
func (p Place) Follows(earlier Place) bool {
	isSameWait := p.state == waiting && earlier.state == waiting && p.resume == earlier.resume
	return isSameWait && p.InPhaseOf(earlier) && p.Step > earlier.Step
}

// Repeats counts how often a rank will take the steps since an earlier place again, up to a most.
// Alike says whether two operations count as the same.
func (m *Machine) Repeats(rank schedule.Rank, since Place, most int, alike func(a, b *schedule.Op) bool) int {
	s := &m.strands[rank]
	emit := m.program.stages[s.stage].Emit
	present, stride := int(s.step), int(s.step-since.Step)
	end := min(int(s.steps), present+most*stride+1)
	model, again := &m.model, &m.step
	model.WithoutLocalWork = again.WithoutLocalWork
	for first := int(since.Step); first < present; first++ {
		model.Reset()
		emit(model, rank, first)
		for step := first + stride; step < end; step += stride {
			again.Reset()
			emit(again, rank, step)
			if !areAlike(model, again, alike) {
				end = step
			}
		}
	}
	return max(0, end-1-present) / stride
}

func areAlike(a, b *schedule.Step, alike func(a, b *schedule.Op) bool) bool {
	if len(a.Ops) != len(b.Ops) || !slices.Equal(a.Needs, b.Needs) {
		return false
	}
	for i := range a.Ops {
		if !alike(&a.Ops[i], &b.Ops[i]) {
			return false
		}
	}
	return true
}

// Skip moves a rank on, as if it had taken the steps since an earlier place so many times more.
func (m *Machine) Skip(rank schedule.Rank, since Place, times int) {
	s := &m.strands[rank]
	s.step += int32(times) * (s.step - since.Step)
}
