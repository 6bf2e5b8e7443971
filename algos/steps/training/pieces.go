package training

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// piece is some compute, a call, or both side by side.
type piece struct {
	kernels algos.Kernels
	call    call
}

// call is a collective in all of a stage's teams of one shape. The zero call is none.
type call struct {
	operation *algos.Operation
	cause     schedule.Cause
	size      units.Bytes
	teams
}

// teams is a shape: so many ranks, so far apart.
type teams struct{ ranks, stride int }

// callOf gives a collective over a vector of so many bytes.
func callOf(operation *algos.Operation, cause schedule.Cause, among teams, vector float64) piece {
	if among.ranks == 1 || vector == 0 {
		return piece{}
	}
	if operation != algos.Allreduce {
		vector /= float64(among.ranks)
	}
	return piece{call: call{operation, cause, wholeElements(vector), among}}
}

// Bytes that kernels move for each element, in the forward and the backward pass.
var (
	// A norm and a residual sum, for each of a token's hidden values.
	residualBytes = [2]float64{11, 22}
	// Reading a weight; and in the backward pass adding to its gradient in 32 bits.
	weightBytes = [2]float64{2, 10}
	// Writing the scores, their softmax and dropout, and reading them again.
	scoreBytes = [2]float64{13, 19}
)

// Bytes of an element of a message, of the loss for each logit, and of Adam for each weight.
const (
	valueBytes     = 2
	lossBytes      = 6
	optimizerBytes = 30
)

type direction uint8

const (
	forward direction = iota
	backward
)

// factor is how much arithmetic it has. The backward pass has two products for each forward one.
func (d direction) factor() float64 { return float64(1 + d) }

// activation is the bytes of a micro-batch between two layers.
func (l *Layout) activation() float64 { return l.tokens() * float64(l.Model.Hidden) * valueBytes }

// splitTokens is the number of ranks among which the parts outside a tensor-parallel block divide their tokens.
func (l *Layout) splitTokens() float64 {
	if *l.SequenceParallel {
		return float64(l.TP)
	}
	return 1
}

// inTensorBlock puts pieces between the calls that spread and sum their activations.
func (l *Layout) inTensorBlock(vector float64, inner ...piece) []piece {
	return slices.Concat([]piece{l.spread(vector)}, inner, []piece{l.sum(vector)})
}

func (l *Layout) spread(vector float64) piece {
	if !*l.SequenceParallel {
		return piece{}
	}
	return callOf(algos.Allgather, schedule.Tensor, teams{l.TP, 1}, vector)
}

func (l *Layout) sum(vector float64) piece {
	if !*l.SequenceParallel {
		return callOf(algos.Allreduce, schedule.Tensor, teams{l.TP, 1}, vector)
	}
	return callOf(algos.ReduceScatter, schedule.Tensor, teams{l.TP, 1}, vector)
}

// products has each of some tokens multiplied by so many weights, of those that the rank holds.
func (l *Layout) products(d direction, tokens, used, held float64) algos.Kernels {
	// A product reads its weights as it goes, which holds it up only if it has few tokens for each.
	reading := weightBytes[d] * held * l.Processor.Balance()
	k := algos.Kernels{
		Matmul: max(d.factor()*2*tokens*used, reading) / float64(l.TP),
		Memory: residualBytes[d] * l.tokens() * float64(l.Model.Hidden) / l.splitTokens(),
		Layers: d.factor() / 2,
	}
	if l.Precision == FP8 {
		k.Matmul, k.FP8 = 0, k.Matmul
	}
	return k
}

// scores is attention proper. A flash kernel computes the scores again in the backward pass.
func (l *Layout) scores(d direction) algos.Kernels {
	pairs := l.tokens() * float64(l.Sequence) / float64(l.TP)
	if l.Attention == Plain {
		return algos.Kernels{Matmul: d.factor() * 4 * pairs * float64(l.Model.Hidden), Scores: scoreBytes[d] * pairs * float64(l.Model.Heads)}
	}
	return algos.Kernels{Attention: [2]float64{1, 2.5}[d] * 2 * pairs * float64(l.Model.Hidden)}
}

