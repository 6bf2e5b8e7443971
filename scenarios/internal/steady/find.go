package steady

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Job is what Find needs to know of a job.
type Job struct {
	Iterations int
	// Compute precedes each iteration but the first, and that too if Resumed is set.
	Compute units.Time
	Resumed bool
	// Remembers is set if more than the ranks' clocks carries over from one iteration to the next, such as
	// a turn among rails.
	Remembers bool
	// Alike is set if iterations never overlap, and Noisy if each draws its own compute.
	Alike, Noisy bool
	// TimeOnly is set if only the time matters, and not the share of it that is communication.
	TimeOnly bool
	// MostlyComputes is set if its communication is expected to be a sliver of the time.
	MostlyComputes bool
	// Plain has every iteration simulated.
	Plain bool
	// Simulate runs so many iterations, with their laps.
	Simulate func(ctx context.Context, iterations int) (sim.Result, error)
}

// skippedCompute is the compute that the first iteration goes without.
func (j *Job) skippedCompute() units.Seconds {
	if j.Resumed {
		return 0
	}
	return units.SecondsOf(j.Compute)
}

// The effort of a simulation is counted in events, of which a core does about ten million a second.
const (
	// CheapEffort is what a job may take and still be simulated whole, without a search.
	CheapEffort = 1 << 17
	// After finickyEffort, estimates need agree only on the time, and no longer on its communication.
	finickyEffort = 1 << 21
	// MaxEffort ends a search that has simulated enoughIterations.
	MaxEffort        = 1 << 27
	enoughIterations = 1 << 8
)

// Estimates count as the same if they differ by these shares: once, or twice in a row.
const (
	identical = 1e-6
	alike     = 2e-4
)

// sliver is a share of the time so small that the period of a second iteration will do for it.
const sliver = 1e-3

// MostlyComputes reports whether the job's communication is a sliver of its time.
func (c *Curve) MostlyComputes() bool {
	return units.SecondsOf(c.job.Compute) >= (1-sliver)*c.Period()
}

// LongestRun keeps one simulation well within the picosecond clock.
const LongestRun = 50 * 86400 * units.Seconds(1)

// search is the runs so far, and what they predict.
type search struct {
	Curve
	estimates []units.Seconds
}

// Find times all the iterations of a job. A run that does not hold ends the search: see [Curve.Holds].
func Find(ctx context.Context, job Job) (*Curve, error) {
	s := &search{Curve: Curve{Iterations: job.Iterations, job: job}}
	for count := s.firstCount(); count > 0; count = s.nextCount() {
		result, err := job.Simulate(ctx, count)
		if err != nil {
			return nil, err
		}
		s.Shorter, s.Longer = s.Longer, Run{count, result}
		s.Effort += result.Effort
		s.Time = s.estimate()
		s.estimates = append(s.estimates, s.Time)
	}
	return &s.Curve, nil
}

func (s *search) firstCount() int {
	const fewest = 2
	most := max(1, int(min(LongestRun/units.SecondsOf(s.job.Compute), math.MaxInt32)))
	switch {
	case s.job.Plain:
		return s.Iterations
	case s.job.Alike && !s.job.Noisy:
		return 1
	case s.job.Alike:
		return min(s.Iterations, fewest, most)
	case s.Iterations <= 6*fewest:
		return min(s.Iterations, most)
	case s.job.TimeOnly && !s.job.MostlyComputes:
		return min(2*fewest, most)
	}
	return min(fewest, most)
}

// nextCount is the length of the next run, or zero if the curve is known.
func (s *search) nextCount() int {
	run := &s.Longer
	if !s.IsExtended() || !run.holds() {
		return 0
	}
	fitsClock := s.Time <= 2*LongestRun
	if fitsClock && s.EffortOf(s.Iterations) <= CheapEffort {
		return s.Iterations
	}
	switch {
	case s.job.Noisy:
		return s.nextSample()
	case s.isLoneStep() || s.isSteady():
		return 0
	case fitsClock && 4*run.Iterations >= s.Iterations:
		return s.Iterations
	case units.SecondsOf(run.Time) > LongestRun, run.Effort > MaxEffort/2 && run.Iterations >= enoughIterations:
		s.Doubt = s.doubt()
		return 0
	}
	return min(2*run.Iterations, s.Iterations)
}

// nextSample ends the search of a noisy job once the standard error of its mean is small, or it has had its effort.
func (s *search) nextSample() int {
	const enough, effort = 16, 4 * finickyEffort
	run := &s.Longer
	laps := make([]float64, len(run.Laps.Ends))
	for i := range laps {
		laps[i] = float64(s.Span(i, 1))
	}
	if len(laps) > 1 {
		laps[0] += float64(s.job.skippedCompute())
		mean, deviation := stat.MeanStdDev(laps, nil)
		s.Doubt = stat.StdErr(deviation, float64(len(laps))) / mean
	}
	if s.Effort > effort && (s.Iterations > enough || s.Effort > MaxEffort/4) || units.SecondsOf(run.Time) > LongestRun || run.Iterations >= enough && s.Doubt < alike {
		return 0
	}
	s.Doubt = 0
	return min(2*run.Iterations, s.Iterations)
}

