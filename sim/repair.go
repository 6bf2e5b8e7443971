package sim

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// detour is a broken group's repair. It serves for as long as it works.
type detour struct {
	schedule.Detour
	readyAt units.Time
	// err says why there is none yet, and hopeless is set if there never will be.
	err      error
	hopeless bool
	reported bool
}

// staging is a transfer that goes by a detour.
type staging struct {
	stages [][]schedule.Group
	// carrying counts the transfers of the present stage that have yet to arrive.
	carrying int
}

func (s *simulation) groupWorks(j *job, group *schedule.Group) bool {
	return s.faults.live.PathUp(group.Channels) &&
		(j.noticeAt == nil || !slices.ContainsFunc(group.Sinks, j.isDead) && !slices.ContainsFunc(group.Sources, j.isDead))
}

// mayLaunchGroup reports whether a transfer's tree is whole. If not, it takes the transfer over.
func (s *simulation) mayLaunchGroup(id network.ID) bool {
	j, _ := s.message(id)
	if s.groupWorks(j, s.groups.inFlight[id].group) {
		return true
	}
	s.faults.stalls[id], s.faults.due, s.messages.Items[id].streaming = stall{}, true, false
	return false
}

// restartGroup launches the rest of a transfer that was stopped.
func (s *simulation) restartGroup(id network.ID) {
	s.releaseGroup(s.groups.inFlight[id].group)
	s.launchGroup(id)
}

// reviewGroup decides what becomes of a transfer whose tree is broken.
func (s *simulation) reviewGroup(id network.ID) {
	f, group := s.faults, s.groups.inFlight[id].group
	j, _ := s.message(id)
	switch {
	case s.groupWorks(j, group):
		delete(f.stalls, id)
		s.launchGroup(id)
	case slices.ContainsFunc(group.Sources, j.isDead):
		s.abandonGroup(id)
	case f.Repair != nil:
		s.mend(id, s.detourOf(j, group))
	case j.index > 0:
		s.abandonGroup(id)
	case !f.routes.Health().PathUp(group.Channels) || s.routesKnowOfDeath(j, group) || f.nextChange == units.Forever:
		brokenOnly := f.loss == nil
		s.lose(s.culprits(group.Channels), "a multicast tree is broken")
		f.loss.BrokenTree, f.over = brokenOnly, true
	}
}

// routesKnowOfDeath reports whether the subnet manager has had time to act on the death of a sink.
func (s *simulation) routesKnowOfDeath(j *job, group *schedule.Group) bool {
	f := s.faults
	return slices.ContainsFunc(group.Sinks, func(rank schedule.Rank) bool {
		return j.isDead(rank) && j.since[rank]+f.Rerouting() <= s.kernel.Now()
	})
}

func (s *simulation) detourWorks(j *job, d *detour) bool {
	return !slices.ContainsFunc(slices.Concat(d.Stages...), func(g schedule.Group) bool { return !s.groupWorks(j, &g) })
}

func (s *simulation) detourOf(j *job, group *schedule.Group) *detour {
	f := s.faults
	old := f.detours[group]
	if old != nil && old.err == nil && s.detourWorks(j, old) {
		return old
	}
	d := new(detour)
	f.detours[group] = d
	d.Detour, d.err = s.repair(j, group, f.live)
	if d.err == nil && !s.detourWorks(j, d) {
		d.err = errors.New("the new tree is broken too")
	}
	if d.err != nil {
		_, lasting := s.repair(j, group, s.ruin().health)
		d.hopeless = lasting != nil || f.nextChange == units.Forever
		return d
	}
	// Work on it begins when the need for it, or the chance of it, has been noticed.
	since := s.kernel.Now()
	if old == nil || old.err == nil {
		since = s.brokenSince(j, group, old)
	}
	d.readyAt = since + f.Detection + units.Picoseconds(d.Changed*float64(f.Recompute+f.Install))
	return d
}

func (s *simulation) repair(j *job, group *schedule.Group, health *topology.Health) (schedule.Detour, error) {
	health = health.Clone()
	for rank := range j.noticeAt {
		health.FailHost(j.Hosts[rank])
	}
	return s.faults.Repair(int(j.index), group, health)
}

// brokenSince is the time of the latest fault that has struck a group or its earlier detour.
func (s *simulation) brokenSince(j *job, group *schedule.Group, old *detour) units.Time {
	groups := []schedule.Group{*group}
	if old != nil {
		groups = append(groups, slices.Concat(old.Stages...)...)
	}
	since := LongAgo
	for _, g := range groups {
		for _, culprit := range s.faults.actual.Silencing(g.Channels) {
			since = max(since, culprit.At)
		}
		for _, rank := range g.Sinks {
			if j.isDead(rank) {
				since = max(since, j.since[rank])
			}
		}
	}
	return since
}

func (s *simulation) mend(id network.ID, d *detour) {
	f, now := s.faults, s.kernel.Now()
	j, _ := s.message(id)
	switch {
	case d.err != nil && !d.hopeless: // A later change may help.
		f.waited = f.waited || j.index == 0
	case d.err != nil:
		s.giveUpGroup(id, "a multicast tree cannot be repaired: "+d.err.Error())
	case now >= d.readyAt:
		if delete(f.stalls, id); !d.reported {
			d.reported = true
			s.report("a multicast tree was repaired")
		}
		s.groups.stagings[id] = &staging{stages: d.Stages}
		j.inFlight-- // Its stages count in its place.
		s.nextStage(id)
	case f.stalls[id].retryAt != d.readyAt:
		f.stalls[id] = stall{retryAt: d.readyAt}
		f.waited = f.waited || j.index == 0
		s.kernel.Schedule(d.readyAt, f.onRetry, int32(id))
	}
}

func (s *simulation) giveUpGroup(id network.ID, symptom string) {
	if j, _ := s.message(id); j.index == 0 {
		s.lose(s.culprits(s.groups.inFlight[id].group.Channels), symptom)
		s.faults.over = s.faults.over || !s.faults.Persevere
	}
	s.abandonGroup(id)
}

func (s *simulation) nextStage(whole network.ID) {
	j, m := s.message(whole)
	st := s.groups.stagings[whole]
	m.when.at = s.kernel.Now()
	if len(st.stages) == 0 {
		delete(s.groups.stagings, whole)
		j.inFlight++
		s.finishGroup(whole)
		return
	}
	stage, part := st.stages[0], *m
	st.stages, st.carrying, part.whole = st.stages[1:], len(stage), whole
	for i := range stage {
		id := s.messages.Take()
		s.messages.Items[id], s.groups.inFlight[id] = part, groupTransfer{group: &stage[i]}
		j.launchWhenReady(id, &s.messages.Items[id])
	}
}

func (s *simulation) stageDelivered(whole network.ID) {
	st := s.groups.stagings[whole]
	if st.carrying--; st.carrying == 0 {
		s.nextStage(whole)
	}
}

// abandonGroup drops a transfer for good. Its sources go on, and its sinks never get it.
func (s *simulation) abandonGroup(id network.ID) {
	j, m := s.message(id)
	delete(s.faults.stalls, id)
	j.inFlight--
	for m.whole != 0 {
		id = m.whole
		m = &s.messages.Items[id]
	}
	transfer := s.groups.inFlight[id]
	for _, part := range transfer.parts {
		if part.Sent {
			j.complete(s.posts.Items[part.Handle].waiter, &moment{at: s.kernel.Now()}, 0)
		}
	}
	s.groups.inFlight[id] = groupTransfer{group: transfer.group}
}
