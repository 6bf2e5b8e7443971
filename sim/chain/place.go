package chain

import (
	"iter"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// place is where a rank stands in a schedule.
type place struct {
	rank            schedule.Rank
	phase, step, op int
}

func (p *place) stepsDone(s *schedule.Schedule) (done, all int) {
	for i, phase := range s.Phases {
		if i == p.phase {
			done = all + p.step
		}
		if phase.Steps != nil {
			all += phase.Steps(p.rank)
		}
	}
	return done, all
}

// operations yields those from the place on, and moves it along. It spells out the waits that end steps and phases.
// It ends for good at anything that has no one order, such as lanes, or that is not valid.
func (p *place) operations(s *schedule.Schedule, step *schedule.Step) iter.Seq[*schedule.Op] {
	return func(yield func(*schedule.Op) bool) {
		for ; p.phase < len(s.Phases); p.phase++ {
			phase := &s.Phases[p.phase]
			if phase.Steps == nil {
				return
			}
			for steps := max(phase.Steps(p.rank), 0); p.step <= steps; p.step++ {
				step.Reset()
				if p.step == steps {
					waitForAll(step)
				} else {
					phase.Emit(step, p.rank, p.step)
					if !closeStep(step, s.Ranks) {
						return
					}
				}
				for p.op < len(step.Ops) {
					p.op++
					if !yield(&step.Ops[p.op-1]) {
						return
					}
				}
				p.op = 0
			}
			p.step = 0
		}
	}
}

// waitForAll gives every slot its turn.
func waitForAll(step *schedule.Step) {
	for range schedule.MaxPatience + 1 {
		step.WaitUntil(0)
	}
}

// closeStep adds the wait that ends a step, and reports whether the step is a plain sequence for one processor.
func closeStep(step *schedule.Step, ranks int) bool {
	isOpen := false
	for i := range step.Ops {
		op := &step.Ops[i]
		if op.CPU != 0 || uint(op.Peer) >= uint(ranks) || op.Size() < 0 {
			return false
		}
		isOpen = op.Kind <= schedule.Compute || isOpen && op.Kind != schedule.Wait
	}
	if isOpen {
		step.Wait()
	}
	return len(step.Needs) == 0
}
