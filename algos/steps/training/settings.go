// Package training generates one step of training a transformer, laid out as Megatron-LM does it. Ranks
// count through tensor parallelism first, then context, expert, data and pipeline parallelism.
package training

import (
	"cmp"
	"fmt"
)

// Settings is a model, its batch and its layout.
type Settings struct {
	Model Model `key:"model"`
	// The batches count sequences, and Sequence tokens.
	Sequence    int `key:"sequence" range:"1..100000000"`
	GlobalBatch int `key:"global_batch" range:"1..100000000"`
	MicroBatch  int `key:"micro_batch" range:"1..100000"`
	TP          int `key:"tp" range:"1..ranks"`
	PP          int `key:"pp" range:"1..10000"`
	// VirtualStages is the number of the model's chunks on each rank of the pipeline.
	VirtualStages int `key:"virtual_stages" range:"1..10000"`
	CP            int `key:"cp" range:"1..ranks"`
	EP            int `key:"ep" range:"1..ranks"`
	// DP is what the ranks leave, by default. It includes EP.
	DP               int           `key:"dp" range:"1..ranks"`
	SequenceParallel *bool         `key:"sequence_parallel"`
	Sharding         Sharding      `key:"sharding"`
	Recomputation    Recomputation `key:"recomputation"`
	Precision        Precision     `key:"precision"`
	Attention        Attention     `key:"attention"`
	// Gradients is the precision in which they are summed across ranks.
	Gradients Gradients `key:"gradients"`
}

// Sharding says what the data-parallel ranks divide among themselves.
type Sharding string

// The kinds of sharding. Optimizer is the default.
const (
	Replicated Sharding = "none"
	Optimizer  Sharding = "optimizer"
	FSDP       Sharding = "fsdp"
)

// Choices lists the kinds of sharding.
func (Sharding) Choices() []Sharding { return []Sharding{Replicated, Optimizer, FSDP} }

// Recomputation says what the backward pass computes again.
type Recomputation string

// The kinds of recomputation. Selective is of attention alone.
const (
	KeepAll   Recomputation = "none"
	Selective Recomputation = "selective"
	Full      Recomputation = "full"
)

// Choices lists the kinds of recomputation.
func (Recomputation) Choices() []Recomputation { return []Recomputation{KeepAll, Selective, Full} }

// Precision is that of a layer's matrix products. Weights are gathered in it, and activations sent in 16 bits.
type Precision string

// The precisions. BF16 is the default.
const (
	BF16 Precision = "bf16"
	FP16 Precision = "fp16"
	FP8  Precision = "fp8"
)

// Choices lists the precisions.
func (Precision) Choices() []Precision { return []Precision{BF16, FP16, FP8} }

// Attention is a kind of kernel.
type Attention string

// Flash never writes its scores to memory, and skips those that the mask hides. Plain does neither.
const (
	Flash Attention = "flash"
	Plain Attention = "plain"
)

// Choices lists the kinds of attention.
func (Attention) Choices() []Attention { return []Attention{Flash, Plain} }

// Gradients is a precision for them.
type Gradients string

// Choices lists the precisions of gradients.
func (Gradients) Choices() []Gradients { return []Gradients{"bf16", "fp32"} }

func (g Gradients) bytes() float64 {
	if g == "fp32" {
		return 4
	}
	return 2
}

// Refusal is an error in one of the settings.
type Refusal struct {
	Key string
	Err error
}

func (r *Refusal) Error() string { return r.Key + ": " + r.Err.Error() }

func refuse(key, format string, details ...any) error {
	return &Refusal{key, fmt.Errorf(format, details...)}
}

// Complete fills in the defaults, and checks all that does not depend on the number of ranks. An error is a [*Refusal].
func (s Settings) Complete() (_ Settings, err error) {
	if s.Model, err = s.Model.complete(); err != nil {
		return s, err
	}
	for _, count := range []*int{&s.MicroBatch, &s.TP, &s.PP, &s.VirtualStages, &s.CP, &s.EP} {
		*count = max(*count, 1)
	}
	s.Sequence = cmp.Or(s.Sequence, s.Model.sequence)
	s.SequenceParallel = cmp.Or(s.SequenceParallel, new(true))
	s.Sharding = cmp.Or(s.Sharding, Optimizer)
	s.Recomputation = cmp.Or(s.Recomputation, KeepAll)
	s.Precision = cmp.Or(s.Precision, BF16)
	if s.Precision == FP16 { // Models that were trained in it mostly came before flash attention.
		s.Attention = cmp.Or(s.Attention, Plain)
	}
	s.Attention = cmp.Or(s.Attention, Flash)
	if s.Sharding == FSDP { // So it is in Llama 3's training, and by default in torchtitan and Megatron-LM.
		s.Gradients = cmp.Or(s.Gradients, "fp32")
	}
	return s, s.check()
}

func (s *Settings) check() error {
	switch m := &s.Model; {
	case s.Sequence == 0:
		return refuse("sequence", "give the number of tokens in a sequence, such as 8192")
	case s.GlobalBatch == 0:
		return refuse("global_batch", "give the number of sequences in a step, such as 2048")
	case m.Heads%s.TP != 0:
		return refuse("tp", "%d does not divide the model's %d heads", s.TP, m.Heads)
	case m.KVHeads%s.TP != 0:
		return refuse("tp", "%d does not divide the model's %d kv_heads", s.TP, m.KVHeads)
	case m.FFN%s.TP != 0:
		return refuse("tp", "%d does not divide the model's ffn of %d", s.TP, m.FFN)
	case s.Sequence%s.CP != 0:
		return refuse("cp", "%d does not divide a sequence of %d", s.CP, s.Sequence)
	case m.Experts%s.EP != 0:
		return refuse("ep", "%d does not divide the model's %d experts", s.EP, m.Experts)
	case s.VirtualStages > 1 && s.PP == 1:
		return refuse("virtual_stages", "it interleaves the stages of a pipeline, so pp must be over 1")
	case m.Layers%s.chunks() == 0 || s.endsAreLayers():
		return nil
	case m.Layers%s.PP != 0:
		return refuse("pp", "%d does not divide the model's %d layers", s.PP, m.Layers)
	default:
		return refuse("virtual_stages", "%d does not divide the %d layers of a stage", s.VirtualStages, m.Layers/s.PP)
	}
}

// chunks is the number of parts that the layers are cut into.
func (s *Settings) chunks() int { return s.PP * s.VirtualStages }

// endsAreLayers reports whether the embedding and the output each take the place of a layer, as in Llama 3's long pipeline.
func (s *Settings) endsAreLayers() bool {
	const fewestChunks = 8
	return s.chunks() >= fewestChunks && s.Model.Layers%s.chunks() != 0 && (s.Model.Layers+2)%s.chunks() == 0
}

// Replica is the number of ranks that hold one copy of the model and see whole sequences.
func (s *Settings) Replica() int { return s.TP * s.CP * s.PP }

// Tokens is the number in a step.
func (s *Settings) Tokens() float64 { return float64(s.GlobalBatch) * float64(s.Sequence) }
