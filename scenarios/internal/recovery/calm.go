package recovery

import (
	"fmt"
	"slices"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// calm is a stretch of time in which neither the fabric nor what is known of it changes, as far as that
// concerns the jobs.
type calm struct {
	since, until units.Seconds
	// faults is empty if the jobs run as on the intact fabric. Its times count from the survey.
	faults []sim.Fault
	// key is the same for stretches in which the jobs run alike.
	key []byte
}

// concern says which faults can touch the jobs.
type concern struct {
	fabric *topology.Fabric
	hosts  *bitset.BitSet
	// links is nil if routes have changed, so that any link may be in use.
	links *bitset.BitSet
}

func (c *concern) includes(d *Damage) bool {
	if d.Parts.Hosts != nil {
		return slices.ContainsFunc(d.Parts.Hosts, func(host topology.HostID) bool { return c.hosts.Test(uint(host)) })
	}
	return c.links == nil || slices.ContainsFunc(d.Parts.Cables(c.fabric), func(link topology.LinkID) bool { return c.links.Test(uint(link)) })
}

// lags lists how long after a change each party acts on it. Only a cut needs anybody to act.
func (c *course) lags(d *Damage) []units.Seconds {
	if !d.Parts.CutsLinks() {
		return []units.Seconds{0}
	}
	return []units.Seconds{0, units.SecondsOf(c.Policy.Failover), units.SecondsOf(c.Policy.Rerouting())}
}

// settling is how long the fabric takes to respond to a change.
func (c *course) settling() units.Seconds {
	return units.SecondsOf(max(c.Policy.Rerouting(), c.Policy.Failover))
}

// recent lists the faults that have begun, and may still matter.
func (c *course) recent() []int {
	return c.script.between(min(c.healthySince, c.now-c.settling()-c.grain()), c.now)
}

// survey finds the calm that the present lies in, looking no further than the horizon.
func (c *course) survey(used *bitset.BitSet, horizon units.Seconds) calm {
	matter := concern{fabric: c.Health.Fabric(), hosts: c.occupied, links: used}
	recent := c.recent()
	for _, index := range recent {
		if f := c.script.faults[index]; f.Parts.CutsLinks() && matter.includes(f.Damage) {
			matter.links = nil
		}
	}
	state := calm{since: c.startedAt, until: horizon}
	for _, index := range recent {
		if f := c.script.faults[index]; matter.includes(f.Damage) {
			c.observe(&state, f)
		}
	}
	state.until = min(state.until, c.script.next(c.now, state.until, matter.includes).At)
	return state
}

// observe adds a fault that has begun to a calm.
func (c *course) observe(state *calm, f Fault) {
	var knownTo []bool
	for _, lag := range c.lags(f.Damage) {
		for _, edge := range []units.Seconds{f.At + lag, f.Until + lag} {
			if edge <= c.now {
				state.since = max(state.since, edge)
			} else {
				state.until = min(state.until, edge)
			}
		}
		knownTo = append(knownTo, f.At+lag <= c.now && c.now < f.Until+lag)
	}
	if f.At >= c.healthySince && f.Parts.KillsHosts() {
		state.until = c.now // Its ranks are dead, even if it is back.
	}
	if f.Until > c.now && f.Parts.Slowdown == sim.Frozen {
		state.until = c.now // Nothing is steady until it ends.
	}
	if !slices.Contains(knownTo, true) {
		return
	}
	fault := f.relative(c.now)
	if f.Until > c.now {
		fault.Until = units.Forever
	}
	state.faults = append(state.faults, fault)
	state.key = fmt.Append(state.key, f.Name, f.Effect, knownTo, f.At < c.startedAt)
}
