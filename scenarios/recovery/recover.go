package recovery

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// maxSetbacks is how often in a row a job may lose work before it is given up.
const maxSetbacks = 1000

// conclude acts on how a round that was simulated in detail ended.
func (c *course) conclude(attempt Attempt) {
	took := seconds(attempt.Time)
	if c.succeeded(attempt) {
		c.bury(attempt.Loss)
		c.advance(1, took)
		return
	}
	// A round that a fault has ended must not seem, by rounding, to end before it.
	for c.now += took; c.script.err == nil && c.script.firstAfter(c.now) <= c.now+c.grain(); {
		c.now = c.script.firstAfter(c.now)
		c.recent(c.now)
	}
	switch loss := attempt.Loss; {
	case loss.BrokenTree && c.awaitTrees(took):
		c.healthySince = c.now
		c.note(c.now, "multicast trees were rebuilt, and the operation started again")
		c.setBack()
	case attempt.Replan && loss.Fates[slices.Index(c.members, c.Root)] != sim.Died:
		c.drop(func(member int) bool { return loss.Fates[member] == sim.Died })
		if c.pause(seconds(c.Policy.Recompute + c.Policy.Install)) {
			c.note(c.now, "multicast trees were rebuilt over the survivors, and the operation started again")
		} else {
			c.drop(c.lost())
		}
	case c.Policy.Mode.Recovers():
		c.recover()
	default:
		c.fail("%s", loss.Symptom)
		for member, fate := range loss.Fates {
			// Under None the job does not abort, and who finished an earlier round has not finished the job.
			if fate == sim.Aborted && c.Policy.Mode == None || fate == sim.Finished && c.done+1 < c.Rounds {
				fate = c.unfinished()
			}
			c.Fates[c.members[member]] = fate
		}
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
	repair := c.nextRepair(seconds(c.Policy.Rerouting()) + c.grain())
	if patience := seconds(c.Policy.Timeout.Times(c.Policy.Retries + 1)); repair == Never || patience > 0 && repair > c.now+patience {
		return false
	}
	return c.pause(repair - c.now)
}

// nextRepair is the earliest time, still to come, that lies the given delay after the end of a fault.
func (c *course) nextRepair(delay units.Seconds) units.Seconds {
	repair := Never
	for _, index := range c.recent(c.now) {
		if at := c.script.faults[index].Until + delay; at > c.now {
			repair = min(repair, at)
		}
	}
	return repair
}

// bury has the ranks that died in a round stay dead beside the others.
func (c *course) bury(loss *sim.Loss) {
	for member := 0; loss != nil && member < len(loss.Fates); member++ {
		if rank := c.members[member]; loss.Fates[member] == sim.Died && c.Fates[rank] != sim.Died {
			c.Fates[rank], c.ghosts = sim.Died, append(c.ghosts, c.Hosts[member])
			clear(c.steady)
		}
	}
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
	if c.setbacks++; c.setbacks > maxSetbacks {
		c.fail("it lost its work %d times in a row", maxSetbacks)
	}
}

// recover gets the job going again after a loss, and again if another interrupts that.
func (c *course) recover() {
	p := &c.Policy
	for c.setBack(); !c.over; c.setBack() {
		c.calm = calm{}
		if p.Mode == Blank || p.Mode == Shrink {
			c.drop(c.lost())
		} else {
			c.replace()
		}
		cost, how := c.price()
		if !c.over && c.pause(cost) {
			if c.Recoveries++; p.Mode == Checkpoint {
				c.done = c.saved
			}
			c.note(c.now, "%s", how)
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
		return p.Restart + units.Seconds(replayed)*seconds(c.Compute), fmt.Sprintf("the lost ranks replayed %d iterations", c.done-c.saved)
	default:
		return p.Notify, fmt.Sprintf("the job went on with %d ranks, and the iteration started again", len(c.members))
	}
}

// pause lets time pass. If a member's host fails meanwhile, it stops when that is noticed, and returns false.
func (c *course) pause(duration units.Seconds) bool {
	end := c.now + duration
	if c.calm.until <= end {
		for _, index := range c.recent(end) {
			f := &c.script.faults[index]
			if f.At > c.now && f.At < end && f.Parts.Outage() && slices.ContainsFunc(f.Parts.Hosts, c.runsMember) {
				c.healthySince, c.now, c.Causes = c.now, f.At+seconds(c.Policy.Detection), []string{f.String()}
				return false
			}
		}
	}
	c.now, c.healthySince = end, end
	return true
}

func (c *course) runsMember(host topology.HostID) bool { return slices.Contains(c.Hosts, host) }

// unusable marks the hosts that are now down or cut off.
func (c *course) unusable() map[topology.HostID]bool {
	health, unusable := c.Health.Clone(), map[topology.HostID]bool{}
	for _, index := range c.recent(c.now) {
		if f := &c.script.faults[index]; f.Until > c.now && f.Parts.Outage() {
			f.Parts.Apply(health)
			for _, host := range f.Parts.Hosts {
				unusable[host] = true
			}
		}
	}
	for _, host := range health.Unreachable() {
		unusable[host] = true
	}
	return unusable
}

// lost tells the members whose hosts are unusable, or have been down since all were last alive.
func (c *course) lost() func(member int) bool {
	hosts := c.unusable()
	for _, index := range c.recent(c.now) {
		if f := &c.script.faults[index]; f.At >= c.healthySince && f.Parts.Outage() {
			for _, host := range f.Parts.Hosts {
				hosts[host] = true
			}
		}
	}
	return func(member int) bool { return hosts[c.Hosts[member]] }
}

// drop takes members out of the job.
func (c *course) drop(lost func(member int) bool) {
	hosts, members := c.Hosts[:0:0], c.members[:0:0]
	for member, rank := range c.members {
		if lost(member) {
			c.Fates[rank] = sim.Died
		} else {
			hosts, members = append(hosts, c.Hosts[member]), append(members, rank)
		}
	}
	c.Hosts, c.members = hosts, members
	clear(c.steady)
	switch {
	case len(members) == 0:
		c.fail("no rank is left")
	case c.Root >= 0 && c.Fates[c.Root] == sim.Died && c.Policy.Mode != Shrink:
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
		if repair := c.nextRepair(0); repair < Never {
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
	clear(c.steady)
}

func (c *course) fail(format string, details ...any) {
	c.over, c.Reason = true, fmt.Sprintf(format, details...)
	for _, rank := range c.members {
		if c.Fates[rank] != sim.Died {
			c.Fates[rank] = c.unfinished()
		}
	}
}
