package sim

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// harm is what faults have done to a job. A rank stays dead even if its host comes back.
type harm struct {
	// perseveres has the ranks go on as far as they can after a loss. Otherwise the job is then over.
	perseveres, over bool
	// waited is set once the job has had to wait for the fabric to respond.
	waited bool
	// gaveUp is set once a transfer has.
	gaveUp bool
	loss   *Loss
	events []Event
	// resent counts the bytes that filled gaps, and entries has those that repairs wrote.
	resent  units.Bytes
	entries map[tableEntry]bool
	// stragglers is nil unless things fail during the run.
	stragglers *faults.Stragglers
	// since and noticeAt hold, for each dead rank, when its host failed and when the others learn of it.
	since, noticeAt map[schedule.Rank]units.Time
	// unnoticed lists the dead of whom they have yet to learn.
	unnoticed []schedule.Rank
	// unexcused lists the dead that transfers over groups still wait for.
	unexcused []schedule.Rank
	// bereft holds, by dead rank, the sends that will fail when its death is noticed.
	bereft map[schedule.Rank][]waiter
}

func (j *job) report(format string, details ...any) {
	if len(j.events) < MaxEvents {
		j.events = append(j.events, Event{j.sim.kernel.Now(), fmt.Sprintf(format, details...)})
	}
}

// giveUp records a loss that the job knows of at once.
func (j *job) giveUp(culprits []faults.Entry, symptom string) {
	j.lose(culprits, symptom)
	j.gaveUp = true
	j.over = j.over || !j.perseveres
}

func (j *job) isDead(rank schedule.Rank) bool {
	_, dead := j.noticeAt[rank]
	return dead
}

func (j *job) knownDead(rank schedule.Rank) bool {
	at, dead := j.noticeAt[rank]
	return dead && at <= j.sim.kernel.Now()
}

// killRanks stops the ranks that have work left on the hosts of the faults that have just begun.
func (d *disturbance) killRanks(changed []faults.Entry) {
	for _, entry := range changed {
		if !entry.KillsHosts() || entry.Until <= d.kernel.Now() {
			continue
		}
		hosts := slices.Sorted(slices.Values(entry.Hosts))
		for _, j := range d.jobs {
			for rank := range schedule.Rank(len(j.Hosts)) {
				if _, hit := slices.BinarySearch(hosts, j.Hosts[rank]); hit && j.hasWorkLeft(rank, entry) {
					j.kill(rank, entry)
				}
			}
		}
	}
}

func (j *job) hasWorkLeft(rank schedule.Rank, fault faults.Entry) bool {
	if j.Loners.Marks != nil && j.Loners.Marks[rank] && fault.At > j.Loners.End {
		return false
	}
	return j.GoesOn || !j.machine.Finished(rank) || j.clocks[rank].at > j.sim.kernel.Now()
}

// endIsDead reports whether a message's sender or receiver has died. A sender that has finished, but
// whose message has yet to leave its host, dies with the host after all.
func (j *job) endIsDead(m *message) bool {
	f, host := j.sim.faults, j.Hosts[m.sender.rank]
	if !f.Live.HostUp(host) {
		for _, entry := range f.Actual.Active {
			if entry.KillsHosts() && slices.Contains(entry.Hosts, host) {
				j.kill(m.sender.rank, entry)
			}
		}
	}
	return j.isDead(m.sender.rank) || j.isDead(m.receiver.rank)
}

func (j *job) kill(rank schedule.Rank, culprit faults.Entry) {
	s := j.sim
	if j.isDead(rank) {
		return
	}
	if j.noticeAt == nil {
		j.since = map[schedule.Rank]units.Time{}
		j.noticeAt = map[schedule.Rank]units.Time{}
		j.bereft = map[schedule.Rank][]waiter{}
	}
	j.since[rank] = culprit.At
	j.noticeAt[rank] = max(s.kernel.Now(), culprit.At+s.faults.Detection)
	j.unnoticed = append(j.unnoticed, rank)
	j.unexcused = append(j.unexcused, rank)
	j.machine.Kill(rank)
	j.inFlight++ // The notice is yet to come.
	s.kernel.Schedule(j.noticeAt[rank], s.faults.onChange, 0)
	s.faults.expectChange()
	if j.laps != nil {
		j.laps.Stop(rank, s.kernel.Now())
	}
	j.lose([]faults.Entry{culprit}, fmt.Sprintf("rank %d on %s died", rank, s.fabric.HostName(j.Hosts[rank])))
}