// attention passes keys and values round the context-parallel ranks beside all but the last round of its scores.
// The backward pass sums their gradients too.
func (l *Layout) attention(d direction) []piece {
	m := &l.Model
	scores := l.scores(d)
	if d == backward && l.Recomputation == Selective {
		scores = scores.Plus(l.scores(forward))
	}
	keys := 2 * l.tokens() * float64(l.CP) * m.kvWidth() * valueBytes / float64(l.TP)
	rounds := []piece{callOf(algos.Allgather, schedule.Context, teams{l.CP, l.TP}, keys)}
	if d == backward {
		rounds = append(rounds, callOf(algos.ReduceScatter, schedule.Context, teams{l.CP, l.TP}, keys))
	}
	cp := float64(l.CP)
	for i := range rounds {
		rounds[i].kernels = scores.Times((cp - 1) / cp / float64(len(rounds)))
	}
	rest := l.products(d, l.tokens(), m.attentionWeights(), m.attentionWeights()).Plus(scores.Times(1 / cp))
	return l.inTensorBlock(l.activation(), append(rounds, piece{kernels: rest})...)
}

// mlp spreads the tokens evenly over the experts.
func (l *Layout) mlp(d direction) []piece {
	m := &l.Model
	copies := float64(l.Model.TopK)
	k := l.products(d, copies*l.tokens(), m.mlpWeights(), m.mlpWeights()*float64(m.Experts/l.EP))
	k.Memory += d.factor() * valueBytes * m.matrices() * copies * l.tokens() * float64(m.FFN) / float64(l.TP)
	if m.Experts > 1 { // Tokens are sorted by expert and back, which reads and writes them twice.
		k.Memory += 4 * copies * l.activation()
	}
	exchange := []piece{callOf(algos.Alltoall, schedule.Expert, teams{l.EP, l.TP}, copies*l.activation()/l.splitTokens())}
	return slices.Concat(exchange, l.inTensorBlock(copies*l.activation(), piece{kernels: k}), exchange)
}

// piecesOf lists what one micro-batch needs of a unit.
func (l *Layout) piecesOf(u unit, d direction) []piece {
	lookUp := piece{kernels: algos.Kernels{Memory: 2 * l.activation()}}
	logits := l.tokens() * float64(l.Model.Vocabulary) / float64(l.TP)
	loss := piece{kernels: algos.Kernels{Matmul: d.factor() * 2 * logits * float64(l.Model.Hidden), Memory: lossBytes * logits}}
	switch {
	case u == embedding && d == forward:
		return []piece{lookUp, l.sum(l.activation())}
	case u == embedding:
		return []piece{l.spread(l.activation()), lookUp}
	case u == output && d == forward:
		return []piece{l.spread(l.activation()), loss}
	case u == output:
		return []piece{loss, l.sum(l.activation())}
	case d == forward:
		return slices.Concat(l.attention(d), l.mlp(d))
	case l.Recomputation == Full:
		return slices.Concat(l.piecesOf(u, forward), l.mlp(d), l.attention(d))
	}
	return slices.Concat(l.mlp(d), l.attention(d))
}

// Kernels is the compute of one micro-batch, on a rank of each stage together.
func (l *Layout) Kernels() (all algos.Kernels) {
	for u, count := range [unitKinds]int{embedding: 1, layer: l.Model.Layers, output: 1} {
		for _, p := range slices.Concat(l.piecesOf(unit(u), forward), l.piecesOf(unit(u), backward)) {
			all = all.Plus(p.kernels.Times(float64(count)))
		}
	}
	return all
}

// dataCalls move some weights, or their gradients, among the ranks that hold the same.
func (l *Layout) dataCalls(operation *algos.Operation, w weights) []piece {
	bytes := l.Gradients.bytes()
	switch {
	case operation == algos.Allgather && l.Precision == FP8:
		bytes = 1
	case operation == algos.Allgather:
		bytes = valueBytes
	}
	return []piece{
		callOf(operation, schedule.Data, teams{l.dataRanks(), l.TP}, bytes*w.dense),
		callOf(operation, schedule.Data, teams{l.dataRanks() / l.EP, l.TP * l.EP}, bytes*w.expert),
	}
}

func (l *Layout) update(stage int) piece {
	return piece{kernels: algos.Kernels{Memory: optimizerBytes * l.owned(l.weightsOn(stage))}}
}
