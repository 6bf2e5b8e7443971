package recovery

import (
	"fmt"
	"maps"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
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

// retable has new trees planned for the members, and gives the time until the switches have them.
func (c *course) retable() units.Seconds {
	if c.Retable == nil || c.over {
		return 0
	}
	return c.retableFor(c.windowAt(c.now, nil).Round)
}

func (c *course) retableFor(round Round) units.Seconds {
	tables, p := c.Retable(c.ctx, round), &c.Policy
	c.Entries += tables.Changed
	if p.Multicast != Repair {
		return units.SecondsOf(p.Recompute + p.Install)
	}
	// A new rank on an old host has to join too.
	return units.SecondsOf(p.TableTime(max(tables.Changed, min(tables.Entries, 1)), tables.Entries))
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

// replan rebuilds the multicast trees without the dead.
func (c *course) replan(loss *sim.Loss) {
	c.drop(func(member int) bool { return loss.Fates[member] == sim.Died })
	for !c.over && !c.pause(c.retable()) {
		c.drop(c.lost())
	}
	if !c.over {
		c.restart("multicast trees were rebuilt over the survivors, and the operation started again")
	}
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

// awaitTrees reports whether new trees are worth a try. If the last ones broke at once, it waits for
// the fabric to change first.
func (c *course) awaitTrees(took units.Seconds) bool {
	if took > 0 || c.setbacks == 0 {
		return true
	}
	if c.treesAreBrokenForGood() {
		return false
	}
	repair := c.nextLinks(c.Policy.Rerouting())
	return repair < Never && c.pause(repair-c.now)
}

// nextLinks is the given delay after links next come back. It is Never if transfers would have given up by then.
func (c *course) nextLinks(delay units.Time) units.Seconds {
	repair := c.nextRepair(units.SecondsOf(delay)+c.grain(), func(d *Damage) bool { return d.Parts.CutsLinks() })
	if patience := units.SecondsOf(c.Policy.Timeout.Times(c.Policy.Retries + 1)); patience > 0 && repair > c.now+patience {
		return Never
	}
	return repair
}

// treesAreBrokenForGood reports whether the cuts that never end leave no tree by themselves.
func (c *course) treesAreBrokenForGood() bool {
	lasting := &sim.Faults{Still: true}
	for _, index := range c.recent() {
		if f := c.script.faults[index]; f.Until == Never && f.Parts.CutsLinks() {
			lasting.List = append(lasting.List, Fault{f.Damage, Always, Never}.relative(0))
		}
	}
	round := c.round(lasting, new(bitset.BitSet))
	round.Iterations = 1
	if round.Faults != nil {
		round.Used = nil
	}
	attempt, err := c.Simulate(c.ctx, round)
	return err == nil && attempt.Loss != nil && attempt.Loss.BrokenTree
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

// bury has the ranks that died in a window stay dead beside the others.
func (c *course) bury(loss *sim.Loss) {
	if !c.diesIn(loss) {
		return
	}
	for member, fate := range loss.Fates {
		if rank := c.members[member]; fate == sim.Died && c.Fates[rank] != sim.Died {
			c.Fates[rank] = sim.Died
			c.ghosts = append(c.ghosts, c.Hosts[member])
		}
	}
	c.regroup()
}

func (c *course) living() (count int) {
	for _, fate := range c.Fates {
		if fate != sim.Died {
			count++
		}
	}
	return count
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

func (c *course) runsMember(host topology.HostID) bool { return slices.Contains(c.Hosts, host) }

// unusable marks the hosts that are now down or cut off.
func (c *course) unusable() map[topology.HostID]bool {
	unusable := map[topology.HostID]bool{}
	c.markDown(unusable, func(f *Fault) bool { return f.Until > c.now })
	for _, host := range c.present().Unreachable() {
		unusable[host] = true
	}
	return unusable
}

// present is the fabric as it is now.
func (c *course) present() *topology.Health {
	health := c.Health.Clone()
	for _, index := range c.recent() {
		if f := &c.script.faults[index]; f.Until > c.now {
			f.Parts.Apply(health)
		}
	}
	return health
}

// markDown marks the hosts of the recent outages that are as wanted.
func (c *course) markDown(hosts map[topology.HostID]bool, wanted func(*Fault) bool) {
	for _, index := range c.recent() {
		if f := &c.script.faults[index]; f.Parts.Outage() && wanted(f) {
			for _, host := range f.Parts.Hosts {
				hosts[host] = true
			}
		}
	}
}

// lost tells the members whose hosts are unusable, or have been down since all were last alive.
func (c *course) lost() func(member int) bool {
	hosts := c.unusable()
	c.markDown(hosts, func(f *Fault) bool { return f.At >= c.healthySince })
	return func(member int) bool { return hosts[c.Hosts[member]] }
}

// drop takes members out of the job.
func (c *course) drop(lost func(member int) bool) {
	var hosts []topology.HostID
	var members []schedule.Rank
	for member, rank := range c.members {
		if lost(member) {
			c.Fates[rank] = sim.Died
		} else {
			hosts = append(hosts, c.Hosts[member])
			members = append(members, rank)
		}
	}
	if len(members) < len(c.members) {
		c.Hosts, c.members = hosts, members
		c.regroup()
	}
	switch {
	case len(members) == 0:
		c.fail("no rank is left")
	case !slices.ContainsFunc(c.Roots, func(root schedule.Rank) bool { return c.Fates[root] == sim.Died }):
	case c.RootsHoldData:
		c.fail("the root died, and the only copy of the data with it")
	case c.Policy.Mode != Shrink:
		c.fail("the root died")
	}
}

// replace moves the members whose hosts are unusable to spares, and waits for repairs if there are too few.
func (c *course) replace() {
	for !c.over && c.script.err == nil {
		unusable, stranded := c.unusable(), false
		for _, host := range c.Hosts {
			if !unusable[host] {
				continue
			}
			if spare := slices.IndexFunc(c.Spares, func(h topology.HostID) bool { return !unusable[h] }); spare >= 0 {
				c.move(host, spare)
			} else {
				stranded = true
			}
		}
		if !stranded {
			return
		}
		if repair := c.nextRepair(0, func(d *Damage) bool { return d.Parts.Outage() }); repair < Never {
			c.now = repair
			c.setBack()
			continue
		}
		c.drop(c.lost())
		c.fail("no spare host is left, and none will be repaired; leave some free with job.ranks, or give the failure an end")
	}
}

// move swaps a host with a spare, so that it serves as one when it is repaired.
func (c *course) move(host topology.HostID, spare int) {
	name := c.Health.Fabric().HostName
	c.note(c.now, "%s took the place of %s", name(c.Spares[spare]), name(host))
	for member := range c.Hosts {
		if c.Hosts[member] == host {
			c.Hosts[member] = c.Spares[spare]
		}
	}
	c.Spares = append(slices.Delete(c.Spares, spare, spare+1), host)
	c.regroup()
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
