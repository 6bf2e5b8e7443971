package training

import (
	"cmp"
	"maps"
	"slices"
	"strings"
)

// Model is the shape of a transformer. What it leaves out, it takes from the one that it names.
type Model struct {
	Name   string `key:"name" stands:"alone"`
	Layers int    `key:"layers" range:"1..10000"`
	Hidden int    `key:"hidden" range:"1..1000000"`
	Heads  int    `key:"heads" range:"1..100000"`
	// KVHeads is as many as Heads by default, and FFN four times Hidden.
	KVHeads int `key:"kv_heads" range:"1..100000"`
	FFN     int `key:"ffn" range:"1..10000000"`
	// Gated gives the MLP three matrices.
	Gated      *bool `key:"gated"`
	Vocabulary int   `key:"vocabulary" range:"1..10000000"`
	// Experts is the number of MLPs in a layer, of which each token goes through TopK.
	Experts int `key:"experts" range:"1..100000"`
	TopK    int `key:"top_k" range:"1..100000"`

	// sequence is the length that a named model was trained on.
	sequence int
}

// models has the shapes that their makers published. GPT-3's vocabulary is padded as Megatron-LM pads it.
var models = map[string]Model{
	"gpt3-175b":    {Layers: 96, Hidden: 12288, Heads: 96, Vocabulary: 51200, sequence: 2048},
	"llama2-7b":    {Layers: 32, Hidden: 4096, Heads: 32, FFN: 11008, Gated: new(true), Vocabulary: 32000, sequence: 4096},
	"llama3-8b":    {Layers: 32, Hidden: 4096, Heads: 32, KVHeads: 8, FFN: 14336, Gated: new(true), Vocabulary: 128256, sequence: 8192},
	"llama3-70b":   {Layers: 80, Hidden: 8192, Heads: 64, KVHeads: 8, FFN: 28672, Gated: new(true), Vocabulary: 128256, sequence: 8192},
	"llama3-405b":  {Layers: 126, Hidden: 16384, Heads: 128, KVHeads: 8, FFN: 53248, Gated: new(true), Vocabulary: 128256, sequence: 8192},
	"mixtral-8x7b": {Layers: 32, Hidden: 4096, Heads: 32, KVHeads: 8, FFN: 14336, Gated: new(true), Vocabulary: 32000, Experts: 8, TopK: 2, sequence: 32768},
}

// ModelNames lists the models that have one.
func ModelNames() []string { return slices.Sorted(maps.Keys(models)) }

// complete fills in the rest of the shape.
func (m Model) complete() (Model, error) {
	m.Name = strings.NewReplacer("_", "-", "llama3.1", "llama3").Replace(strings.ToLower(m.Name))
	named, isKnown := models[m.Name]
	if m.Name != "" && !isKnown {
		return m, refuse("model", "no model is named %q; give its shape, or one of %s", m.Name, strings.Join(ModelNames(), ", "))
	}
	m.Layers = cmp.Or(m.Layers, named.Layers)
	m.Hidden = cmp.Or(m.Hidden, named.Hidden)
	m.Heads = cmp.Or(m.Heads, named.Heads)
	m.KVHeads = cmp.Or(m.KVHeads, named.KVHeads, m.Heads)
	m.FFN = cmp.Or(m.FFN, named.FFN, 4*m.Hidden)
	m.Gated = cmp.Or(m.Gated, named.Gated, new(false))
	m.Vocabulary = cmp.Or(m.Vocabulary, named.Vocabulary)
	m.Experts = cmp.Or(m.Experts, named.Experts, 1)
	m.TopK = cmp.Or(m.TopK, named.TopK, min(m.Experts, 2))
	m.sequence = named.sequence
	switch {
	case m.Layers == 0 || m.Hidden == 0 || m.Heads == 0 || m.Vocabulary == 0:
		return m, refuse("model", "it needs layers, hidden, heads and vocabulary, or a name: %s", strings.Join(ModelNames(), ", "))
	case m.Hidden%m.Heads != 0:
		return m, refuse("model.heads", "%d heads do not divide a hidden size of %d", m.Heads, m.Hidden)
	case m.Heads%m.KVHeads != 0:
		return m, refuse("model.kv_heads", "%d does not divide the %d heads", m.KVHeads, m.Heads)
	case m.TopK > m.Experts:
		return m, refuse("model.top_k", "a token cannot go through %d of %d experts; see model.experts", m.TopK, m.Experts)
	}
	return m, nil
}

// kvWidth is that of a token's keys, and of its values.
func (m *Model) kvWidth() float64 { return float64(m.Hidden / m.Heads * m.KVHeads) }

// attentionWeights counts those of a layer's four projections.
func (m *Model) attentionWeights() float64 {
	return 2 * float64(m.Hidden) * (float64(m.Hidden) + m.kvWidth())
}

func (m *Model) matrices() float64 {
	if *m.Gated {
		return 3
	}
	return 2
}

// mlpWeights counts those of one expert.
func (m *Model) mlpWeights() float64 { return m.matrices() * float64(m.Hidden) * float64(m.FFN) }

// tableWeights counts those of the embedding, and those of the output layer.
func (m *Model) tableWeights() float64 { return float64(m.Hidden) * float64(m.Vocabulary) }
