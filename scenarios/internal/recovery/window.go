package recovery

import (
	"math"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A window is some iterations that are simulated with the faults that fall in them. It starts afresh and
// runs dry, where the ranks would really have gone straight on. Such a cut may cost the Slack of the job's curve.

// allowedError is the share of the time that cuts may cost, first while there is room for any, and then
// again by keeping them far apart.
const allowedError = 2e-4

// windows is the account of those that were simulated.
type windows struct {
	// risked sums the slack of their cuts.
	risked units.Seconds
	effort int64
	// inARow counts those since iterations were last counted.
	inARow int
	// latest is the last of them, if the job has gone straight on from it.
	latest *window
}

// allowance is what all cuts may cost. Time spent waiting does not count, since a shift in the work
// changes how often the job has to wait.
func (c *course) allowance(pace Pace) units.Seconds {
	return allowedError * max(pace.Time, c.Undisturbed.Time)
}

// shortestPiece is the fewest iterations that must lie between two cuts.
func (c *course) shortestPiece(pace Pace, limit int) int {
	// Where windows have taken half the effort of the rest, more cuts would save little.
	affordable := max(steady.CheapEffort-c.effort, 2*c.effort)
	if c.perCheckpoint == 0 && pace.EffortOf(limit) <= float64(affordable) {
		return limit
	}
	cost := 2 * pace.Slack()
	if c.risked+cost <= c.allowance(pace) {
		return 1
	}
	least := int(min(float64(limit), math.Ceil(float64(cost/allowedError/pace.Period()))))
	if float64(c.effort)+pace.EffortOf(least) > steady.MaxEffort {
		return 1
	}
	return max(least, 1)
}

// windowLength grows while windows follow each other, so that fewer cuts are made.
func (c *course) windowLength(pace Pace, least, limit int) int {
	const mostDoublings = 10
	length := min(limit, max(least, 1<<min(c.inARow, mostDoublings)))
	if period := pace.Period(); period > 0 {
		length = int(min(float64(length), float64(steady.LongestRun/2/period)))
	}
	return max(length, 1)
}

// window is a round with its place on the long clock.
type window struct {
	Round
	origin units.Seconds
	// past has the script's indices of the faults that had begun, and later that of the first other.
	past  []int
	later int
}

// simulate runs a window, and acts on how it ends.
func (c *course) simulate(pace Pace, state calm, count int) error {
	w := c.open(pace, state, count)
	attempt, err := c.simulateUntilEven(&w, pace)
	if err != nil {
		return err
	}
	if c.goesOnWithoutSome(w, attempt) {
		if attempt, err = c.runOut(&w, attempt); err != nil {
			return err
		}
	}
	c.risked += 2 * pace.Slack()
	c.inARow++
	c.account(&w, &attempt)
	if c.now == 0 && c.setbacks == 0 && !w.GoesOn {
		c.Whole = &attempt.Result
	}
	c.latest = nil
	if attempt.Loss == nil {
		c.latest = &w
	}
	return c.conclude(&w, attempt)
}

// account takes in what a window sent, delivered and met with.
func (c *course) account(w *window, attempt *Attempt) {
	c.effort += attempt.Effort
	c.Sent.Add(&attempt.Result, 1, w.Members)
	c.Resent += attempt.Resent
	c.Entries += attempt.Entries
	c.Whole = nil
	for _, event := range attempt.Events {
		c.note(w.origin+units.SecondsOf(event.At), "%s", event.What)
	}
	if attempt.Loss != nil {
		c.blame(attempt.Loss, w)
	}
	c.enterWindow(w, attempt)
}

// simulateUntilEven lengthens a window whose faults leave the ranks too far apart for a cut, for as long
// as that brings them closer.
func (c *course) simulateUntilEven(w *window, pace Pace) (Attempt, error) {
	for before := Never; ; {
		attempt, err := c.Simulate(c.ctx, w.Round)
		if err != nil || !c.goesOnAfter(attempt) || w.Iterations >= c.untilPause() || pace.Slack() == 0 && c.Steady.Alike {
			return attempt, err
		}
		run := steady.Run{Iterations: w.Iterations, Result: attempt.Result}
		excess := units.SecondsOf(run.Spread()) - pace.Slack()
		if excess <= max(0, c.allowance(pace)-c.risked) || excess > before/2 || attempt.Effort > steady.MaxEffort/4 {
			c.risked += max(0, excess)
			return attempt, nil
		}
		before = excess
		w.Iterations = min(2*w.Iterations+1, c.untilPause())
		w.GoesOn = w.Iterations < c.left()
	}
}

func (c *course) open(pace Pace, state calm, count int) window {
	// The first of its iterations was under way already, if they overlap and the fabric was as it is.
	lead := max(0, min(pace.Lead(c.position(), count), c.now-state.since))
	w := c.windowAt(c.now-lead, pace.Used)
	w.Loners = c.lonersFrom(w.origin, w.Compute)
	w.Iterations = count
	w.Resumed = c.done > 0
	w.GoesOn = count < c.left()
	return w
}

// windowAt has the members, and the faults as a simulation that starts at origin sees them.
func (c *course) windowAt(origin units.Seconds, used *bitset.BitSet) window {
	w := window{origin: origin, past: slices.Clone(c.recent())}
	w.later = c.script.begun
	faults := &sim.Faults{Later: func(index int) (sim.Fault, bool) {
		f := c.script.at(w.later + index)
		if f.At == Never {
			return sim.Fault{}, false
		}
		return f.relative(w.origin), true
	}}
	for _, index := range w.past {
		faults.List = append(faults.List, c.script.faults[index].relative(w.origin))
	}
	w.Round = c.round(faults, used)
	w.Origin = &origin
	w.Connected = c.connectedAt(origin)
	return w
}

// goesOnWithoutSome reports whether a window has left some ranks stuck for good, and others with more to do.
func (c *course) goesOnWithoutSome(w window, attempt Attempt) bool {
	if c.Broadcast != nil && c.Broadcast.Heals {
		return false
	}
	if c.Policy.Mode != None || !w.GoesOn || attempt.Loss == nil || attempt.Replan || attempt.Loss.BrokenTree {
		return false
	}
	return slices.Max(attempt.Loss.Fates) > sim.Died && slices.Contains(attempt.Loss.Fates, sim.Finished)
}

// runOut takes such a window to the end of the job. Past what it can afford, it extends the time.
func (c *course) runOut(w *window, short Attempt) (Attempt, error) {
	const affordable = steady.MaxEffort / 16
	before := w.Iterations
	growth := min(affordable/float64(max(short.Effort, 1)), float64(steady.LongestRun/units.SecondsOf(short.Time)))
	w.Iterations = int(min(float64(c.left()), max(2, growth)*float64(before)))
	w.GoesOn = false
	long, err := c.Simulate(c.ctx, w.Round)
	if err == nil && slices.Contains(long.Loss.Fates, sim.Finished) {
		period := units.SecondsOf(long.Time-short.Time) / units.Seconds(w.Iterations-before)
		w.origin += period * units.Seconds(c.left()-w.Iterations)
	}
	return long, err
}
