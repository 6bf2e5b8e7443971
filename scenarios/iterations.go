package scenarios

import (
	"context"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/scenarios/recovery"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/sim/hardware"
	"github.com/fabricsim/fabricsim/topology/units"
)

// steadyJob says what may keep a run's iterations from being alike.
func (r *runs) steadyJob(config sim.Config) steady.Job {
	p := r.point
	return steady.Job{
		Iterations: max(config.Job.Iterations, 1), Compute: config.Job.Compute, Plain: r.EveryIteration,
		Remembers: p.isAdaptive() || p.rails > 1 && p.Fabric.RailPolicy == hardware.RoundRobin,
		// A study of failures at random times has many trials, and asks for their times.
		TimeOnly: slices.ContainsFunc(p.Failures, func(f Failure) bool { return f.MTBF > 0 }),
		Lossy:    r.engine.Name == packetEngine && p.Packet.loses(),
	}
}

// findCurve times all the iterations of a run in which nothing fails.
func (r *runs) findCurve(ctx context.Context, config sim.Config) (*steady.Curve, error) {
	job := r.steadyJob(config)
	job.Simulate = func(ctx context.Context, iterations int) (sim.Result, error) {
		config.Job.Iterations = iterations
		return r.simulateOnce(ctx, config)
	}
	return steady.Find(ctx, job)
}

// noteDoubt owns up to a time that is less certain than the manual says.
func (r *runs) noteDoubt(job staged, doubt float64) {
	const promised = 0.001
	if doubt > promised {
		r.notes.add(fmt.Sprintf("the iterations of %s found no steady state within the limit of effort, so its time may be off by %.2g%%", job.label(), 100*doubt))
	}
}

// timing is a simulation's figures in seconds, which a job of months needs.
type timing struct {
	time, lowerBound Seconds
	parts            Parts
	bottleneck       string
	// busy is the time that the busiest link's bytes take.
	busiest sim.Load
	busy    Seconds
	sent    recovery.Tally
}

func timingOf(run *sim.Result) timing {
	p := run.Parts
	t := timing{
		time: seconds(run.Time), lowerBound: seconds(run.LowerBound), bottleneck: run.Bottleneck(), busiest: run.Busiest, busy: seconds(run.Busiest.Busy),
		parts: Parts{Latency: seconds(p.Latency), Transfer: seconds(p.Transfer), Contention: seconds(p.Contention), Host: seconds(p.Host)},
	}
	t.sent.Add(run, 1, nil)
	return t
}

// timingOfAll extends the figures of a curve's longest run by their growth since the run before.
func timingOfAll(curve *steady.Curve, compute units.Time) timing {
	long, short := timingOf(&curve.Longer.Result), timingOf(&curve.Shorter.Result)
	if !curve.IsExtended() {
		return long
	}
	more := Seconds(curve.Iterations-curve.Longer.Iterations) / Seconds(curve.Longer.Iterations-curve.Shorter.Iterations)
	extend := func(long, short Seconds) Seconds { return long + more*max(0, long-short) }
	// The compute is known, so only the rest of the parts is made to fit the time.
	computed := func(iterations int) Seconds { return seconds(compute) * Seconds(max(iterations-1, 0)) }
	all := computed(curve.Iterations)
	parts := Parts{
		Latency:    extend(long.parts.Latency, short.parts.Latency),
		Transfer:   extend(long.parts.Transfer, short.parts.Transfer),
		Contention: extend(long.parts.Contention, short.parts.Contention),
		Host:       max(0, extend(long.parts.Host-computed(curve.Longer.Iterations), short.parts.Host-computed(curve.Shorter.Iterations))),
	}
	parts = parts.summingTo(max(0, curve.Time-all))
	parts.Host += min(all, curve.Time)
	t := timing{time: curve.Time, parts: parts, busiest: long.busiest}
	t.lowerBound = min(t.time, max(t.time-parts.Contention, extend(long.lowerBound, short.lowerBound)))
	times := float64(curve.Iterations) / float64(curve.Longer.Iterations)
	t.sent.Add(&curve.Longer.Result, times, nil)
	t.busy = long.busy
	t.scaleLoad(times)
	t.bottleneck = t.shrunk().Bottleneck()
	return t
}

func (t *timing) scaleLoad(factor float64) {
	if busy := t.busy * Seconds(factor); busy > t.time { // The background's share grew with the time instead.
		factor = float64(t.time / t.busy)
	}
	t.busy *= Seconds(factor)
	t.busiest.Carried = units.Bytes(recovery.Count(float64(t.busiest.Carried) * factor))
}

// shrunk is a run of one second with the same shares.
func (t *timing) shrunk() sim.Result {
	if t.time == 0 {
		return sim.Result{}
	}
	share := func(part Seconds) units.Time { return (part / t.time).Time() }
	p := t.parts
	return sim.Result{
		Time: units.Second, Busiest: sim.Load{Name: t.busiest.Name, Busy: share(t.busy)},
		Parts: sim.Parts{Latency: share(p.Latency), Transfer: share(p.Transfer), Contention: share(p.Contention), Host: share(p.Host)},
	}
}

func (p Parts) times(factor Seconds) Parts {
	return Parts{factor * p.Latency, factor * p.Transfer, factor * p.Contention, factor * p.Host, factor * p.Failures}
}

func (p Parts) summingTo(total Seconds) Parts {
	sum := p.Latency + p.Transfer + p.Contention + p.Host + p.Failures
	if sum == 0 {
		return Parts{Host: total}
	}
	return p.times(total / sum)
}