// estimate extends each rank's end by its growth since the run before, and gives the latest.
func (s *search) estimate() units.Seconds {
	long, short := &s.Longer, &s.Shorter
	left := units.Seconds(s.Iterations - long.Iterations)
	time := units.SecondsOf(long.Time)
	if left == 0 {
		return time
	}
	if s.job.Noisy { // The latest of the ranks' own guesses would be too late.
		return time + left*(time+s.job.skippedCompute())/units.Seconds(long.Iterations)
	}
	for i, rank := range long.Laps.Ranks {
		if int(rank.Count) < long.Iterations {
			continue
		}
		var period units.Seconds
		switch {
		case short.Iterations > 0:
			period = units.SecondsOf(rank.Latest[0]-short.Laps.Ranks[i].Latest[0]) / units.Seconds(long.Iterations-short.Iterations)
		case long.Iterations > 1:
			period = units.SecondsOf(rank.Latest[0] - rank.Latest[1])
		default:
			period = units.SecondsOf(rank.Latest[0]) + s.job.skippedCompute()
		}
		time = max(time, units.SecondsOf(rank.Latest[0])+left*period)
	}
	return time
}

// measure is the time that differences are set against. Bandwidths come from the communication alone,
// which may be a sliver of the time, so that is held to about 1%.
func (s *search) measure() units.Seconds {
	const laxness = 20
	if s.job.TimeOnly || s.Effort > finickyEffort {
		return s.Time
	}
	return min(s.Time, laxness*s.communication())
}

func (s *search) communication() units.Seconds {
	return max(0, s.Time+s.job.skippedCompute()-units.Seconds(s.Iterations)*units.SecondsOf(s.job.Compute))
}

// agree reports whether the last so many estimates lie within a share of each other.
func (s *search) agree(count int, share units.Seconds) bool {
	const rounding = 1e-13
	if len(s.estimates) <= count { // The first comes from one run, and does not count.
		return false
	}
	last := s.estimates[len(s.estimates)-count:]
	return slices.Max(last)-slices.Min(last) <= share*s.measure()+rounding*s.Time
}

func (s *search) doubt() float64 {
	if !s.hasSeenEnough() || len(s.estimates) < 3 {
		return float64(s.communication() / s.Time)
	}
	last := s.estimates[len(s.estimates)-3:]
	return float64((slices.Max(last) - slices.Min(last)) / s.Time)
}

func (s *search) isSteady() bool {
	run := &s.Longer
	if s.job.MostlyComputes && s.communication() <= sliver*s.Time && !s.Longer.Lossy {
		return true
	}
	if run.Iterations < 4 {
		return false
	}
	// No change in so little communication could show in the time.
	if s.communication() <= alike*s.measure() && !s.Longer.Lossy {
		return true
	}
	if !s.hasSeenEnough() {
		return false
	}
	memoryless := !s.job.Remembers && !s.Longer.Lossy && run.Laps.BackgroundRounds < 0
	if memoryless && s.repeatsItself() {
		return true
	}
	// A slow transient looks like a steady state, so near agreement ends only a search that has had some effort.
	hasTried := s.job.TimeOnly || s.Effort > CheapEffort/2
	agreed := hasTried && s.agree(3, alike) || run.Iterations >= 16 && s.agree(2, identical)
	return agreed && s.outlastsJitter() && s.hasDriftedEnough()
}

// outlastsJitter guards against estimates that agree by chance, while that is cheap. Uneven iterations
// blur each rank's end, and so its period over a short run.
func (s *search) outlastsJitter() bool {
	if s.Effort > finickyEffort || s.job.TimeOnly && s.Effort > CheapEffort {
		return true
	}
	blur := units.SecondsOf(s.Longer.Unevenness()) / units.Seconds(s.Longer.Iterations-s.Shorter.Iterations)
	return blur*units.Seconds(s.Iterations) <= 2*alike*s.measure()
}

// repeatsItself reports whether an iteration leaves the ranks as far apart as it found them, so that
// all later ones do too.
func (s *search) repeatsItself() bool {
	const rounding = 4 * units.Picosecond
	share := units.Seconds(identical)
	if s.job.TimeOnly {
		share = alike
	}
	tolerance := rounding + (share * s.measure() / units.Seconds(s.Iterations)).Time()
	if s.Longer.Unevenness() > tolerance {
		return false
	}
	ends := s.Longer.Laps.Ends
	if len(ends) < 2 {
		return true
	}
	last := units.SecondsOf(ends[len(ends)-1] - ends[len(ends)-2])
	return math.Abs(float64(s.Period()-last)) <= tolerance.Seconds()
}

// hasSeenEnough reports whether the run has met with what comes round only now and then.
func (s *search) hasSeenEnough() bool {
	const rounds, losses, turns = 16, 1000, 64
	run := &s.Longer
	switch background := run.Laps.BackgroundRounds; {
	case background >= 0 && background < rounds:
		return false
	case s.Longer.Lossy && (run.Packets == nil || run.Packets.Lost < losses):
		return false
	}
	return !s.job.Remembers || run.Iterations >= turns
}

// hasDriftedEnough guards against ranks of different periods, which meet on links in other ways as they
// drift apart. Either they stay together to the end, or the run has seen them pass each other.
func (s *search) hasDriftedEnough() bool {
	const passes, rarelyMeet = 4, 0.02
	drift := s.drift() * units.Seconds(s.Longer.Iterations)
	period := s.Period()
	communication := s.communication() / units.Seconds(s.Iterations)
	switch {
	case s.drift()*units.Seconds(s.Iterations) <= communication/10:
		return true
	case s.Longer.Iterations >= enoughIterations && drift <= communication/10: // It is noise.
		return true
	case communication < rarelyMeet*period:
		return drift >= passes*communication
	}
	return drift >= passes*period
}
