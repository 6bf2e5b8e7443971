package recovery

import (
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxSetbacks is how often in a row a job may lose work before it is given up.
const maxSetbacks = 1000

// conclude acts on how a window ended.
func (c *course) conclude(w *window, attempt Attempt) error {
	end, completed := w.origin+units.SecondsOf(attempt.Time), 0
	if attempt.Loss == nil {
		c.advance(w.Iterations, end)
		return nil
	}
	if laps := attempt.Laps.Ends; len(laps) > 0 {
		completed = min(len(laps), c.left()-1)
		c.advance(completed, w.origin+units.SecondsOf(laps[max(completed, 1)-1]))
	}
	loss := attempt.Loss
	if c.goesOnAfter(attempt) {
		c.bury(loss)
		c.advance(w.Iterations-completed, end)
		c.now = max(c.now, end)
		return nil
	}

	c.stopAt(end)
	mayHeal := c.Broadcast != nil && c.Broadcast.Heals && (c.Policy.Mode == None || loss.BrokenTree && !c.diesIn(loss))
	switch {
	case attempt.Unfit:
		c.fail("%s", loss.Symptom)
	case mayHeal && c.Broadcast.Adopts:
		return c.heal(loss)
	case loss.BrokenTree && c.awaitTrees(units.SecondsOf(attempt.Time)):
		c.healthySince = c.now
		c.retable()
		c.restart("multicast trees were rebuilt, and the operation started again")
		c.setBack()
	case attempt.Replan && !c.rootDiesIn(loss):
		c.replan(loss)
	case c.Policy.Mode.Recovers():
		c.recover()
	case mayHeal && c.Policy.Mode == None:
		return c.heal(loss)
	default:
		c.failWith(loss, w.GoesOn)
	}
	return nil
}

// goesOnAfter reports whether the job goes straight on from a window.
func (c *course) goesOnAfter(attempt Attempt) bool {
	return attempt.Loss == nil || c.Policy.Mode == None && !attempt.Replan && attempt.Loss.SparesSurvivors()
}

// stopAt moves the clock to the end of a window that a fault has ended, which must not seem, by
// rounding, to come after that.
func (c *course) stopAt(end units.Seconds) {
	c.now = max(c.now, end)
	for {
		c.recent()
		next := c.script.at(c.script.begun).At
		if next > c.now+c.grain() {
			return
		}
		c.now = next
	}
}

// restart has all members start together.
func (c *course) restart(how string) {
	c.startedAt, c.startedAfter = c.now, c.done
	c.inARow = 0
	// Those curves end too soon, now that more iterations are left.
	maps.DeleteFunc(c.paces, func(_ paceKey, p Pace) bool { return p.Iterations < c.left() && !p.IsExtended() })
	c.note(c.now, "%s", how)
}

func (c *course) rootDiesIn(loss *sim.Loss) bool {
	for member, fate := range loss.Fates {
		if fate == sim.Died && slices.Contains(c.Roots, c.members[member]) {
			return true
		}
	}
	return false
}

func (c *course) failWith(loss *sim.Loss, goesOn bool) {
	c.fail("%s", loss.Symptom)
	for member, fate := range loss.Fates {
		// Under None the job does not abort, and who finished a window has not finished the job.
		if fate == sim.Aborted && c.Policy.Mode == None || fate == sim.Finished && goesOn {
			fate = c.unfinished()
		}
		c.Fates[c.members[member]] = fate
	}
}

// grain bounds the rounding between the long clock and a simulation's.
func (c *course) grain() units.Seconds { return max(1e-12, c.now/(1<<50)) }

func (c *course) unfinished() sim.Fate {
	if c.Policy.Mode == None {
		return sim.MissedData
	}
	return sim.Aborted
}

// nextLinks is the given delay after links next come back. It is Never if transfers would have given up by then.
func (c *course) nextLinks(delay units.Time) units.Seconds {
	repair := c.nextRepair(units.SecondsOf(delay)+c.grain(), func(d *Damage) bool { return d.Parts.CutsLinks() })
	if patience := units.SecondsOf(c.Policy.Timeout.Times(c.Policy.Retries + 1)); patience > 0 && repair > c.now+patience {
		return Never
	}
	return repair
}

// nextRepair is the earliest time, still to come, that lies the given delay after the end of a fault that is as wanted.
func (c *course) nextRepair(delay units.Seconds, wanted func(*Damage) bool) units.Seconds {
	repair := Never
	for _, index := range c.recent() {
		if f := c.script.faults[index]; f.Until+delay > c.now && wanted(f.Damage) {
			repair = min(repair, f.Until+delay)
		}
	}
	return repair
}

func (c *course) setBack() {
	c.setbacks++
	if c.setbacks > maxSetbacks {
		c.fail("it lost its work %d times in a row", maxSetbacks)
	}
}

// recover gets the job going again after a loss, and again if another interrupts that.
func (c *course) recover() {
	p := &c.Policy
	for c.setBack(); !c.over; c.setBack() {
		if p.Mode == Blank || p.Mode == Shrink {
			c.drop(c.lost())
		} else {
			c.replace()
		}
		cost, how := c.price()
		if !c.over && c.pause(cost+c.retable()) {
			c.Recoveries++
			if p.Mode == Checkpoint {
				c.done = c.saved
			}
			c.restart(how)
			return
		}
	}
}

// price is how long recovery takes, and what the timeline says of it.
func (c *course) price() (units.Seconds, string) {
	switch p := &c.Policy; p.Mode {
	case Respawn:
		return p.Notify + p.Respawn, "the lost ranks were respawned, and the iteration started again"
	case Checkpoint:
		return p.Restart, fmt.Sprintf("the job restarted from iteration %d, with %d to repeat", c.saved, c.done-c.saved)
	case Logging:
		// Logged messages are there already, so replay is all compute.
		replayed := c.done - max(c.saved, min(c.done, 1))
		return p.Restart + units.Seconds(replayed)*(units.SecondsOf(c.Steady.Compute)+c.Computes), fmt.Sprintf("the lost ranks replayed %d iterations", c.done-c.saved)
	default:
		return p.Notify, fmt.Sprintf("the job went on with %d ranks, and the iteration started again", len(c.members))
	}
}

// pause lets time pass. If a member's host fails meanwhile, it stops when that is noticed, and returns false.
func (c *course) pause(duration units.Seconds) bool {
	end := c.now + duration
	c.latest = nil
	c.recent()
	kills := func(d *Damage) bool { return d.Parts.KillsHosts() && slices.ContainsFunc(d.Parts.Hosts, c.runsMember) }
	if f := c.script.next(c.now, end, kills); f.At < end {
		c.healthySince = f.At
		c.now = f.At + units.SecondsOf(c.Policy.Detection)
		c.Causes = []string{f.String()}
		return false
	}
	c.now, c.healthySince = end, end
	return true
}

func (c *course) fail(format string, details ...any) {
	c.over = true
	c.Reason = fmt.Sprintf(format, details...)
	for _, rank := range c.members {
		if c.Fates[rank] != sim.Died {
			c.Fates[rank] = c.unfinished()
		}
	}
}
