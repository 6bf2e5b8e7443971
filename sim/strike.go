package sim

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// disturbance is the state of a run in which things fail.
type disturbance struct {
	*simulation
	*Faults
	faults.Fabric
	// due is set from the moment that a view may have changed until that is dealt with.
	due bool
	// nextChange is when a view will next change, or Forever.
	nextChange units.Time
	// changed is set too, unless all that has happened is that the fresh transfers have stalled.
	changed           bool
	fresh             []network.ID
	stalls            map[network.ID]stall
	onRetry, onChange event.Kind
}

// disturb prepares a simulation for its faults, and lets those of the past strike.
func disturb(s *simulation, c *Config) error {
	if c.Health == nil || c.Faults.Reroute == nil {
		return errors.New("a run with faults needs Health and Reroute")
	}
	d := &disturbance{simulation: s, Faults: c.Faults, stalls: map[network.ID]stall{}}
	d.Fabric = faults.Fabric{Live: s.setting.Health, Intact: s.router, Reroute: d.reroute}
	d.Actual = faults.NewView(d.At, 0, c.Health)
	d.Routes = faults.NewView(d.At, d.Rerouting(), c.Health)
	d.Rails, d.Noticed = d.Routes, d.Routes
	if slices.ContainsFunc(s.jobs, func(j *job) bool { return j.Adopts }) {
		d.Noticed = faults.NewView(d.At, d.Detection, c.Health)
	}
	if s.rails != nil {
		d.Rails = faults.NewView(d.At, d.Failover, c.Health)
	}
	d.onRetry = s.kernel.Handle(d.retry)
	d.onChange = s.kernel.Handle(func(int32) { d.expectChange() })
	stragglers := faults.NewStragglers(d.At)
	for _, j := range s.jobs {
		j.stragglers = stragglers
		if j.Schedule.Paces != nil && !j.FailsOver {
			then := faults.NewView(d.At, 0, c.Health)
			then.CatchUp(j.Connected - 1)
			j.atConnection = then.Health()
		}
	}
	s.faults = d
	d.strike()
	return s.err
}

// strike brings the fabric and all views of it up to the present.
func (d *disturbance) strike() {
	d.due = false
	change := d.CatchUp(d.kernel.Now())
	if change.Rerouted {
		d.router = staleRoutes{d}
		if d.kernel.Now() > 0 {
			d.report("new routes were installed")
		}
	}
	d.awaitNextChange()
	if len(change.Faults) > 0 {
		d.changed = true
		d.killRanks(change.Faults)
		d.interrupt(change.Faults)
	}
	for _, j := range d.jobs {
		j.excuseTheDead()
		j.noticeDeaths()
	}
	d.reviewStalls()
	if change.Rails && d.rails != nil {
		d.rails.respreadStripes()
	}
}

func (d *disturbance) expectChange() {
	d.due = true
	d.changed = true
}

func (d *disturbance) awaitNextChange() {
	next := d.NextChange()
	if d.Still {
		next = units.Forever
	}
	if next != d.nextChange && next < units.Forever {
		d.kernel.Schedule(next, d.onChange, 0)
	}
	d.nextChange = next
}

// isSettled reports whether nothing more will fail, return or be noticed.
func (d *disturbance) isSettled() bool { return d.nextChange == units.Forever }

// staleRoutes stands in for new routes until one is asked for, since a link may flap many times before that.
type staleRoutes struct{ *disturbance }

func (r staleRoutes) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	r.router = r.reroute(r.Routes.Health().Clone())
	return r.router.Route(path, from, to)
}

func (d *disturbance) reroute(health *topology.Health) routing.Router {
	router, err := d.Faults.Reroute(health)
	if err != nil {
		d.fail(err)
		return d.Intact
	}
	return router
}

// interrupt tells the engine of the links that changed. It stops what crosses a dead one, and starts
// that again as far as it can go on.
func (d *disturbance) interrupt(changed []faults.Entry) {
	var touched []topology.LinkID
	for _, entry := range changed {
		touched = append(touched, entry.Cables(d.fabric)...)
	}
	slices.Sort(touched)
	touched = slices.Compact(touched)
	stopped := append(d.stopOnDeadLinks(touched), d.streams.stopOnStrickenHosts(changed)...)
	d.ListSlowed(d.setting.Slowed)
	for _, link := range touched {
		d.network.LinkChanged(link)
	}
	before := len(d.stalls)
	for _, id := range stopped {
		if m := &d.messages.Items[id]; m.kind == grouped {
			d.groups.restart(id)
		} else {
			d.transmit(id, m)
		}
		d.pinToRail(id, d.kernel.Now())
	}
	if stalled := len(d.stalls) - before; stalled > 0 {
		d.report("transfers stalled: %d", stalled)
	}
}

// stopOnDeadLinks withdraws the transfers that cross one of the sorted links, if that is down.
func (d *disturbance) stopOnDeadLinks(links []topology.LinkID) []network.ID {
	if !slices.ContainsFunc(links, func(link topology.LinkID) bool { return !d.Live.LinkUp(link) }) {
		return nil
	}
	stopped := d.network.Crossing(func(c topology.Channel) bool {
		_, listed := slices.BinarySearch(links, c.Link())
		return listed && !d.Live.LinkUp(c.Link())
	})
	for _, id := range stopped {
		d.keep(id, d.network.Stop(id))
	}
	return stopped
}

// report tells every job of the fabric's response.
func (d *disturbance) report(format string, details ...any) {
	for _, j := range d.jobs {
		j.report(format, details...)
	}
}
