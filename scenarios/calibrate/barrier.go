package calibrate

import (
	"context"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// MPI's benchmarks put a barrier between calls, and each rank starts its clock as it leaves that. The rank
// that ended a call last leaves first, and others up to a barrier's length later. So a tree of small
// messages may read twice its time.
const (
	barrierKey = "job.barrier"
	// turns is how many calls it takes for that to settle.
	turns = 3
	// A call that takes so many times the barrier's length is timed from a common start.
	dwarfing = 100
)

// followsBarrier reports whether a run's clocks start at the end of a barrier.
func (r *run) followsBarrier(bed *testbed, call *algos.Job) bool {
	isCollective := slices.ContainsFunc(bed.Study.Catalog.AlgorithmsOf(call.Operation), func(a algos.Algorithm) bool { return a.Uses&algos.UsesRules != 0 })
	isLoneCall := r.job.Iterations <= 1 && len(bed.Background) == 0
	switch {
	case !isCollective || !isLoneCall || call.Operation == algos.Barrier || call.Ranks < 2 || r.job.Buffers == spec.OnGPU:
		return false
	case bed.Job.Barrier != nil && (r.point.Library == measure.MPI || r.point.IsTable):
		return *bed.Job.Barrier
	}
	return r.point.Library == measure.MPI
}

// betweenBarriers times a call as such a benchmark does, once it has settled. It is given the outcome from a common start.
func (r *run) betweenBarriers(ctx context.Context, bed *testbed, call sim.Config, o outcome) (outcome, error) {
	job := r.job
	job.Operation = []string{algos.Barrier.Name}
	job.Algorithm = nil
	barrier, _, err := bed.Configure(ctx, job, false)
	if err != nil {
		return o, err
	}
	// In a call that treats all ranks alike, any spread lasts. So one rank is late at first, as noise would soon make one.
	ends := make([]units.Time, call.Job.Schedule.Ranks)
	ends[0] = units.Millisecond
	for turn := range turns {
		starts, err := o.runFrom(ctx, barrier, ends)
		if err != nil {
			return o, err
		}
		if turn == 0 && o.slowest > dwarfing*(slices.Max(starts)-slices.Min(starts)).Seconds() {
			break
		}
		if ends, err = o.runFrom(ctx, call, starts); err != nil {
			return o, err
		}
		o.slowest = 0
		o.mean = 0
		for rank, end := range ends {
			own := (end - starts[rank]).Seconds()
			o.slowest = max(o.slowest, own)
			o.mean += own / float64(len(ends))
		}
	}
	return o, nil
}

// runFrom has each rank start at a time of its own, and says when each ends.
func (o *outcome) runFrom(ctx context.Context, config sim.Config, starts []units.Time) (ends []units.Time, err error) {
	first := slices.Min(starts)
	wait := schedule.Once("wait", func(s *schedule.Step, rank schedule.Rank) { s.Compute(starts[rank] - first) })
	config.Job.Schedule.Phases = append([]schedule.Phase{wait}, config.Job.Schedule.Phases...)
	config.Laps = true
	result, err := sim.Run(ctx, config)
	if err != nil {
		return nil, err
	}
	o.work += workOf(config, result)
	for _, rank := range result.Laps.Ranks {
		ends = append(ends, first+rank.Latest[0])
	}
	return ends, nil
}

// tryBarrier finds whether the times of a table were taken after a barrier, if the scenario does not say.
func (f *fit) tryBarrier(g guess) (*fit, guess) {
	const iterations = 3
	inDoubt := slices.ContainsFunc(f.suite.runs, func(r run) bool { return r.point.IsTable && r.job.Ranks[0] > 2 })
	if f.bed.Job.Barrier != nil || g.withinNoise() || !inDoubt {
		return f, g
	}
	other := *f
	other.base = append(slices.Clone(f.base), spec.Setting{Key: barrierKey, Value: true})
	f.meter.allowed = f.meter.spent + budget/2
	rival := other.descend(other.evaluate(g.values)[0], f.smooth(g), iterations)
	if rival.objective < g.objective-evident {
		return &other, other.settle(rival)
	}
	f.err = other.err
	return f, g
}
