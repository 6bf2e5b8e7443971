package sim

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

// disturbance is the state of a run in which things fail.
type disturbance struct {
	*Faults
	// The fabric as it is, as hosts see it when they pick a rail, and as the routes do.
	actual, rails, routes *faults.View
	stragglers            *faults.Stragglers
	// live is the actual fabric with the links of dead hosts down too, which no route needs to know.
	live *topology.Health
	// intact routes the fabric as it is without these faults.
	intact routing.Router
	// due is set from the moment that a view may have changed until that is dealt with.
	due bool
	// nextChange is when a view will next change, or Forever.
	nextChange units.Time
	stalls     map[network.ID]stall
	detours    map[*schedule.Group]*detour
	ruin       ruin
	loss       *Loss
	over       bool
	// waited is set once the measured job has had to wait for the fabric to respond.
	waited            bool
	events            []Event
	onRetry, onChange event.Kind
}

// expectFaults prepares for the faults of a run, and lets those of the past strike.
func (s *simulation) expectFaults(c Config) error {
	if c.Health == nil || c.Faults.Reroute == nil {
		return errors.New("a run with faults needs Health and Reroute")
	}
	f := &disturbance{Faults: c.Faults, live: s.setting.Health, intact: s.router, stalls: map[network.ID]stall{}, detours: map[*schedule.Group]*detour{}}
	f.actual = faults.NewView(f.At, 0, c.Health)
	f.routes = faults.NewView(f.At, f.Rerouting(), c.Health)
	f.rails = f.routes
	if s.rails.busy != nil {
		f.rails = faults.NewView(f.At, f.Failover, c.Health)
	}
	f.stragglers = faults.NewStragglers(f.At)
	f.onRetry = s.kernel.Handle(s.retry)
	f.onChange = s.kernel.Handle(func(int32) { f.due = true })
	s.faults = f
	for _, j := range s.jobs {
		j.stragglers = f.stragglers
	}
	s.strike()
	return s.err
}

// strike brings the fabric and all views of it up to the present.
func (s *simulation) strike() {
	f, now := s.faults, s.kernel.Now()
	f.due = false
	changed := f.actual.CatchUp(now)
	rerouted := s.updateViews()
	s.awaitNextChange()
	if len(changed) > 0 {
		s.silenceDeadHosts()
		s.killRanks(changed)
		s.interrupt(changed)
	}
	s.noticeDeaths()
	s.reviewStalls()
	if rerouted {
		s.respreadStripes()
	}
}

// updateViews reports whether hosts may now pick other rails.
func (s *simulation) updateViews() bool {
	f, now := s.faults, s.kernel.Now()
	routesChanged := f.routes.CatchUp(now)
	railsChanged := f.rails.CatchUp(now)
	if slices.ContainsFunc(routesChanged, cutsForGood) || slices.ContainsFunc(railsChanged, cutsForGood) {
		f.ruin = ruin{}
	}
	if !slices.ContainsFunc(routesChanged, cutsLinks) {
		return len(railsChanged) > 0
	}
	s.router = staleRoutes{s}
	if now > 0 {
		s.report("new routes were installed")
	}
	return true
}

func cutsLinks(e faults.Entry) bool   { return e.CutsLinks() }
func cutsForGood(e faults.Entry) bool { return e.CutsLinks() && e.Until == units.Forever }

func (s *simulation) awaitNextChange() {
	f := s.faults
	next := min(f.actual.NextChange(), f.rails.NextChange(), f.routes.NextChange())
	if f.Still {
		next = units.Forever
	}
	if next != f.nextChange && next < units.Forever {
		s.kernel.Schedule(next, f.onChange, 0)
	}
	f.nextChange = next
}

// staleRoutes stands in for new routes until one is asked for, since a link may flap many times before that.
type staleRoutes struct{ sim *simulation }

func (r staleRoutes) Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel {
	s := r.sim
	s.router = s.reroute(s.faults.routes.Health().Clone())
	return s.router.Route(path, from, to)
}

func (s *simulation) reroute(health *topology.Health) routing.Router {
	router, err := s.faults.Reroute(health)
	if err != nil {
		s.fail(err)
		return s.faults.intact
	}
	return router
}

func (s *simulation) silenceDeadHosts() {
	f := s.faults
	f.live.Restore(f.actual.Health())
	for _, entry := range f.actual.Active {
		if !entry.KillsHosts() {
			continue
		}
		for _, link := range entry.Cables(s.fabric) {
			f.live.FailLink(link)
		}
	}
}

// interrupt tells the engine of the links that changed. It stops what crosses a dead one, and starts
// that again as far as it can go on.
func (s *simulation) interrupt(changed []faults.Entry) {
	var touched []topology.LinkID
	for _, entry := range changed {
		touched = append(touched, entry.Cables(s.fabric)...)
	}
	slices.Sort(touched)
	touched = slices.Compact(touched)
	stopped := s.stopOnDeadLinks(touched)
	s.slowLinks()
	for _, link := range touched {
		s.network.LinkChanged(link)
	}
	before := len(s.faults.stalls)
	for _, id := range stopped {
		if m := &s.messages.Items[id]; m.kind == grouped {
			s.restartGroup(id)
		} else {
			s.transmit(id, m)
		}
		s.pinToRail(id, s.kernel.Now())
	}
	if stalled := len(s.faults.stalls) - before; stalled > 0 {
		s.report("transfers stalled: %d", stalled)
	}
}

// stopOnDeadLinks withdraws the transfers that cross one of the sorted links, if that is down.
func (s *simulation) stopOnDeadLinks(links []topology.LinkID) []network.ID {
	live := s.faults.live
	if !slices.ContainsFunc(links, func(link topology.LinkID) bool { return !live.LinkUp(link) }) {
		return nil
	}
	stopped := s.network.Crossing(func(c topology.Channel) bool {
		_, listed := slices.BinarySearch(links, c.Link())
		return listed && !live.LinkUp(c.Link())
	})
	for _, id := range stopped {
		s.messages.Items[id].keep(s.network.Stop(id), &s.Link, s.kernel.Now())
	}
	return stopped
}

func (s *simulation) slowLinks() {
	clear(s.setting.Slowed)
	for _, entry := range s.faults.actual.Active {
		if entry.Rate == 0 {
			continue
		}
		for _, link := range entry.Links {
			if entry.Rate < s.setting.Capacity(link.Up()) {
				s.setting.Slowed[link] = entry.Rate
			}
		}
	}
}

func (s *simulation) report(format string, details ...any) {
	if len(s.faults.events) < MaxEvents {
		s.faults.events = append(s.faults.events, Event{s.kernel.Now(), fmt.Sprintf(format, details...)})
	}
}

// culprits finds the active faults that silence one of the channels. If none does, all that cut links share the blame.
func (s *simulation) culprits(channels []topology.Channel) []faults.Entry {
	if found := s.faults.actual.Silencing(channels); found != nil {
		return found
	}
	return slices.DeleteFunc(slices.Clone(s.faults.actual.Active), func(e faults.Entry) bool { return !e.CutsLinks() })
}
