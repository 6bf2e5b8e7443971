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

func (g *groups) works(j *job, group *schedule.Group) bool {
	return g.faults.Live.PathUp(group.Channels) &&
		(j.noticeAt == nil || !slices.ContainsFunc(group.Sinks, j.isDead) && !slices.ContainsFunc(group.Sources, j.isDead))
}

// mayLaunch reports whether a transfer's tree is whole. If not, it takes the transfer over.
func (g *groups) mayLaunch(id network.ID) bool {
	j, _ := g.message(id)
	if g.works(j, g.inFlight[id].group) {
		return true
	}
	g.faults.holdUp(id, stall{})
	g.messages.Items[id].streaming = false
	return false
}

// restart launches the rest of a transfer that was stopped.
func (g *groups) restart(id network.ID) {
	g.release(g.inFlight[id].group)
	g.launch(id)
}

// review decides what becomes of a transfer whose tree is broken.
func (g *groups) review(id network.ID) {
	f, group := g.faults, g.inFlight[id].group
	j, _ := g.message(id)
	switch {
	case g.works(j, group):
		delete(f.stalls, id)
		g.launch(id)
	case slices.ContainsFunc(group.Sources, j.isDead):
		g.abandon(id)
	case f.Repair != nil:
		g.mend(id, g.detourOf(j, group))
	case j.repeats: // Nobody would rebuild its trees.
		g.giveUp(id, "a multicast tree is broken")
	case !f.Routes.Health().PathUp(group.Channels) || g.routesKnowOfDeath(j, group) || f.isSettled():
		brokenOnly := j.loss == nil
		j.lose(f.Culprits(group.Channels), "a multicast tree is broken")
		j.loss.BrokenTree = brokenOnly
		j.over = true
	}
}

// routesKnowOfDeath reports whether the subnet manager has had time to act on the death of a sink.
func (g *groups) routesKnowOfDeath(j *job, group *schedule.Group) bool {
	f := g.faults
	return slices.ContainsFunc(group.Sinks, func(rank schedule.Rank) bool {
		return j.isDead(rank) && j.since[rank]+f.Rerouting() <= g.kernel.Now()
	})
}

func (g *groups) detourWorks(j *job, d *detour) bool {
	return !slices.ContainsFunc(slices.Concat(d.Stages...), func(part schedule.Group) bool { return !g.works(j, &part) })
}

func (g *groups) detourOf(j *job, group *schedule.Group) *detour {
	f := g.faults
	old := g.detours[group]
	if old != nil && old.err == nil && g.detourWorks(j, old) {
		return old
	}
	d := new(detour)
	g.detours[group] = d
	d.Detour, d.err = g.repair(j, group, f.Live)
	if d.err == nil && !g.detourWorks(j, d) {
		d.err = errors.New("the new tree is broken too")
	}
	if d.err != nil {
		_, lasting := g.repair(j, group, f.Ruin())
		d.hopeless = lasting != nil || f.isSettled()
		return d
	}
	// Work on it begins when the need for it, or the chance of it, has been noticed.
	since := g.kernel.Now()
	if old == nil || old.err == nil {
		since = g.brokenSince(j, group, old)
	}
	d.readyAt = since + f.Detection + units.Picoseconds(d.Changed*float64(f.Recompute+f.Install))
	return d
}

func (g *groups) repair(j *job, group *schedule.Group, health *topology.Health) (schedule.Detour, error) {
	health = health.Clone()
	for rank := range j.noticeAt {
		health.FailHost(j.Hosts[rank])
	}
	return g.faults.Repair(int(j.index), group, health)
}

// brokenSince is the time of the latest fault that has struck a group or its earlier detour.
func (g *groups) brokenSince(j *job, group *schedule.Group, old *detour) units.Time {
	broken := []schedule.Group{*group}
	if old != nil {
		broken = append(broken, slices.Concat(old.Stages...)...)
	}
	since := LongAgo
	for _, part := range broken {
		for _, culprit := range g.faults.Actual.Silencing(part.Channels) {
			since = max(since, culprit.At)
		}
		for _, rank := range part.Sinks {
			if j.isDead(rank) {
				since = max(since, j.since[rank])
			}
		}
	}
	return since
}

func (g *groups) mend(id network.ID, d *detour) {
	f, now := g.faults, g.kernel.Now()
	j, _ := g.message(id)
	switch {
	case d.err != nil && !d.hopeless: // A later change may help.
		j.waited = true
	case d.err != nil:
		g.giveUp(id, "a multicast tree cannot be repaired: "+d.err.Error())
	case now >= d.readyAt:
		delete(f.stalls, id)
		if !d.reported {
			d.reported = true
			j.report("a multicast tree was repaired")
		}
		g.stagings[id] = &staging{stages: d.Stages}
		j.inFlight-- // Its stages count in its place.
		g.nextStage(id)
	case f.stalls[id].retryAt != d.readyAt:
		f.stalls[id] = stall{retryAt: d.readyAt}
		j.waited = true
		g.kernel.Schedule(d.readyAt, f.onRetry, int32(id))
	}
}

func (g *groups) giveUp(id network.ID, symptom string) {
	j, _ := g.message(id)
	j.giveUp(g.faults.Culprits(g.inFlight[id].group.Channels), symptom)
	g.abandon(id)
}

func (g *groups) nextStage(whole network.ID) {
	j, m := g.message(whole)
	st := g.stagings[whole]
	m.when.at = g.kernel.Now()
	if len(st.stages) == 0 {
		delete(g.stagings, whole)
		j.inFlight++
		g.finish(whole)
		return
	}
	stage, part := st.stages[0], *m
	st.stages = st.stages[1:]
	st.carrying = len(stage)
	part.whole = whole
	for i := range stage {
		id := g.messages.Take()
		g.messages.Items[id] = part
		g.inFlight[id] = groupTransfer{group: &stage[i]}
		j.launchWhenReady(id, &g.messages.Items[id])
	}
}

func (g *groups) stageDelivered(whole network.ID) {
	st := g.stagings[whole]
	st.carrying--
	if st.carrying == 0 {
		g.nextStage(whole)
	}
}

// abandon drops a transfer for good. Its sources go on, and its sinks never get it.
func (g *groups) abandon(id network.ID) {
	j, m := g.message(id)
	delete(g.faults.stalls, id)
	j.inFlight--
	for m.whole != 0 {
		id = m.whole
		m = &g.messages.Items[id]
	}
	transfer := g.inFlight[id]
	for _, part := range transfer.parts {
		if part.Sent {
			j.complete(g.posts.Items[part.Handle].waiter, &moment{at: g.kernel.Now()}, 0)
		}
	}
	g.inFlight[id] = groupTransfer{group: transfer.group}
}
