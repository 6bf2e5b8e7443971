package faults

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Fabric is a fabric under faults: as it is, and as each party knows it.
type Fabric struct {
	// Rails is the fabric as hosts see it when they pick a rail, and Routes as the subnet manager does.
	Actual, Rails, Routes *View
	// Noticed is the fabric as jobs know it, if any acts on that.
	Noticed *View
	// Live is the actual fabric with the links of dead hosts down too, which no route needs to know.
	Live *topology.Health
	// Intact routes the fabric as it is without these faults.
	Intact routing.Router
	// Reroute makes the router for another state of health.
	Reroute func(*topology.Health) routing.Router
	ruin    ruin
}

// ruin is the fabric with only the faults that never end, once all concerned know of them. What cannot
// get through it waits in vain, whatever else is yet to fail or return.
type ruin struct {
	health *topology.Health
	router routing.Router
}

// Change is what catching up with the present has found.
type Change struct {
	// Faults have begun or ended.
	Faults []Entry
	// Rerouted is set if the routes are out of date, and Rails if hosts may now pick other rails.
	Rerouted, Rails bool
}

// CatchUp brings all views up to the present.
func (f *Fabric) CatchUp(now units.Time) Change {
	change := Change{Faults: f.Actual.CatchUp(now)}
	routes, rails := f.Routes.CatchUp(now), f.Rails.CatchUp(now)
	f.Noticed.CatchUp(now)
	if slices.ContainsFunc(routes, cutsForGood) || slices.ContainsFunc(rails, cutsForGood) {
		f.ruin = ruin{}
	}
	change.Rerouted = slices.ContainsFunc(routes, cutsLinks)
	change.Rails = change.Rerouted || len(rails) > 0
	if len(change.Faults) > 0 {
		f.silenceDeadHosts()
	}
	return change
}

func cutsLinks(e Entry) bool   { return e.CutsLinks() }
func cutsForGood(e Entry) bool { return e.CutsLinks() && e.Until == units.Forever }

func (f *Fabric) silenceDeadHosts() {
	f.Live.Restore(f.Actual.Health())
	for _, entry := range f.Actual.Active {
		if !entry.KillsHosts() {
			continue
		}
		for _, link := range entry.Cables(f.Live.Fabric()) {
			f.Live.FailLink(link)
		}
	}
}

// NextChange is when any view will next change, or Forever.
func (f *Fabric) NextChange() units.Time {
	return min(f.Actual.NextChange(), f.Rails.NextChange(), f.Routes.NextChange(), f.Noticed.NextChange())
}

// ListSlowed fills in the links that run below their rate.
func (f *Fabric) ListSlowed(slowed map[topology.LinkID]units.Rate) {
	clear(slowed)
	for _, entry := range f.Actual.Active {
		if entry.Rate == 0 {
			continue
		}
		for _, link := range entry.Links {
			if entry.Rate < cmp.Or(slowed[link], f.Live.Fabric().Spec(link).Rate) {
				slowed[link] = entry.Rate
			}
		}
	}
}

// Culprits finds the active faults that silence one of the channels. If none does, all that cut links share the blame.
func (f *Fabric) Culprits(channels []topology.Channel) []Entry {
	if found := f.Actual.Silencing(channels); found != nil {
		return found
	}
	return slices.DeleteFunc(slices.Clone(f.Actual.Active), func(e Entry) bool { return !e.CutsLinks() })
}

// Ruin is the health that is left for good.
func (f *Fabric) Ruin() *topology.Health {
	if f.ruin.health == nil {
		slowest := f.Routes
		if f.Rails.delay > f.Routes.delay {
			slowest = f.Rails
		}
		health := slowest.ForGood()
		f.ruin = ruin{health, f.Reroute(health)}
	}
	return f.ruin.health
}

// MayEverJoin reports whether some path between two hosts is left for good.
func (f *Fabric) MayEverJoin(from, to topology.HostID) bool {
	health := f.Ruin()
	fabric := f.Live.Fabric()
	var path []topology.Channel
	for a := range fabric.Rails(from) {
		for b := range fabric.Rails(to) {
			path = f.ruin.router.Route(path[:0], fabric.NIC(from, a), fabric.NIC(to, b))
			if len(path) > 0 && health.PathUp(path) {
				return true
			}
		}
	}
	return false
}
