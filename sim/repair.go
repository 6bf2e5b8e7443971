package sim

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// detour is a broken group's repair, for the present state of the fabric.
type detour struct {
	schedule.Detour
	readyAt  units.Time
	err      error
	reported bool
}

// staging is a transfer that goes by a detour.
type staging struct {
	stages [][]schedule.Group
	// carrying counts the transfers of the present stage that have yet to arrive.
	carrying int
}

func (s *simulation) groupWorks(j *job, group *schedule.Group) bool {
	return s.faults.actual.health.PathUp(group.Channels) &&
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
	f, now, group := s.faults, s.kernel.Now(), s.groups.inFlight[id].group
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
	case !f.routes.health.PathUp(group.Channels) || now >= f.end:
		brokenOnly := f.loss == nil
		s.lose(s.culprits(group.Channels), "a multicast tree is broken")
		f.loss.BrokenTree, f.over = brokenOnly, true
	}
}

func (s *simulation) detourOf(j *job, group *schedule.Group) *detour {
	f := s.faults
	if f.detours[group] == nil {
		health := f.actual.health.Clone()
		for rank := range j.noticeAt {
			health.FailHost(j.Hosts[rank])
		}
		d := new(detour)
		d.Detour, d.err = f.Repair(int(j.index), group, health)
		if d.err == nil && slices.ContainsFunc(slices.Concat(d.Stages...), func(g schedule.Group) bool { return !s.groupWorks(j, &g) }) {
			d.err = errors.New("the new tree is broken too")
		}
		d.readyAt = f.lastChange + f.Detection + units.Picoseconds(d.Changed*float64(f.Recompute+f.Install))
		f.detours[group] = d
	}
	return f.detours[group]
}

func (s *simulation) mend(id network.ID, d *detour) {
	f, now := s.faults, s.kernel.Now()
	j, _ := s.message(id)
	switch {
	case d.err != nil && now < f.end: // A later change may help.
	case d.err != nil:
		if j.index == 0 {
			s.lose(s.culprits(s.groups.inFlight[id].group.Channels), "a multicast tree cannot be repaired: "+d.err.Error())
			f.over = f.over || !f.Persevere
		}
		s.abandonGroup(id)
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
		s.kernel.Schedule(d.readyAt, f.onRetry, int32(id))
	}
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
