package faults

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// View is the faults as they were some time ago.
type View struct {
	// Active lists the faults that have begun and not ended, in order.
	Active []Entry

	cursor
	delay        units.Time
	base, health *topology.Health
	stale        bool
	changed      []Entry
	// nextEdge is when, in the view's own time, a fault next begins or ends.
	nextEdge units.Time
}

// NewView makes the view of a script that lags by a delay. Base is the fabric without its faults.
func NewView(script Script, delay units.Time, base *topology.Health) *View {
	v := &View{cursor: newCursor(script), delay: delay, base: base, health: base.Clone()}
	v.nextEdge = v.upcoming.At
	return v
}

// CatchUp moves the view on, and returns the faults that began or ended for it. They are valid until the next call.
func (v *View) CatchUp(now units.Time) []Entry {
	then := now - v.delay
	if then < v.nextEdge {
		return nil
	}
	v.changed = v.changed[:0]
	lasting := v.Active[:0]
	for _, entry := range v.Active {
		if entry.Until <= then {
			v.changed = append(v.changed, entry)
		} else {
			lasting = append(lasting, entry)
		}
	}
	v.Active = lasting
	for v.reaches(then) {
		if entry := v.take(); entry.Until > then {
			v.Active = append(v.Active, entry)
			v.changed = append(v.changed, entry)
		}
	}
	v.nextEdge = v.upcoming.At
	for i := range v.Active {
		v.nextEdge = min(v.nextEdge, v.Active[i].Until)
	}
	v.stale = v.stale || len(v.changed) > 0
	return v.changed
}

// NextChange is when the view will next change, or Forever.
func (v *View) NextChange() units.Time {
	if v.nextEdge >= units.Forever-v.delay {
		return units.Forever
	}
	return v.nextEdge + v.delay
}

// NextStart is when the next fault begins, or Forever.
func (v *View) NextStart() units.Time { return v.upcoming.At }

// Health is the fabric as the view has it. It changes in place as the view moves on.
func (v *View) Health() *topology.Health {
	if v.stale {
		v.stale = false
		v.health.Restore(v.base)
		for i := range v.Active {
			v.Active[i].Apply(v.health)
		}
	}
	return v.health
}

// ForGood is the fabric with only those of the view's faults that never end.
func (v *View) ForGood() *topology.Health {
	health := v.base.Clone()
	for i := range v.Active {
		if v.Active[i].Until == units.Forever {
			v.Active[i].Apply(health)
		}
	}
	return health
}

// Silencing lists the outages that silence one of the channels.
func (v *View) Silencing(channels []topology.Channel) (found []Entry) {
	for _, entry := range v.Active {
		if !entry.Outage() {
			continue
		}
		links := entry.Cables(v.base.Fabric())
		if slices.ContainsFunc(channels, func(c topology.Channel) bool { return slices.Contains(links, c.Link()) }) {
			found = append(found, entry)
		}
	}
	return found
}
