package recovery

import (
	"maps"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Tally sums up what simulations sent.
type Tally struct {
	messages, linkBytes float64
	pairs               map[[2]schedule.Rank][2]float64
}

// Add counts a simulation so many times. Members gives the original number of each of its ranks.
func (t *Tally) Add(r *sim.Result, times float64, members []schedule.Rank) {
	t.messages += times * float64(r.Messages)
	t.linkBytes += times * float64(r.LinkBytes)
	if r.Traffic != nil && t.pairs == nil {
		t.pairs = map[[2]schedule.Rank][2]float64{}
	}
	for _, sent := range r.Traffic {
		pair := [2]schedule.Rank{sent.From, sent.To}
		if members != nil {
			pair = [2]schedule.Rank{members[sent.From], members[sent.To]}
		}
		sum := t.pairs[pair]
		t.pairs[pair] = [2]float64{sum[0] + times*float64(sent.Messages), sum[1] + times*float64(sent.Bytes)}
	}
}

// Messages counts sends to other ranks.
func (t *Tally) Messages() int64 { return Count(t.messages) }

// LinkBytes is summed over all link directions.
func (t *Tally) LinkBytes() units.Bytes { return units.Bytes(Count(t.linkBytes)) }

// Traffic is sorted by source and destination. It is nil if no simulation had any.
func (t *Tally) Traffic() []sim.Traffic {
	if t.pairs == nil {
		return nil
	}
	traffic := make([]sim.Traffic, 0, len(t.pairs))
	for _, pair := range slices.SortedFunc(maps.Keys(t.pairs), func(a, b [2]schedule.Rank) int { return slices.Compare(a[:], b[:]) }) {
		sum := t.pairs[pair]
		traffic = append(traffic, sim.Traffic{From: pair[0], To: pair[1], Messages: Count(sum[0]), Bytes: units.Bytes(Count(sum[1]))})
	}
	return traffic
}

// Count rounds an amount, which a long job may take past what an integer holds.
func Count(amount float64) int64 { return int64(min(math.Round(amount), 1<<62)) }
