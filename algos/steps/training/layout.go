package training

import (
	"errors"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/algos/steps"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MaxLayerPasses is the limit on a replica's micro-batches times the model's layers.
const MaxLayerPasses = 1 << 19

// Layout is complete settings on so many ranks. It is an [algos.Workload].
type Layout struct {
	Settings
	Processor algos.Processor
	Library   steps.Library
	// MicroBatches is the number that each replica works through.
	MicroBatches int
}

// Operations lists those that a layout may call.
func (s *Settings) Operations() []*algos.Operation {
	operations := []*algos.Operation{algos.Allgather, algos.ReduceScatter}
	if s.Sharding == Replicated || !*s.SequenceParallel {
		operations = append(operations, algos.Allreduce)
	}
	if s.EP > 1 {
		operations = append(operations, algos.Alltoall)
	}
	return operations
}

// LayOut divides the batch among ranks. An error is a [*Refusal].
func (s Settings) LayOut(ranks int, processor algos.Processor) (*Layout, error) {
	given := s.DP
	s.DP = ranks / s.Replica()
	l := &Layout{Settings: s, Processor: processor, MicroBatches: s.GlobalBatch / max(s.DP*s.MicroBatch, 1)}
	switch {
	case ranks%s.Replica() != 0:
		return nil, refuse("tp", "%d ranks are not a multiple of tp times cp times pp, which is %d x %d x %d = %d; see job.ranks", ranks, s.TP, s.CP, s.PP, s.Replica())
	case given != 0 && given != s.DP:
		return nil, refuse("dp", "%d ranks leave %d, and not %d", ranks, s.DP, given)
	case l.dataRanks()%s.EP != 0:
		return nil, refuse("ep", "%d does not divide dp times cp, which is %d", s.EP, l.dataRanks())
	case s.GlobalBatch%(s.DP*s.MicroBatch) != 0:
		return nil, refuse("global_batch", "%d is not a multiple of dp times micro_batch, which is %d x %d", s.GlobalBatch, s.DP, s.MicroBatch)
	case s.VirtualStages > 1 && l.MicroBatches%s.PP != 0:
		return nil, refuse("virtual_stages", "interleaving needs a multiple of pp micro-batches in each replica, and global_batch gives %d", l.MicroBatches)
	case l.MicroBatches*s.Model.Layers > MaxLayerPasses:
		return nil, refuse("global_batch", "%d micro-batches in each replica, times %d layers, are over the limit of %d", l.MicroBatches, s.Model.Layers, MaxLayerPasses)
	}
	return l, l.checkMemory()
}

// Among implements [algos.Workload]. The survivors make as many whole replicas as they can, and share the batch among those.
func (l *Layout) Among(survivors []schedule.Rank, _ []topology.HostID) (algos.Workload, error) {
	left := *l
	left.DP = min(l.DP, len(survivors)/l.Replica())
	for left.dataRanks()%l.EP != 0 {
		left.DP--
	}
	if left.DP == 0 {
		return nil, errors.New("too few ranks are left for one replica of the model")
	}
	left.MicroBatches = (l.GlobalBatch/l.MicroBatch + left.DP - 1) / left.DP
	if l.VirtualStages > 1 {
		left.MicroBatches += (l.PP - left.MicroBatches%l.PP) % l.PP
	}
	return &left, left.checkMemory()
}

// dataRanks is the number that hold the same dense weights.
func (l *Layout) dataRanks() int { return l.DP * l.CP }

// block is the number of ranks in a stage.
func (l *Layout) block() int { return l.TP * l.dataRanks() }

// unit is a part of the model with weights of its own.
type unit uint8

const (
	embedding unit = iota
	layer
	output
	unitKinds
)

// unitsOf lists those of a chunk, counting chunks along the model.
func (l *Layout) unitsOf(chunk int) (list []unit) {
	count := l.Model.Layers / l.chunks()
	if l.endsAreLayers() {
		count = (l.Model.Layers + 2) / l.chunks()
	}
	isFirst, isLast := chunk == 0, chunk == l.chunks()-1
	if l.endsAreLayers() && (isFirst || isLast) {
		count--
	}
	if isFirst {
		list = append(list, embedding)
	}
	for range count {
		list = append(list, layer)
	}
	if isLast {
		list = append(list, output)
	}
	return list
}

// weights counts those on one rank, before any sharding.
type weights struct{ dense, expert float64 }

func (w weights) plus(other weights) weights {
	return weights{w.dense + other.dense, w.expert + other.expert}
}

func (l *Layout) weightsOf(u unit) weights {
	m := &l.Model
	tp := float64(l.TP)
	mlps := m.mlpWeights() * float64(m.Experts/l.EP) / tp
	switch {
	case u != layer:
		return weights{dense: m.tableWeights() / tp}
	case l.EP == 1:
		return weights{dense: m.attentionWeights()/tp + mlps}
	}
	return weights{m.attentionWeights() / tp, mlps}
}

// weightsOn sums those of a stage.
func (l *Layout) weightsOn(stage int) (sum weights) {
	for chunk := stage; chunk < l.chunks(); chunk += l.PP {
		for _, u := range l.unitsOf(chunk) {
			sum = sum.plus(l.weightsOf(u))
		}
	}
	return sum
}

// owned counts those of some weights that a rank updates.
func (l *Layout) owned(w weights) float64 {
	if l.Sharding == Replicated {
		return w.dense + w.expert
	}
	return (w.dense + w.expert*float64(l.EP)) / float64(l.dataRanks())
}

// regathers reports whether a rank drops a unit's weights after each use. In a pipeline that would cost too much.
func (l *Layout) regathers() bool { return l.Sharding == FSDP && l.PP == 1 }

// warmUp is the number of forward passes that a stage makes before it takes turns with backward ones.
func (l *Layout) warmUp(stage int) int {
	ahead := l.PP - 1 - stage
	if l.VirtualStages > 1 {
		ahead = 2*ahead + (l.VirtualStages-1)*l.PP
	}
	return min(ahead, l.MicroBatches*l.VirtualStages)
}

// checkMemory refuses only what cannot fit even with frugal software: 4 bytes for a weight and its gradient, 8 for its
// optimizer's state, and half of the usual activations.
func (l *Layout) checkMemory() error {
	const held, state = 4, 8
	m := &l.Model
	kept := l.tokens() * float64(8*m.Hidden+2*m.TopK*m.FFN) / float64(l.TP)
	if l.Recomputation == Full {
		kept = l.tokens() * float64(2*m.Hidden) / float64(l.TP)
	}
	for stage := range l.PP {
		w := l.weightsOn(stage)
		model := held*(w.dense+w.expert) + state*l.owned(w)
		if l.regathers() {
			model = (held + state) * l.owned(w)
		}
		inFlight := min(l.warmUp(stage)+1, l.MicroBatches*l.VirtualStages)
		activations := kept * float64(inFlight*m.Layers) / float64(l.chunks())
		if room := l.Processor.Memory; room > 0 && model+activations > float64(room) {
			return refuse("model", "it does not fit in memory: a GPU needs at least %.0f GB for weights, gradients and optimizer, and %.0f GB for activations, "+
				"but fabric.gpu.compute.memory is %.0f GB; raise tp, pp or cp, or see sharding, recomputation and micro_batch", model/1e9, activations/1e9, float64(room)/1e9)
		}
	}
	return nil
}

// tokens is the number of a micro-batch that a rank sees.
func (l *Layout) tokens() float64 { return float64(l.MicroBatch) * float64(l.Sequence/l.CP) }

// wholeElements rounds bytes up to a whole number of them.
func wholeElements(bytes float64) units.Bytes {
	const element = 2
	return max(units.Bytes(bytes), 1).DivideUp(element) * element
}
