package crowd

import (
	"math"

	"github.com/fabricsim/fabricsim/topology/units"
)

// Sweeps end when the resources are, on average, this close to full. The next batches make up for the rest.
const tolerance, mostSweeps = 0.01, 20

// boldSweeps is the number after which levels are taken to swing to and fro, and are damped.
const boldSweeps = 2

// Update ends the batch, and gives the flows new rates. It returns how often it looked at a flow or did as much work.
func (c *Crowd) Update(now units.Time) (visits int) {
	if len(c.flows) > c.size+c.size/2 {
		c.compact()
	}
	from, horizon := c.middle(now), now.Plus(c.longestNext())
	var (
		flows pulse
		state fit
	)
	for sweep := range mostSweeps {
		visits += len(c.flows) + len(c.resources.Items)/4
		c.relevel(sweep)
		flows = c.sweep(from, horizon)
		state = c.fit()
		if state.misfit < tolerance {
			break
		}
	}
	c.begin(now, flows.usualTime(c.size), state.idle)
	return visits
}

// compact closes the gaps that flows have left.
func (c *Crowd) compact() {
	var kept, end int32
	for i := range c.flows {
		if c.flows[i].id == 0 {
			continue
		}
		f := &c.flows[kept]
		*f = c.flows[i]
		c.places[f.id] = kept
		kept++
		count := int32(copy(c.uses[end:], c.usesOf(f)))
		f.firstUse, f.endUse = end, end+count
		end += count
	}
	c.flows, c.uses = c.flows[:kept], c.uses[:end]
}

func (c *Crowd) relevel(sweep int) {
	for i := range c.resources.Items {
		r := &c.resources.Items[i]
		if r.users == 0 {
			continue
		}
		if sweep == 0 {
			r.repay()
		}
		level := r.nextLevel()
		if sweep >= boldSweeps {
			level = r.halfwayTo(level)
		}
		r.level = level
		r.sums = [2]float64{}
		r.fastest = 0
	}
}

// sweep gives all flows their rates, which for those of earlier batches hold from the given time.
// It lists the flows that then end by the horizon.
func (c *Crowd) sweep(from, horizon units.Time) (p pulse) {
	resources, uses, updated, ending := c.resources.Items, c.uses, c.updated, c.ending[:0]
	for i := range c.flows {
		f := &c.flows[i]
		if f.id == 0 {
			continue
		}
		if f.since <= updated {
			f.left, f.since = f.leftAt(from), from
		}
		f.rate = place(resources, uses[f.firstUse:f.endUse], f.limit)
		if f.leftAt(horizon) <= 0 {
			ending = append(ending, int32(i))
		}
		frequency := f.rate * float64(f.perByte)
		p.all += frequency
		if hasFewRivals(f.rate, f.limit) {
			p.squares += frequency * frequency
		}
	}
	c.ending = ending
	return p
}

// fit says how well the rates fill the resources.
type fit struct {
	// misfit is the share by which those that should be full miss that, on average over their flows.
	misfit float64
	// idle is the share of the sources' capacity that is unused.
	idle float64
}

// fit also notes each resource's excess.
func (c *Crowd) fit() fit {
	var misses, users, unused, sources float64
	for i := range c.resources.Items {
		r := &c.resources.Items[i]
		if r.users == 0 {
			continue
		}
		taken := r.sums[load] + r.sums[held]*r.level
		if r.isSource {
			unused += r.capacity - taken
			sources += r.capacity
		}
		if taken <= r.room && r.sums[held] == 0 {
			r.debt, r.excess = 0, 0
			continue
		}
		excess := (taken - r.room) / r.capacity
		r.excess = float32(excess)
		misses += math.Abs(excess) * float64(r.users)
		users += float64(r.users)
	}
	if sources == 0 {
		return fit{}
	}
	return fit{misfit: misses / max(users, 1), idle: unused / sources}
}
