// Package crowd moves many flows at rates that are close to max-min fair, for far less than keeping them exactly so.
//
// Each resource has a level, and a flow runs at the lowest level on its path, or at its limit. In a sweep each resource
// takes the level that would fill it, given the flows that are held elsewhere, and then all flows take their rates.
// This is the iteration of Charny, Clark and Jain (1995), whose fixed point is max-min fair. It starts from the last
// levels, so one or two sweeps mostly do.
//
// Flows come and go at their own times, but levels change only in an update, which ends a batch of such changes.
// The new rates are backdated, those of new flows to their starts and the rest to the mean time of the batch,
// so that what one change is late by another is early by.
package crowd

import (
	"github.com/fabricsim/fabricsim/sim/internal/pool"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Crowd holds flows and resources. Rates are in bytes per picosecond.
type Crowd struct {
	// flows and uses lie in the order in which they came. Those that have gone leave gaps for a while.
	flows     []flow
	uses      []Use
	places    []int32 // in flows, by ID
	resources pool.Pool[ResourceID, resource]
	size      int
	batch
}

type flow struct {
	// left is the bytes still to move at the time since.
	left, rate, limit float64
	since             units.Time
	firstUse, endUse  int32
	// id is zero once it has gone.
	id      network.ID
	perByte float32 // one over its size
}

func (f *flow) leftAt(now units.Time) float64 { return f.left - f.rate*float64(now-f.since) }

// New makes an empty crowd.
func New(now units.Time) *Crowd { return &Crowd{batch: firstBatch(now)} }

// Size is the number of flows.
func (c *Crowd) Size() int { return c.size }

// Add starts a flow, at the present levels. Its first use is that of its source, and it must have one.
func (c *Crowd) Add(id network.ID, now units.Time, bytes, limit float64, uses []Use) {
	resources := c.resources.Items
	for _, u := range uses {
		resources[u.Resource].weight += float64(u.Weight)
		resources[u.Resource].users++
	}
	resources[uses[0].Resource].isSource = true
	c.places = pool.Reach(c.places, int(id))
	c.places[id] = int32(len(c.flows))
	c.flows = append(c.flows, flow{
		left: bytes, rate: place(resources, uses, limit), limit: limit, since: now,
		firstUse: int32(len(c.uses)), endUse: int32(len(c.uses) + len(uses)),
		id: id, perByte: float32(1 / max(bytes, 1)),
	})
	c.uses = append(c.uses, uses...)
	c.size++
	c.noteChange(now)
}

// Remove deletes a flow, and with it the resources that only it used.
func (c *Crowd) Remove(id network.ID, now units.Time) {
	f := &c.flows[c.places[id]]
	for _, u := range c.usesOf(f) {
		r := &c.resources.Items[u.Resource]
		r.drop(f.rate, float64(u.Weight))
		if r.users == 0 {
			c.resources.Give(u.Resource)
		}
	}
	f.id = 0
	c.size--
	c.noteChange(now)
}

// Resize gives a resource a new capacity from now on. The caller must update at the same instant.
func (c *Crowd) Resize(id ResourceID, capacity float64, now units.Time) {
	if now > c.updated {
		c.Update(now)
	}
	c.resources.Items[id].capacity = capacity
}

func (c *Crowd) usesOf(f *flow) []Use { return c.uses[f.firstUse:f.endUse] }

// Left is the bytes that a flow has still to move.
func (c *Crowd) Left(id network.ID, now units.Time) float64 {
	return max(0, c.flows[c.places[id]].leftAt(now))
}

// Prospect is how long a new flow is likely to take. That is sure enough if it has many rivals or none.
func (c *Crowd) Prospect(id network.ID) (duration units.Time, isSure bool) {
	f := &c.flows[c.places[id]]
	rate := f.limit
	for _, u := range c.usesOf(f) {
		rate = min(rate, c.resources.Items[u.Resource].nextLevel())
	}
	return units.Picoseconds(f.left / rate), !hasFewRivals(rate, f.limit)
}

// hasFewRivals reports whether a flow would feel one more or less.
func hasFewRivals(rate, limit float64) bool {
	const many = 16
	return many*rate > limit && isHeldBack(rate, limit)
}

func isHeldBack(rate, limit float64) bool { return rate < 0.999*limit }
