package collective

import (
	"math/bits"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// hanPipeline passes the segments of a vector through stages, each a call. In a round, every stage works on
// the segment that the one before it had in the last. The calls between hosts do not block, and so
// run beside those inside.
type hanPipeline struct {
	*levels
	segments
	// built holds the phases of each call for each size of segment.
	built map[stageSize][]schedule.Phase
}

type stage uint8

const (
	reduceInside stage = iota
	reduceBetween
	// firstBcastBetween blocks. It has the first segment of a bcast.
	firstBcastBetween
	bcastBetween
	bcastInside
)

type stageSize struct {
	stage
	size units.Bytes
}

func (l *levels) newPipeline() *hanPipeline {
	cut := *l.job
	cut.Segment = max(hanSegment, l.Size.DivideUp(maxHanSegments))
	return &hanPipeline{l, cut.segmented(output), map[stageSize][]schedule.Phase{}}
}

func (p *hanPipeline) phases() (phases []schedule.Phase) {
	stages := []stage{reduceInside, reduceBetween, bcastBetween, bcastInside}
	switch p.Operation {
	case algos.Reduce:
		stages = stages[:2]
	case algos.Bcast:
		stages = stages[2:]
	}
	for round := range p.count() + len(stages) - 1 {
		var lanes [][]schedule.Phase
		var inside []schedule.Phase
		for delay, s := range stages {
			switch k := round - delay; {
			case k < 0 || k >= p.count():
			case s == reduceInside || s == bcastInside:
				inside = append(inside, p.call(s, k)...)
			case round == 0:
				lanes = append(lanes, p.call(firstBcastBetween, k))
			default:
				lanes = append(lanes, p.call(s, k))
			}
		}
		if inside != nil {
			lanes = append(lanes, inside)
		}
		if len(lanes) == 1 {
			phases = append(phases, lanes[0]...)
		} else {
			phases = append(phases, schedule.Together("overlap", lanes...))
		}
	}
	return phases
}

// call is a stage's work on segment k. A host's sums of two segments take turns in one buffer.
func (p *hanPipeline) call(s stage, k int) []schedule.Phase {
	segment := p.at(k)
	key := stageSize{s, segment.Size}
	if p.built[key] == nil {
		p.built[key] = p.build(key)
	}
	sum := hostData.Block(rank(k&1), p.size)
	where := places{output: segment, scratch: scratch, tag: schedule.Tag(s)}
	switch s {
	case reduceInside:
		where.input = segment.In(input)
		where.output = sum
	case reduceBetween:
		where.input = sum
		where.scratch = scratchBetween
	default:
	}
	return where.apply(p.built[key]...)
}

func (p *hanPipeline) build(call stageSize) []schedule.Phase {
	switch call.stage {
	case reduceInside:
		return p.inside(algos.Reduce, call.size)
	case reduceBetween:
		return p.between(algos.Reduce, call.size, nonblockingReduce)
	case firstBcastBetween:
		return p.between(algos.Bcast, call.size, ompiChoice)
	case bcastBetween:
		return p.between(algos.Bcast, call.size, nonblockingBcast)
	default:
		return p.inside(algos.Bcast, call.size)
	}
}

// nonblockingBcast is the choice of the component libnbc.
func nonblockingBcast(j *job) schedule.Schedule {
	const mostLinear = 4
	if j.Ranks <= mostLinear {
		return bcastLinear(j)
	}
	return j.schedule(j.swappedTree(highBitBinomial).broadcast(j.segmented(output)))
}

// nonblockingReduce is the choice of the component libnbc.
func nonblockingReduce(j *job) schedule.Schedule {
	const mostChained, leastChained, fragment = 4, 64 * kib, 8 * kib
	switch {
	case j.Ranks > 2 && j.Count() >= 1<<(bits.Len(uint(j.Ranks))-1):
		return reduceRabenseifner(j)
	case j.Ranks > mostChained || j.Size < leastChained:
		return j.schedule(j.swappedTree(lowBitBinomial).reduce(j.segmented(j.own), j.sumIn))
	}
	j.Segment = fragment
	return j.schedule(j.swappedTree(pipeline).reduce(j.segmented(j.own), j.sumIn))
}

// swappedTree lays a shape over the ranks in their order, but with the root and rank 0 in each other's places.
func (j *job) swappedTree(children shape) *tree {
	swapped := []rank{0, j.Root}
	t := newTree(j.Ranks)
	t.lay(children, j.Ranks, func(v rank) rank {
		if i := slices.Index(swapped, v); i >= 0 {
			return swapped[1-i]
		}
		return v
	})
	return t
}
