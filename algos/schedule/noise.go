package schedule

import (
	"math"
	"math/rand/v2"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Noise makes the compute of some ranks take longer than that of others.
type Noise struct {
	// Jitter is the standard deviation of a pass, over its mean. Its times are log-normal.
	Jitter float64
	Seed   uint64
	// Slowdowns is by rank, or nil if none is slow.
	Slowdowns []float64
	// coupled is the number of consecutive ranks that go at the pace of their slowest, since folded calls join them.
	coupled int
}

// IsQuiet reports whether all ranks compute alike.
func (n *Noise) IsQuiet() bool { return n.Jitter == 0 && n.Slowdowns == nil }

// Stretch is how long some compute takes a rank.
func (n *Noise) Stretch(compute units.Time, rank Rank, iteration, pass int32) units.Time {
	if n.IsQuiet() {
		return compute
	}
	factor := 1.0
	if n.Slowdowns != nil {
		factor = n.Slowdowns[rank]
	}
	if n.Jitter > 0 {
		factor *= n.draw(rank, iteration, pass)
	}
	return units.Picoseconds(float64(compute) * factor)
}

// draw has a mean of one for a lone rank. The greatest of k uniform numbers is distributed as the k-th root of one.
func (n *Noise) draw(rank Rank, iteration, pass int32) float64 {
	coupled := max(n.coupled, 1)
	var random rand.PCG
	random.Seed(n.Seed^uint64(int(rank)/coupled), uint64(iteration)<<32|uint64(pass))
	random.Seed(random.Uint64(), random.Uint64()) // The first numbers of near seeds are alike.
	uniform := math.Pow((float64(random.Uint64()>>12)+0.5)/(1<<52), 1/float64(coupled))
	normal := math.Sqrt2 * math.Erfinv(min(2*uniform-1, 1-0x1p-52))
	variance := math.Log1p(n.Jitter * n.Jitter)
	return math.Exp(math.Sqrt(variance)*normal - variance/2)
}

// couple is the noise of ranks that wait for each other in blocks.
func (n Noise) couple(block int) Noise {
	n.coupled = block
	if n.Slowdowns == nil {
		return n
	}
	slowest := make([]float64, len(n.Slowdowns)/block+1)
	for rank, factor := range n.Slowdowns {
		slowest[rank/block] = max(slowest[rank/block], factor)
	}
	n.Slowdowns = make([]float64, len(n.Slowdowns))
	for rank := range n.Slowdowns {
		n.Slowdowns[rank] = slowest[rank/block]
	}
	return n
}
