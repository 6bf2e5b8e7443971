package sim

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/internal/faults"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// deaths is what a job knows of its dead ranks. A rank stays dead even if its host comes back.
type deaths struct {
	// since and noticeAt hold, for each dead rank, when its host failed and when the others learn of it.
	since, noticeAt map[schedule.Rank]units.Time
	// unnoticed lists the dead of whom they have yet to learn.
	unnoticed []schedule.Rank
	// bereft holds, by dead rank, the sends that will fail when its death is noticed.
	bereft map[schedule.Rank][]waiter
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
func (s *simulation) killRanks(changed []faults.Entry) {
	for _, entry := range changed {
		if !entry.KillsHosts() || entry.Until <= s.kernel.Now() {
			continue
		}
		hosts := slices.Sorted(slices.Values(entry.Hosts))
		for _, j := range s.jobs {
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
	return j.index > 0 || j.GoesOn || !j.machine.Finished(rank) || j.clocks[rank].at > j.sim.kernel.Now()
}

// endIsDead reports whether a message's sender or receiver has died. A sender that has finished, but
// whose message has yet to leave its host, dies with the host after all.
func (j *job) endIsDead(m *message) bool {
	f, host := j.sim.faults, j.Hosts[m.sender.rank]
	if !f.live.HostUp(host) {
		for _, entry := range f.actual.Active {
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
	j.machine.Kill(rank)
	j.inFlight++ // The notice is yet to come.
	s.kernel.Schedule(j.noticeAt[rank], s.faults.onChange, 0)
	s.faults.due = true
	if j.laps != nil {
		j.laps.stop(rank, s.kernel.Now())
	}
	if j.index == 0 {
		s.lose([]faults.Entry{culprit}, fmt.Sprintf("rank %d on %s died", rank, s.fabric.HostName(j.Hosts[rank])))
	}
}

// noticeDeaths ends the job or, if it perseveres, fails the sends to the dead.
func (s *simulation) noticeDeaths() {
	for _, j := range s.jobs {
		if len(j.unnoticed) == 0 {
			continue
		}
		noticed := slices.DeleteFunc(slices.Clone(j.unnoticed), func(rank schedule.Rank) bool { return !j.knownDead(rank) })
		if len(noticed) == 0 {
			continue
		}
		j.unnoticed, j.inFlight = slices.DeleteFunc(j.unnoticed, j.knownDead), j.inFlight-len(noticed)
		if j.index == 0 {
			if j.since[noticed[len(noticed)-1]] > LongAgo {
				s.report("the job learned of ranks that died: %d", len(noticed))
			}
			s.faults.over = s.faults.over || !s.faults.Persevere
		}
		j.mourn(noticed)
	}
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
	for _, ready := range j.gatherer.Excuse(dead) {
		j.beginGroup(&j.Schedule.Groups[ready.Group], ready.Parts)
	}
}

// release lets a send fail, as soon as its rank can know.
func (j *job) release(sender waiter, to schedule.Rank) {
	if j.isDead(to) && !j.knownDead(to) {
		j.bereft[to] = append(j.bereft[to], sender)
		return
	}
	j.complete(sender, &moment{at: j.sim.kernel.Now()}, 0)
}

// lose records that the measured job will not finish whole.
func (s *simulation) lose(culprits []faults.Entry, symptom string) {
	if s.faults.loss == nil {
		s.faults.loss = &Loss{Symptom: symptom}
		if isNews := len(culprits) != 1 || !culprits[0].KillsHosts() || culprits[0].At > LongAgo; isNews {
			s.report("%s", symptom)
		}
	}
	loss := s.faults.loss
	for _, culprit := range culprits {
		if at, listed := slices.BinarySearch(loss.Culprits, culprit.Index); !listed {
			loss.Culprits = slices.Insert(loss.Culprits, at, culprit.Index)
		}
	}
}

// settleFates says what became of each rank, and returns when the last of them stopped.
func (s *simulation) settleFates() (end units.Time) {
	j, f := s.jobs[0], s.faults
	sends, receives := map[schedule.Rank]bool{}, map[schedule.Rank]bool{}
	for _, e := range slices.Concat(j.matcher.Unmatched(), j.gatherer.Unmatched()) {
		if e.Sent {
			sends[e.From] = true
		} else {
			receives[e.To] = true
		}
	}
	f.loss.Fates = make([]Fate, len(j.Hosts))
	for rank := range schedule.Rank(len(j.Hosts)) {
		fate, clock := MissedData, j.clocks[rank].at
		switch {
		case j.isDead(rank):
			fate, clock = Died, j.since[rank]
		case j.machine.Finished(rank) && (!f.over || clock <= s.kernel.Now()):
			fate = Finished
		case f.over:
			fate = Aborted
		case sends[rank] && !receives[rank]:
			fate = Waiting
		}
		f.loss.Fates[rank], end = fate, max(end, clock)
	}
	if f.over {
		return s.kernel.Now()
	}
	if slices.Max(f.loss.Fates) > Died {
		return max(end, s.kernel.Now())
	}
	return end
}

// mayYetDie reports whether a fault is still to come while ranks that have nothing in flight work on.
func (s *simulation) mayYetDie() bool {
	f := s.faults
	return f != nil && f.nextChange < units.Forever && f.actual.NextStart() < s.jobs[0].end.at
}
