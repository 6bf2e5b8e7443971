package recovery

import (
	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology/units"
)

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
