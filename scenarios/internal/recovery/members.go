package recovery

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
)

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
