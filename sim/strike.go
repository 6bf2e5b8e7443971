package sim

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/event"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// faults is the state of a run in which things fail.
type faults struct {
	*Faults
	// The fabric as it is, as hosts see it when they pick a rail, and as the routes and the job do.
	actual, rails, routes, noticed view
	// due is set from the moment that a view may have changed until that is dealt with.
	due bool
	// lastChange is when a fault last began or ended, and end when the last view will change.
	lastChange, end units.Time
	stalls          map[network.ID]stall
	detours         map[*schedule.Group]*detour
	slowings        map[topology.HostID][]*Fault
	loss            *Loss
	over            bool
	events          []Event
	onRetry         event.Kind
}

// view is the faults as they were some time ago.
type view struct {
	delay  units.Time
	next   int
	active []int
	health *topology.Health
}

// catchUp moves the view on, and returns the faults that began or ended for it.
func (v *view) catchUp(list []Fault, now units.Time, base *topology.Health) (changed []int) {
	then := now - v.delay
	v.active = slices.DeleteFunc(v.active, func(i int) bool {
		if list[i].Until <= then {
			changed = append(changed, i)
		}
		return list[i].Until <= then
	})
	for ; v.next < len(list) && list[v.next].At <= then; v.next++ {
		if list[v.next].Until > then {
			v.active, changed = append(v.active, v.next), append(changed, v.next)
		}
	}
	if changed != nil || v.health == nil {
		v.health = base.Clone()
		for _, i := range v.active {
			list[i].Apply(v.health)
		}
	}
	return changed
}

// expectFaults prepares for the faults of a run, and lets those of the past strike.
func (s *simulation) expectFaults(c Config) error {
	if c.Health == nil || c.Faults.Reroute == nil {
		return errors.New("a run with faults needs Health and Reroute")
	}
	f := &faults{Faults: c.Faults, stalls: map[network.ID]stall{}, detours: map[*schedule.Group]*detour{}}
	f.lastChange = LongAgo
	f.rails.delay, f.routes.delay, f.noticed.delay = f.Failover, f.Rerouting(), f.Detection
	s.faults, s.baseHealth, f.onRetry = f, c.Health, s.kernel.Handle(s.retry)
	onChange := s.kernel.Handle(func(int32) { f.due = true })
	for _, fault := range f.List {
		for _, edge := range []units.Time{fault.At, fault.Until} {
			for _, v := range []*view{&f.actual, &f.rails, &f.routes, &f.noticed} {
				if at := edge + v.delay; edge < units.Forever-v.delay && at > 0 {
					s.kernel.Schedule(at, onChange, 0)
					f.end = max(f.end, at)
				}
			}
		}
	}
	s.expectSlowings()
	s.strike()
	return s.err
}

// strike brings the fabric and all views of it up to the present.
func (s *simulation) strike() {
	f, now := s.faults, s.kernel.Now()
	f.due = false
	changed := f.actual.catchUp(f.List, now, s.baseHealth)
	railsChanged := f.rails.catchUp(f.List, now, s.baseHealth) != nil
	if slices.ContainsFunc(f.routes.catchUp(f.List, now, s.baseHealth), f.cutsLinks) {
		router, err := f.Reroute(f.routes.health)
		if s.fail(err); err != nil {
			return
		}
		if s.router, railsChanged = router, true; now > 0 {
			s.report("new routes were installed")
		}
	}
	if changed != nil {
		for _, index := range changed {
			f.lastChange = max(f.lastChange, f.List[index].latestEdge(now))
		}
		s.silenceDeadHosts()
		*s.setting.Health = *f.actual.health
		clear(f.detours)
		s.killRanks(changed)
		s.interrupt(changed)
	}
	f.noticed.catchUp(f.List, now, s.baseHealth)
	s.noticeDeaths()
	s.reviewStalls()
	if railsChanged {
		s.respreadStripes()
	}
}

// silenceDeadHosts takes their links down too, which no route needs to know.
func (s *simulation) silenceDeadHosts() {
	f := s.faults
	for _, index := range f.actual.active {
		if fault := &f.List[index]; fault.Outage() && fault.Hosts != nil {
			for _, link := range fault.Cables(s.fabric) {
				f.actual.health.FailLink(link)
			}
		}
	}
}

func (f *faults) cutsLinks(index int) bool {
	fault := &f.List[index]
	return fault.Outage() && len(fault.Links)+len(fault.Nodes) > 0
}

// interrupt stops what crosses the parts that changed, and starts it again as far as it can go on.
func (s *simulation) interrupt(changed []int) {
	touched := map[topology.LinkID]bool{}
	for _, index := range changed {
		for _, link := range s.faults.List[index].Cables(s.fabric) {
			touched[link] = true
		}
	}
	stopped := s.network.Crossing(func(c topology.Channel) bool { return touched[c.Link()] })
	for _, id := range stopped {
		s.messages.Items[id].keep(s.network.Stop(id), &s.Link, s.kernel.Now())
	}
	s.slowLinks()
	for _, link := range slices.Sorted(maps.Keys(touched)) {
		s.network.LinkChanged(link)
	}
	before := len(s.faults.stalls)
	for _, id := range stopped {
		if m := &s.messages.Items[id]; m.kind == grouped {
			s.restartGroup(id)
		} else {
			s.transmit(id, m)
		}
	}
	if stalled := len(s.faults.stalls) - before; stalled > 0 {
		s.report("transfers stalled: %d", stalled)
	}
}

func (s *simulation) slowLinks() {
	clear(s.setting.Slowed)
	for _, index := range s.faults.actual.active {
		fault := &s.faults.List[index]
		for i := 0; fault.Rate > 0 && i < len(fault.Links); i++ {
			s.setting.Slowed[fault.Links[i]] = min(fault.Rate, s.setting.Capacity(fault.Links[i].Up()))
		}
	}
}

// holdToSlowedLinks limits the transfer being put together to what its links carry now.
func (s *simulation) holdToSlowedLinks() {
	for i := 0; len(s.setting.Slowed) > 0 && i < len(s.transfer.Channels); i++ {
		s.transfer.Rate = min(s.transfer.Rate, s.setting.Capacity(s.transfer.Channels[i]))
	}
}

func (s *simulation) report(format string, details ...any) {
	s.faults.events = append(s.faults.events, Event{s.kernel.Now(), fmt.Sprintf(format, details...)})
}

// culprits finds the active faults that silence one of the channels.
func (s *simulation) culprits(channels []topology.Channel) (found []int) {
	for _, index := range s.faults.actual.active {
		fault := &s.faults.List[index]
		links := fault.Cables(s.fabric)
		if fault.Outage() && slices.ContainsFunc(channels, func(c topology.Channel) bool { return slices.Contains(links, c.Link()) }) {
			found = append(found, index)
		}
	}
	if found == nil { // With no route to look at, all that is down shares the blame.
		found = slices.DeleteFunc(slices.Clone(s.faults.actual.active), func(i int) bool { return !s.faults.cutsLinks(i) })
	}
	return found
}
