package progress

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

type stageID int32

const noStage stageID = -1

// stage is a phase linked to the one after it. Each sequence starts with an empty stage, in which
// its strands are born.
type stage struct {
	schedule.Phase
	next  stageID
	lanes []stageID
}

// program is a schedule's nested phases laid flat, so that a strand's place is one number.
type program struct {
	stages []stage
	// start begins the first iteration, and again each later one.
	start, again stageID
}

func compile(phases, between []schedule.Phase) program {
	var p program
	p.start = p.link(phases, noStage)
	p.again = p.link(between, p.start)
	return p
}

func (p *program) link(phases []schedule.Phase, next stageID) stageID {
	for _, phase := range slices.Backward(phases) {
		s := stage{Phase: phase, next: next}
		for _, lane := range phase.Lanes {
			s.lanes = append(s.lanes, p.link(lane, noStage))
		}
		next = p.add(s)
	}
	return p.add(stage{next: next})
}

func (p *program) add(s stage) stageID {
	p.stages = append(p.stages, s)
	return stageID(len(p.stages) - 1)
}
