package training

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
)

// stage is the program of one stage of the pipeline, in the making. Its compute and the calls that block it make
// one chain of tasks, and its data-parallel calls another.
type stage struct {
	*generator
	*schedule.Program
	index int
	// latest and latestData are the ends of the two chains, and awaited is what else the next of the first comes after.
	latest, latestData schedule.TaskID
	awaited            []schedule.TaskID
	pass               int32
	units              [unitKinds][2][]*schedule.Work
	// These are for FSDP: the ends of the last two units, and gradients that have yet to be queued.
	ends    [2]schedule.TaskID
	current place
	unsent  weights
}

// place is a unit within a chunk.
type place struct{ chunk, unit int }

var directionNames = [2]string{"forward", "backward"}

// programOf has the stage take turns at one forward and one backward pass, once it has warmed up.
func (g *generator) programOf(index int) *schedule.Program {
	const none = schedule.NoTask
	s := &stage{generator: g, Program: new(schedule.Program), index: index, latest: none, latestData: none, ends: [2]schedule.TaskID{none, none}, current: place{-1, -1}}
	passes := g.MicroBatches * g.VirtualStages
	ahead := g.warmUp(index)
	for k := range passes + ahead {
		if k < passes {
			s.addPass(forward, k)
		}
		if k >= ahead {
			s.addPass(backward, k-ahead)
		}
	}
	s.sendGradients()
	s.awaited = append(s.awaited, s.latestData)
	s.pass = s.passOf(forward, g.MicroBatches, 0)
	s.chain(g.worksOf(index, "optimizer", g.update(index)))
	s.closeStep()
	return s.Program
}

// closeStep passes word back along the pipeline that all is done. It stands for the sum of the gradients'
// norm, which keeps one step from overlapping with the next.
func (s *stage) closeStep() {
	const tag = 2
	word := func(id schedule.CallID, peer int) *schedule.Work {
		return &schedule.Work{Name: "end of step", Cause: schedule.Pipelining, Call: id, Peer: int32(peer), Tag: tag}
	}
	if s.index+1 < s.PP {
		s.chain([]*schedule.Work{word(s.receive, s.index+1)})
	}
	if s.index > 0 {
		s.chain([]*schedule.Work{word(s.send, s.index-1)})
	}
}

// turn gives the micro-batch and the chunk of the k-th pass one way. Interleaved, as many micro-batches as
// there are stages go through each chunk in turn.
func (s *stage) turn(d direction, k int) (microBatch, chunk int) {
	if s.VirtualStages == 1 {
		return k, s.index
	}
	own := k / s.PP % s.VirtualStages
	if d == backward {
		own = s.VirtualStages - 1 - own
	}
	return k/s.chunks()*s.PP + k%s.PP, own*s.PP + s.index
}

func (s *stage) passOf(d direction, microBatch, chunk int) int32 {
	return int32(2*(microBatch*s.chunks()+chunk)) + int32(d)
}

func (s *stage) addPass(d direction, k int) {
	microBatch, chunk := s.turn(d, k)
	s.pass = s.passOf(d, microBatch, chunk)
	from, to := chunk-1, chunk+1
	if d == backward {
		from, to = to, from
	}
	if from >= 0 && from < s.chunks() {
		s.latest = s.Add(s.transfer(s.receive, d, from), s.passOf(d, microBatch, from), s.latest)
	}
	units := s.unitsOf(chunk)
	switch {
	case s.regathers():
		s.addShardedUnits(d, chunk, units)
	case d == forward:
		s.addForward(units, microBatch == 0 && s.Sharding != Replicated)
	default:
		s.addBackward(units, microBatch == s.MicroBatches-1)
	}
	if to >= 0 && to < s.chunks() {
		s.Add(s.transfer(s.send, d, to), s.pass, s.latest)
	}
}

func (s *stage) transfer(id schedule.CallID, d direction, peerChunk int) *schedule.Work {
	name := directionNames[d] + " receive"
	if id == s.send {
		name = directionNames[d] + " send"
	}
	return &schedule.Work{
		Name: name, Cause: schedule.Pipelining, Call: id,
		Peer: int32(peerChunk % s.PP), Tag: schedule.Tag(d), Size: wholeElements(s.activation() / s.splitTokens()),
	}
}

// chain has the works follow each other.
func (s *stage) chain(works []*schedule.Work) {
	for _, work := range works {
		s.latest = s.Add(work, s.pass, append(s.awaited, s.latest)...)
		s.awaited = s.awaited[:0]
	}
}

func (s *stage) addUnit(u unit, d direction) {
	if s.units[u][d] == nil {
		s.units[u][d] = s.worksOf(s.index, directionNames[d], s.piecesOf(u, d)...)
	}
	s.chain(s.units[u][d])
}

// queue adds data-parallel calls that can start after a task.
func (s *stage) queue(name string, operation *algos.Operation, w weights, after schedule.TaskID) {
	for _, work := range s.worksOf(s.index, name, s.dataCalls(operation, w)...) {
		s.latestData = s.Add(work, s.pass, s.latestData, after)
	}
}

// gather has the next compute wait for some weights.
func (s *stage) gather(w weights, after schedule.TaskID) {
	s.queue("weights", algos.Allgather, w, after)
	s.awaited = append(s.awaited, s.latestData)
}

// bucket is consecutive units whose weights and gradients move together.
type bucket struct {
	units []unit
	weights
}

// bucketsOf gives each as many layers as hold Megatron-LM's least number of weights. The tables have their own.
func (s *stage) bucketsOf(units []unit) (buckets []bucket) {
	const least, leastForEachRank = 40e6, 1e6
	full := max(least, leastForEachRank*float64(s.dataRanks()))
	for i, u := range units {
		if last := len(buckets) - 1; i == 0 || u != units[i-1] || buckets[last].dense+buckets[last].expert >= full {
			buckets = append(buckets, bucket{})
		}
		b := &buckets[len(buckets)-1]
		b.units = append(b.units, u)
		b.weights = b.plus(s.weightsOf(u))
	}
	return buckets
}

// addForward may gather the weights that the last step updated, ahead of their use.
func (s *stage) addForward(units []unit, gathers bool) {
	for _, b := range s.bucketsOf(units) {
		if gathers {
			s.gather(b.weights, schedule.NoTask)
		}
		for _, u := range b.units {
			s.addUnit(u, forward)
		}
	}
}

// addBackward may sum each bucket's gradients as soon as they are whole.
func (s *stage) addBackward(units []unit, isLast bool) {
	sum := algos.ReduceScatter
	if s.Sharding == Replicated {
		sum = algos.Allreduce
	}
	for _, b := range slices.Backward(s.bucketsOf(units)) {
		for _, u := range b.units {
			s.addUnit(u, backward)
		}
		if isLast {
			s.queue("gradients", sum, b.weights, s.latest)
		}
	}
}

// addShardedUnits gathers each unit while the one before it computes, and sums its gradients while the next does.
func (s *stage) addShardedUnits(d direction, chunk int, units []unit) {
	for i := range units {
		if d == backward {
			i = len(units) - 1 - i
		}
		if here := (place{chunk, i}); here != s.current {
			s.gather(s.weightsOf(units[i]), s.ends[1])
			s.current = here
		}
		s.sendGradients()
		s.addUnit(units[i], d)
		s.ends = [2]schedule.TaskID{s.latest, s.ends[0]}
		if d == backward {
			s.unsent = s.weightsOf(units[i])
		}
	}
}

func (s *stage) sendGradients() {
	s.queue("gradients", algos.ReduceScatter, s.unsent, s.latest)
	s.unsent = weights{}
}
