package run

import (
	"context"

	"github.com/fabricsim/fabricsim/scenarios/internal/recovery"
	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// timing is a simulation's figures in seconds, which a job of months needs.
type timing struct {
	time, lowerBound units.Seconds
	parts            Parts
	bottleneck       string
	// busy is the time that the busiest link's bytes take.
	busiest sim.Load
	busy    units.Seconds
	sent    recovery.Tally
	// These are for a graph: its time on a perfect network, and the shares of its kinds of parallelism.
	perfect units.Seconds
	blame   sim.Blame
}

func timingOf(run *sim.Result) timing {
	p := run.Parts
	t := timing{
		time: units.SecondsOf(run.Time), lowerBound: units.SecondsOf(run.LowerBound), bottleneck: run.Bottleneck(), busiest: run.Busiest, busy: units.SecondsOf(run.Busiest.Busy),
		parts: Parts{Latency: units.SecondsOf(p.Latency), Transfer: units.SecondsOf(p.Transfer), Contention: units.SecondsOf(p.Contention), Host: units.SecondsOf(p.Host), Compute: units.SecondsOf(p.Compute)},
		blame: run.Blame,
	}
	t.sent.Add(run, 1, nil)
	return t
}

// timeWhole is the timing of all a curve's iterations, with the time on a perfect network, which needs a run of its own.
func (r *Runner) timeWhole(ctx context.Context, config sim.Config, curve *steady.Curve) (t timing, err error) {
	t = timingOfAll(curve, config.Job.Compute)
	t.perfect, err = r.timePerfectly(ctx, config)
	return t, err
}

// timingOfAll extends the figures of a curve's longest run by their growth since the run before.
func timingOfAll(curve *steady.Curve, compute units.Time) timing {
	long := timingOf(&curve.Longer.Result)
	short := timingOf(&curve.Shorter.Result)
	if !curve.IsExtended() {
		return long
	}
	more := units.Seconds(curve.Iterations-curve.Longer.Iterations) / units.Seconds(curve.Longer.Iterations-curve.Shorter.Iterations)
	extend := func(long, short units.Seconds) units.Seconds { return long + more*max(0, long-short) }
	// The compute is known, so only the rest of the parts is made to fit the time.
	computed := func(iterations int) units.Seconds {
		return units.SecondsOf(compute) * units.Seconds(max(iterations-1, 0))
	}
	all := computed(curve.Iterations)
	parts := Parts{
		Latency:    extend(long.parts.Latency, short.parts.Latency),
		Transfer:   extend(long.parts.Transfer, short.parts.Transfer),
		Contention: extend(long.parts.Contention, short.parts.Contention),
		Host:       extend(long.parts.Host, short.parts.Host),
		Compute:    max(0, extend(long.parts.Compute-computed(curve.Longer.Iterations), short.parts.Compute-computed(curve.Shorter.Iterations))),
	}
	parts = parts.summingTo(max(0, curve.Time-all))
	parts.Compute += min(all, curve.Time)
	t := timing{time: curve.Time, parts: parts, busiest: long.busiest, blame: long.blame}
	t.lowerBound = min(t.time, max(t.time-parts.Contention, extend(long.lowerBound, short.lowerBound)))
	times := float64(curve.Iterations) / float64(curve.Longer.Iterations)
	t.sent.Add(&curve.Longer.Result, times, nil)
	t.busy = long.busy
	t.scaleLoad(times)
	t.bottleneck = t.shrunk().Bottleneck()
	return t
}

func (t *timing) scaleLoad(factor float64) {
	if busy := t.busy * units.Seconds(factor); busy > t.time { // The background's share grew with the time instead.
		factor = float64(t.time / t.busy)
	}
	t.busy *= units.Seconds(factor)
	t.busiest.Carried = units.Bytes(recovery.Count(float64(t.busiest.Carried) * factor))
}

// shrunk is a run of one second with the same shares.
func (t *timing) shrunk() sim.Result {
	if t.time == 0 {
		return sim.Result{}
	}
	share := func(part units.Seconds) units.Time { return (part / t.time).Time() }
	p := t.parts
	return sim.Result{
		Time: units.Second, Busiest: sim.Load{Name: t.busiest.Name, Busy: share(t.busy)},
		Parts: sim.Parts{Latency: share(p.Latency), Transfer: share(p.Transfer), Contention: share(p.Contention), Host: share(p.Host), Compute: share(p.Compute)},
	}
}

func (p Parts) times(factor units.Seconds) Parts {
	return Parts{factor * p.Latency, factor * p.Transfer, factor * p.Contention, factor * p.Host, factor * p.Compute, factor * p.Bubble, factor * p.Failures}
}

func (p Parts) summingTo(total units.Seconds) Parts {
	sum := p.Latency + p.Transfer + p.Contention + p.Host + p.Compute + p.Bubble + p.Failures
	if sum == 0 {
		return Parts{Host: total}
	}
	return p.times(total / sum)
}
