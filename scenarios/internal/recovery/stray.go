package recovery

import (
	"math"

	"github.com/fabricsim/fabricsim/scenarios/internal/steady"
	"github.com/fabricsim/fabricsim/topology/units"
)

// A job may have more than one steady state. A Pace is that of ranks that start together,
// but a fault can leave them out of step for good, at another pace.

// strayLaps is the fewest iterations that are timed after a window, once as many have gone by.
const strayLaps = 8

// checkPace tries, once for each calm, whether the job takes up a pace after the last window. If it does not,
// the job is marked as having strayed or, if it is too long to simulate whole, as doubtful.
func (c *course) checkPace(pace Pace, state calm, room int) error {
	w, key := c.latest, c.keyOf(state)
	c.latest = nil
	if w == nil || room <= 2*strayLaps || c.checked[key] || c.Steady.Alike || !pace.mayStray(c.Steady.Compute) {
		return nil
	}
	c.checked[key] = true
	w.IsProbe = true
	// The more there are, the smaller the change of pace that stands out from their jitter.
	affordable := steady.CheapEffort / 4 / pace.EffortOf(1)
	laps := int(max(strayLaps, min(affordable, float64((room-1)/2), float64(steady.LongestRun/4/pace.Period()))))
	w.Iterations += 2*laps + 1 // The very last has the fabric to itself.
	attempt, err := c.Simulate(c.ctx, w.Round)
	if err != nil || len(attempt.Laps.Ends) < w.Iterations {
		return err
	}
	ends := attempt.Laps.Ends[w.Iterations-laps-2:]
	took := units.SecondsOf(ends[laps] - ends[0])
	expected := units.Seconds(laps) * pace.Period()
	gap := units.Seconds(math.Abs(float64(took - expected)))
	if gap <= pace.jitter()+allowedError*expected {
		return nil
	}
	c.strayed = pace.EffortOf(c.Steady.Iterations) <= steady.MaxEffort/4
	c.Doubt = max(c.Doubt, float64(gap/expected*pace.Span(c.position(), room)/max(c.now, pace.Time)))
	return nil
}

// mayStray reports whether the order in which things happen could show in the time. Without contention
// it changes only what messages cost their receivers, which is not worth a costly check.
func (p Pace) mayStray(compute units.Time) bool {
	const little = 0.005
	if units.SecondsOf(compute) > (1-little)*p.Period() {
		return false
	}
	return p.Longer.Parts.Contention > 0 || p.EffortOf(2*strayLaps) <= steady.CheapEffort/8
}

// jitter is how far some iterations may differ from as many periods.
func (p Pace) jitter() units.Seconds {
	if p.Longer.Parts.Contention > 0 {
		return p.Slack()
	}
	return units.SecondsOf(p.Longer.Unevenness())
}
