package crowd

import (
	"iter"
	"math"

	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A batch lasts for a share of a flow's usual time. Its error puts senders out of step, which makes them collide and
// idle. So batches are long only while the sources stay full, which shows that no such harm is done.
const (
	shortBatch, longBatch = 0.025, 0.1
	// mostIdle is the share of their capacity that full sources may leave unused.
	mostIdle = 0.003
	// A batch also ends when the share of the flows that have come or gone is so many times its own.
	changesPerShare = 3
	// grain is the share of a flow's usual time to which ends are rounded, which spares the kernel most of its sorting.
	grain = 1.0 / 160
)

type batch struct {
	// It began at updated. Delays sums how long after that its changes came.
	updated units.Time
	changes int
	delays  float64
	// usual is a flow's usual time in picoseconds, and share how much of that the batch may last.
	usual, share float64
	patience     units.Time
	// idle is the share of their capacity that the sources have lately left unused.
	idle float64
	// ending has the places of the flows that may end in it.
	ending []int32
}

func firstBatch(now units.Time) batch {
	const unproven = 16 * mostIdle
	return batch{updated: now, patience: units.Forever, share: shortBatch, idle: unproven}
}

func (b *batch) noteChange(now units.Time) {
	b.changes++
	b.delays += float64(now - b.updated)
}

// middle is the mean time of its changes.
func (b *batch) middle(now units.Time) units.Time {
	if b.changes == 0 {
		return now
	}
	return min(now, b.updated+units.Time(b.delays/float64(b.changes)))
}

// longestNext is the most that the next batch may last.
func (b *batch) longestNext() units.Time { return b.patience.Times(2) }

// begin starts the next batch, given a flow's usual time and how idle the sources are.
func (b *batch) begin(now units.Time, usual, idle float64) {
	b.idle += (idle - b.idle) * min(1, float64(now-b.updated)/usual)
	b.usual, b.share = usual, shortBatch
	if b.idle < mostIdle {
		b.share = longBatch
	}
	b.patience = min(b.longestNext(), max(1, units.Picoseconds(b.share*usual)))
	b.updated, b.changes, b.delays = now, 0, 0
}

// pulse sums the flows' frequencies, which are one over their times. That heeds the short flows, which suffer most from a batch.
type pulse struct {
	all float64
	// squares is over the flows that have few rivals.
	squares float64
}

func (p pulse) usualTime(flows int) float64 {
	if flows == 0 {
		return 1
	}
	return 1 / max(p.all/float64(flows), p.squares/p.all)
}

// IsStale reports whether the batch has so many changes that it must end.
func (c *Crowd) IsStale() bool { return float64(c.changes) > changesPerShare*c.share*float64(c.size) }

// Patience is the longest that the batch may last.
func (c *Crowd) Patience() units.Time { return c.patience }

// Ending yields the flows that will end within the patience, and how long after the update.
func (c *Crowd) Ending() iter.Seq2[network.ID, units.Time] {
	return func(yield func(network.ID, units.Time) bool) {
		step := grain * c.usual
		for _, place := range c.ending {
			f := &c.flows[place]
			after := max(0, f.leftAt(c.updated)/f.rate)
			if after > float64(c.patience) {
				continue
			}
			isLong := f.rate*float64(f.perByte)*c.usual < 2
			if isLong && isHeldBack(f.rate, f.limit) {
				after = min(math.Round(after/step)*step, float64(c.patience))
			}
			if !yield(f.id, units.Picoseconds(after)) {
				return
			}
		}
	}
}
