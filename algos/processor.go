package algos

import "github.com/fabricsim/fabricsim/topology/units"

// Processor is how fast a GPU computes.
type Processor struct {
	// TFLOPS is its peak on dense matrices of 16 bits, and FP8TFLOPS of 8.
	TFLOPS     float64     `key:"tflops" range:"1..1000000"`
	FP8TFLOPS  float64     `key:"fp8_tflops" range:"1..1000000"`
	Memory     units.Bytes `key:"memory"`
	MemoryRate units.Rate  `key:"memory_rate"`
	Efficiency Efficiency  `key:"efficiency"`
	// LayerTime is what each pass through a layer costs beyond its arithmetic and its bytes.
	LayerTime units.Time `key:"layer_time"`
}

// Efficiency has the shares of the peaks that each kind of kernel reaches. Zero means all.
type Efficiency struct {
	Matmul    float64 `key:"matmul" range:"0..1"`
	FP8       float64 `key:"fp8" range:"0..1"`
	Attention float64 `key:"attention" range:"0..1"`
	// Memory is that of norms, activations and the optimizer, and Scores that of attention which keeps its scores in memory.
	Memory float64 `key:"memory" range:"0..1"`
	Scores float64 `key:"scores" range:"0..1"`
}

// Kernels is some work for a processor: operations of each kind, and then bytes.
type Kernels struct {
	Matmul, FP8, Attention float64
	Memory, Scores         float64
	// Layers counts passes through one.
	Layers float64
}

// Plus is both.
func (k Kernels) Plus(o Kernels) Kernels {
	return Kernels{k.Matmul + o.Matmul, k.FP8 + o.FP8, k.Attention + o.Attention, k.Memory + o.Memory, k.Scores + o.Scores, k.Layers + o.Layers}
}

// Times scales them all.
func (k Kernels) Times(n float64) Kernels {
	return Kernels{n * k.Matmul, n * k.FP8, n * k.Attention, n * k.Memory, n * k.Scores, n * k.Layers}
}

// Balance is the operations that it could do in the time of one byte.
func (p *Processor) Balance() float64 {
	if p.MemoryRate == 0 {
		return 0
	}
	return tera * p.TFLOPS / p.MemoryRate.BytesPerSecond()
}

const tera = 1e12

// TimeFor has the kernels follow each other.
func (p *Processor) TimeFor(k Kernels) units.Time {
	seconds := func(amount, peak, efficiency float64) float64 {
		switch {
		case amount == 0 || peak == 0:
			return 0
		case efficiency == 0:
			return amount / peak
		}
		return amount / peak / efficiency
	}
	e := &p.Efficiency
	memory := p.MemoryRate.BytesPerSecond()
	arithmetic := seconds(k.Matmul, tera*p.TFLOPS, e.Matmul) + seconds(k.FP8, tera*p.FP8TFLOPS, e.FP8) + seconds(k.Attention, tera*p.TFLOPS, e.Attention)
	traffic := seconds(k.Memory, memory, e.Memory) + seconds(k.Scores, memory, e.Scores)
	return units.Seconds(arithmetic + traffic + k.Layers*p.LayerTime.Seconds()).Time()
}