// noticeDeaths ends the job or, if it perseveres, fails the sends to the dead.
func (j *job) noticeDeaths() {
	noticed := slices.DeleteFunc(slices.Clone(j.unnoticed), func(rank schedule.Rank) bool { return !j.knownDead(rank) })
	if len(noticed) == 0 {
		return
	}
	j.unnoticed = slices.DeleteFunc(j.unnoticed, j.knownDead)
	j.inFlight -= len(noticed)
	if j.since[noticed[len(noticed)-1]] > LongAgo {
		j.report("the job learned of ranks that died: %d", len(noticed))
	}
	j.over = j.over || !j.perseveres
	j.mourn(noticed)
}

func (j *job) mourn(dead []schedule.Rank) {
	for _, handle := range j.matcher.WithdrawSends(dead) {
		if m := &j.sim.messages.Items[network.ID(handle/2)]; !m.eager {
			j.release(m.sender, m.receiver.rank)
		}
	}
	for _, rank := range dead {
		for _, sender := range j.bereft[rank] {
			j.release(sender, rank)
		}
		delete(j.bereft, rank)
	}
}

// excuseTheDead lets transfers over groups begin without them. Those that wait for every member then stall.
func (j *job) excuseTheDead() {
	for _, ready := range j.gatherer.Excuse(j.unexcused) {
		j.beginGroup(ready.Group, ready.Parts)
	}
	j.unexcused = nil
}

// release lets a send fail, as soon as its rank can know.
func (j *job) release(sender waiter, to schedule.Rank) {
	if j.isDead(to) && !j.knownDead(to) {
		j.bereft[to] = append(j.bereft[to], sender)
		return
	}
	j.complete(sender, &moment{at: j.sim.kernel.Now()}, 0)
}

// lose records that the job will not finish whole.
func (j *job) lose(culprits []faults.Entry, symptom string) {
	if j.loss == nil {
		j.loss = &Loss{Symptom: symptom}
		diedLongAgo := len(culprits) == 1 && culprits[0].KillsHosts() && culprits[0].At == LongAgo
		if !diedLongAgo {
			j.report("%s", symptom)
		}
	}
	for _, culprit := range culprits {
		if at, listed := slices.BinarySearch(j.loss.Culprits, culprit.Index); !listed {
			j.loss.Culprits = slices.Insert(j.loss.Culprits, at, culprit.Index)
		}
	}
}

// settleFates says what became of each rank, and returns when the last of them stopped.
func (j *job) settleFates() (end units.Time) {
	s := j.sim
	sends, receives := map[schedule.Rank]bool{}, map[schedule.Rank]bool{}
	for _, e := range slices.Concat(j.matcher.Unmatched(), j.gatherer.Unmatched()) {
		if e.Sent {
			sends[e.From] = true
		} else {
			receives[e.To] = true
		}
	}
	j.loss.Fates = make([]Fate, len(j.Hosts))
	for rank := range schedule.Rank(len(j.Hosts)) {
		fate, clock := MissedData, j.clocks[rank].at
		switch {
		case j.isDead(rank):
			fate, clock = Died, j.since[rank]
		case j.machine.Finished(rank) && (!j.over || clock <= s.kernel.Now()):
			fate = Finished
		case j.over:
			fate = Aborted
		case sends[rank] && !receives[rank]:
			fate = Waiting
		}
		j.loss.Fates[rank] = fate
		end = max(end, clock)
	}
	if j.over {
		return s.kernel.Now()
	}
	if slices.Max(j.loss.Fates) > Died {
		return max(end, s.kernel.Now())
	}
	return end
}

// mayYetDie reports whether a fault is still to come while ranks that have nothing in flight work on.
func (j *job) mayYetDie() bool {
	f := j.sim.faults
	return f != nil && !f.isSettled() && f.Actual.NextStart() < j.end.at
}
