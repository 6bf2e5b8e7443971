package sim

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
)

// staging is a transfer that goes by a detour.
type staging struct {
	stages [][]schedule.Group
	// carrying counts the transfers of the present stage that have yet to arrive.
	carrying int
}

func (g *groups) works(j *job, group *schedule.Group) bool {
	return len(group.Sinks) > 0 && g.faults.Live.PathUp(group.Channels) &&
		(j.noticeAt == nil || !slices.ContainsFunc(group.Sinks, j.isDead) && !slices.ContainsFunc(group.Sources, j.isDead))
}

// mayLaunch reports whether a transfer can go. If not, it takes the transfer over.
func (g *groups) mayLaunch(id network.ID) bool {
	j, _ := g.message(id)
	group := g.inFlight[id].group
	if g.works(j, group) || g.sendsDatagrams(id) && g.part(id) {
		return true
	}
	g.faults.holdUp(id, stall{})
	g.messages.Items[id].streaming = false
	return false
}

func (g *groups) sendsDatagrams(id network.ID) bool {
	j, m := g.message(id)
	group := g.inFlight[id].group
	return group.SendsDatagrams() && m.whole == 0 && !j.isDead(group.Sources[0])
}

// stop withdraws a transfer from the engine.
func (g *groups) stop(id network.ID) {
	g.keep(id, g.network.Stop(id))
	g.inFlight[id].isCarried = false
}

// restart launches the rest of a transfer that was stopped.
func (g *groups) restart(id network.ID) {
	g.inFlight[id].isCarried = false
	g.release(g.inFlight[id].group, nil)
	g.launch(id)
}

// review decides what becomes of a transfer whose tree is broken.
func (g *groups) review(id network.ID) {
	f := g.faults
	transfer := g.inFlight[id]
	j, _ := g.message(id)
	if g.sendsDatagrams(id) && g.reviewDatagrams(id) {
		return
	}
	switch group := transfer.group; {
	case g.works(j, group):
		delete(f.stalls, id)
		g.launch(id)
	case slices.ContainsFunc(group.Sources, j.isDead) || len(group.Channels) == 0:
		g.abandon(id)
	case g.mends(j, group):
		g.mend(id, g.detourOf(j, transfer.planned))
	case j.repeats: // Nobody would rebuild its trees.
		g.giveUp(id, "a multicast tree is broken")
	default:
		g.stopForNewTrees(j, group)
	}
}

// stopForNewTrees ends the run once a tree is known to be broken.
func (g *groups) stopForNewTrees(j *job, broken *schedule.Group) {
	if !g.isKnownBroken(j, broken) && !g.faults.isSettled() {
		return
	}
	brokenOnly := j.loss == nil || j.perseveres && !j.gaveUp
	j.lose(g.faults.Culprits(broken.Channels), "a multicast tree is broken")
	j.loss.BrokenTree = brokenOnly
	j.over = true
}

// reviewDatagrams reports whether the transfer needs no new tree, as its sinks are in reach again or dead.
func (g *groups) reviewDatagrams(id network.ID) bool {
	j, m := g.message(id)
	transfer := g.inFlight[id]
	reached, orphans, dead := g.sortSinks(j, transfer.group)
	if dead != nil {
		transfer.scatter.dead = append(transfer.scatter.dead, dead...)
		transfer.group = g.prune(j, transfer.group, slices.Concat(reached, orphans))
	}
	switch planned := transfer.planned.Laid(); {
	case orphans != nil:
		return false
	case reached == nil:
		delete(g.faults.stalls, id)
		transfer.gap = 0
		m.when.at = g.kernel.Now()
		g.finish(id)
	case g.works(j, planned):
		g.rejoin(id, planned)
	default:
		delete(g.faults.stalls, id)
		g.launch(id)
	}
	return true
}

// mends reports whether a broken group is repaired where it lies.
func (g *groups) mends(j *job, group *schedule.Group) bool {
	return g.faults.Repair != nil && group.Pace == 0 && (group.Address != 0 || !j.Adopts)
}

// isMended reports whether the repair of a transfer's tree is ready.
func (g *groups) isMended(j *job, transfer *groupTransfer) bool {
	if !g.mends(j, transfer.group) {
		return false
	}
	d := g.detourOf(j, transfer.planned)
	return d.err == nil && d.readyAt <= g.kernel.Now()
}

// isKnownBroken reports whether those who would plan afresh have had the time to. Adoption needs no tables.
func (g *groups) isKnownBroken(j *job, group *schedule.Group) bool {
	known, delay := g.faults.Routes, g.faults.Rerouting()
	if j.Adopts {
		known, delay = g.faults.Noticed, g.faults.Detection
	}
	return !known.Health().PathUp(group.Channels) || slices.ContainsFunc(group.Sinks, func(rank schedule.Rank) bool {
		return j.isDead(rank) && j.since[rank]+delay <= g.kernel.Now()
	})
}

func (g *groups) mend(id network.ID, d *detour) {
	f := g.faults
	now := g.kernel.Now()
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
		j.countEntries(g.inFlight[id].group, d)
		if g.sendsDatagrams(id) && len(d.Stages) == 1 {
			g.rejoin(id, &d.Stages[0][0])
			return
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
	stage := st.stages[0]
	part := *m
	st.stages = st.stages[1:]
	st.carrying = len(stage)
	part.whole = whole
	for i := range stage {
		id := g.messages.Take()
		g.messages.Items[id] = part
		g.inFlight[id] = &groupTransfer{planned: &stage[i], group: &stage[i]}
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
	if transfer.scatter != nil {
		g.gather(j, transfer, &moment{at: g.kernel.Now()})
		transfer.parts, transfer.scatter = nil, nil
	}
	for _, part := range transfer.parts {
		if part.Sent {
			j.complete(g.posts.Items[part.Handle].waiter, &moment{at: g.kernel.Now()}, 0)
		}
	}
	transfer.parts = nil
}
