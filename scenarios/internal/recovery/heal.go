package recovery

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Rescue is a broadcast of the rest of the vector, from ranks that hold all of it to orphans that do not.
type Rescue struct {
	Size units.Bytes
	// Teams number the members of its round. Each has its adopter for the root.
	Teams []algos.Team
}

// healing is the attempt to end the iteration of the ledger.
type healing struct {
	*course
	// gone marks the hosts that have died since it began.
	gone    map[topology.HostID]bool
	hostOf  map[schedule.Rank]topology.HostID
	symptom string
}

// heal has holders adopt the orphans of a broadcast, again and again, until no living rank lacks the data
// or no holder can reach one that does.
func (c *course) heal(loss *sim.Loss) error {
	h := &healing{course: c, gone: map[topology.HostID]bool{}, hostOf: map[schedule.Rank]topology.HostID{}, symptom: loss.Symptom}
	for member, rank := range c.members {
		h.hostOf[rank] = c.Hosts[member]
		h.gone[c.Hosts[member]] = h.gone[c.Hosts[member]] || loss.Fates[member] == sim.Died
		if loss.Fates[member] == sim.Died {
			c.Fates[rank] = sim.Died
		}
	}
	since := c.healthySince
	c.advance(c.iteration-c.done, c.now)
	c.healthySince = since
	if c.done > 0 && c.sent == 0 { // The root has yet to end the compute before this iteration.
		c.now = max(c.now, since+units.SecondsOf(c.Steady.Compute))
	}
	for !c.over {
		if h.noticeDeaths() && c.Policy.Mode != None {
			break
		}
		if !slices.ContainsFunc(c.members, h.isOrphan) {
			h.goOn()
			return nil
		}
		served, err := h.serveOrphans()
		if err != nil {
			return err
		}
		if !served {
			break
		}
		c.setBack()
	}
	h.giveUp()
	return nil
}

func (h *healing) isOrphan(rank schedule.Rank) bool {
	return h.Fates[rank] != sim.Died && !h.holdsAll(rank)
}

// noticeDeaths reports whether ranks that had work left have died.
func (h *healing) noticeDeaths() (died bool) {
	h.markDown(h.gone, func(f *Fault) bool { return f.At >= h.healthySince || f.Until > h.now })
	for member, rank := range h.members {
		if !h.gone[h.Hosts[member]] || h.Fates[rank] == sim.Died || h.holdsAll(rank) && h.left() == 1 {
			continue
		}
		died = true
		if !h.Policy.Mode.Recovers() { // Which would mark them itself.
			h.Fates[rank] = sim.Died
		}
	}
	return died
}

// goOn ends the iteration, and has the living start the next together.
func (h *healing) goOn() {
	if h.living() == 0 {
		h.fail("%s", h.symptom)
		return
	}
	end, before := h.now, len(h.members)
	h.now = max(0, end-h.Undisturbed.Period()) // What was sent before the failure was not in vain.
	h.advance(1, end)
	if h.left() == 0 {
		return
	}
	h.drop(func(member int) bool { return h.Fates[h.members[member]] == sim.Died })
	for len(h.members) < before && !h.over && !h.pause(h.retable()) {
		h.drop(h.lost())
	}
	if !h.over {
		h.restart("the living ranks went on with the next iteration")
	}
}

func (h *healing) giveUp() {
	switch {
	case h.over:
	case h.Policy.Mode.Recovers():
		h.recover()
	default:
		h.fail("%s", h.symptom)
		for _, rank := range h.members {
			if h.Fates[rank] != sim.Died && h.holdsAll(rank) && h.left() == 1 {
				h.Fates[rank] = sim.Finished
			}
		}
	}
}

// serveOrphans runs one rescue or, if none can be made, waits for links to return. It reports whether it could do either.
func (h *healing) serveOrphans() (bool, error) {
	w, orphans := h.planRescue()
	if orphans == 0 {
		repair := h.nextLinks(h.Policy.Detection)
		if repair < Never && slices.ContainsFunc(h.members, h.mayAdopt) {
			h.pause(repair - h.now)
			return true, nil
		}
		return false, nil
	}
	if h.Retable != nil {
		if !h.pause(h.retableFor(w.Round)) {
			return true, nil
		}
		if w, orphans = h.planRescue(); orphans == 0 {
			return true, nil
		}
	}

	h.note(h.now, "ranks that hold the data adopted %d orphans, which lacked %v", orphans, w.Rescue.Size)
	attempt, err := h.Simulate(h.ctx, w.Round)
	if err != nil || attempt.Unfit {
		return false, err
	}
	h.account(&w, &attempt)
	h.stopAt(w.origin + units.SecondsOf(attempt.Time))
	if attempt.Loss != nil {
		h.symptom = attempt.Loss.Symptom
	}
	if attempt.Receipts != nil {
		return true, nil
	}
	// It was planned on links that the routes do not yet know to be back.
	repair := h.nextLinks(h.Policy.Rerouting())
	if repair < Never {
		h.pause(repair - h.now)
	}
	return repair < Never, nil
}

func (h *healing) mayAdopt(rank schedule.Rank) bool {
	host, isMember := h.hostOf[rank]
	return isMember && h.holdsAll(rank) && h.Fates[rank] != sim.Died && !h.gone[host]
}

// planRescue gives each team's orphans to one holder, and counts those that it reaches.
func (h *healing) planRescue() (w window, count int) {
	w = h.windowAt(h.now, nil)
	w.Members, w.Hosts, w.Iterations, w.Rescue = nil, nil, 1, new(Rescue)
	joined := h.present().Joining()
	for _, team := range h.Broadcast.Teams {
		adopter, orphans := h.adoption(team.Ranks, joined)
		if len(orphans) == 0 {
			continue
		}
		var own algos.Team
		for _, rank := range append([]schedule.Rank{adopter}, orphans...) {
			own.Ranks = append(own.Ranks, schedule.Rank(len(w.Members)))
			w.Members = append(w.Members, rank)
			w.Hosts = append(w.Hosts, h.hostOf[rank])
		}
		for _, rank := range orphans {
			w.Rescue.Size = max(w.Rescue.Size, h.Broadcast.Size-h.held[rank])
		}
		w.Rescue.Teams = append(w.Rescue.Teams, own)
		count += len(orphans)
	}
	return w, count
}

// adoption picks the holder that is nearest to the first orphan that any reaches, with all the orphans that it does.
func (h *healing) adoption(team []schedule.Rank, joined func(a, b topology.HostID) bool) (adopter schedule.Rank, orphans []schedule.Rank) {
	holders := slices.DeleteFunc(slices.Clone(team), func(rank schedule.Rank) bool { return !h.mayAdopt(rank) })
	orphans = slices.DeleteFunc(slices.Clone(team), func(rank schedule.Rank) bool { return !h.isOrphan(rank) })
	for _, orphan := range orphans {
		host, least := h.hostOf[orphan], topology.HostID(-1)
		for _, holder := range holders {
			own := h.hostOf[holder]
			if distance := max(own-host, host-own); (least < 0 || distance < least) && joined(own, host) {
				adopter, least = holder, distance
			}
		}
		if least >= 0 {
			return adopter, slices.DeleteFunc(orphans, func(rank schedule.Rank) bool { return !joined(h.hostOf[adopter], h.hostOf[rank]) })
		}
	}
	return 0, nil
}
