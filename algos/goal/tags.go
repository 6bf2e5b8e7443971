package goal

import (
	"math"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A tag has 32 bits in GOAL and 31 in a schedule. Only equality matters to a run, so each wider tag
// gets a stand-in that the file does not use.
const (
	maxTag      = math.MaxUint32
	maxPlainTag = math.MaxInt32
)

// wideTags gives the tag in the file of each stand-in.
type wideTags map[schedule.Tag]int64

// tagBook follows the tags of a file that is being read. Which are free is known only at its end, so
// until then the wide ones count down from below the wildcard.
type tagBook struct {
	provisional map[int64]schedule.Tag
	wide        []int64 // in order of appearance
}

func (b *tagBook) enter(tag int64) schedule.Tag {
	if tag <= maxPlainTag {
		return schedule.Tag(tag)
	}
	if b.provisional == nil {
		b.provisional = map[int64]schedule.Tag{}
	}
	if _, known := b.provisional[tag]; !known {
		b.wide = append(b.wide, tag)
		b.provisional[tag] = schedule.AnyTag - schedule.Tag(len(b.wide))
	}
	return b.provisional[tag]
}

// settle replaces the provisional tags with the highest that are free.
func (b *tagBook) settle(programs map[schedule.Rank]program) wideTags {
	if len(b.wide) == 0 {
		return nil
	}
	taken := map[schedule.Tag]bool{}
	for _, p := range programs {
		for _, op := range p.ops {
			taken[op.Tag] = true
		}
	}
	tags := wideTags{}
	standIns := map[schedule.Tag]schedule.Tag{}
	free := schedule.Tag(maxPlainTag)
	for _, tag := range b.wide {
		for taken[free] {
			free--
		}
		taken[free] = true
		tags[free] = tag
		standIns[b.provisional[tag]] = free
	}
	for _, p := range programs {
		for i, op := range p.ops {
			if op.Tag < schedule.AnyTag {
				p.ops[i].Tag = standIns[op.Tag]
			}
		}
	}
	return tags
}

const tagPhaseName = "goal's wide tags"

// phase takes the tags to Write, which gets nothing of a file but its schedule. It has no steps, so no
// run sees it. Asked for one all the same, it gives a receive for each stand-in, whose size is the tag.
func (w wideTags) phase() schedule.Phase {
	return schedule.Rounds(tagPhaseName, 0, func(s *schedule.Step, rank schedule.Rank, _ int) {
		for standIn, tag := range w {
			s.Recv(rank, schedule.Untracked.First(units.Bytes(tag))).Tagged(standIn)
		}
	})
}

func wideTagsOf(s schedule.Schedule) wideTags {
	var step schedule.Step
	for _, phase := range s.Phases {
		if phase.Name == tagPhaseName {
			phase.Emit(&step, 0, 0)
		}
	}
	tags := wideTags{}
	for _, op := range step.Ops {
		tags[op.Tag] = int64(op.Size())
	}
	return tags
}

// inFile is a schedule's tag as GOAL has it.
func (w wideTags) inFile(tag schedule.Tag) int64 {
	if wide, standsIn := w[tag]; standsIn {
		return wide
	}
	return int64(tag)
}
