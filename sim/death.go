package sim

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/sim/network"
	"github.com/fabricsim/fabricsim/topology/units"
)

// deaths is what a job knows of its dead ranks. A rank stays dead even if its host comes back.
type deaths struct {
	// noticeAt holds, for each dead rank, when the others learn of it.
	noticeAt map[schedule.Rank]units.Time
	// unnoticed lists, in order of that time, the dead of whom they have yet to learn.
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

// killRanks stops the ranks whose hosts have just died.
func (s *simulation) killRanks() {
	f := s.faults
	for _, index := range f.actual.active {
		fault := &f.List[index]
		if !fault.Outage() || fault.Hosts == nil || fault.At < s.kernel.Now() && s.kernel.Now() > 0 {
			continue
		}
		for _, j := range s.jobs {
			if dead := j.kill(fault); dead != nil && j.index == 0 {
				s.lose([]int{index}, fmt.Sprintf("rank %d on %s died", dead[0], s.fabric.HostName(j.Hosts[dead[0]])))
			}
		}
	}
}

// kill returns the unfinished ranks that a fault takes.
func (j *job) kill(fault *Fault) (taken []schedule.Rank) {
	now, hosts := j.sim.kernel.Now(), slices.Sorted(slices.Values(fault.Hosts))
	for r, host := range j.Hosts {
		rank := schedule.Rank(r)
		if _, hit := slices.BinarySearch(hosts, host); !hit || j.isDead(rank) || j.index == 0 && j.machine.Finished(rank) && j.clocks[rank].at <= now {
			continue
		}
		if j.noticeAt == nil {
			j.noticeAt, j.bereft = map[schedule.Rank]units.Time{}, map[schedule.Rank][]waiter{}
		}
		j.noticeAt[rank] = max(now, min(fault.At, now)+j.sim.faults.Detection)
		j.unnoticed, taken = append(j.unnoticed, rank), append(taken, rank)
		j.machine.Kill(rank)
		j.inFlight++ // The notice is yet to come.
	}
	return taken
}

// noticeDeaths ends the job or, if it perseveres, fails the sends to the dead.
func (s *simulation) noticeDeaths() {
	for _, j := range s.jobs {
		count := 0
		for count < len(j.unnoticed) && j.knownDead(j.unnoticed[count]) {
			count++
		}
		if count == 0 {
			continue
		}
		noticed := j.unnoticed[:count]
		j.unnoticed, j.inFlight = j.unnoticed[count:], j.inFlight-count
		if j.index == 0 {
			s.report("the job learns of ranks that died: %d", count)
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
func (s *simulation) lose(culprits []int, symptom string) {
	if s.faults.loss == nil {
		s.faults.loss = &Loss{Symptom: symptom}
		s.report("%s", symptom)
	}
	s.faults.loss.Culprits = slices.Compact(slices.Sorted(slices.Values(append(s.faults.loss.Culprits, culprits...))))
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
			fate, clock = Died, 0
		case j.machine.Finished(rank) && (!f.over || clock <= s.kernel.Now()):
			fate = Finished
		case f.over:
			fate = Aborted
		case sends[rank] && !receives[rank]:
			fate = Waiting
		}
		f.loss.Fates[rank], end = fate, max(end, clock)
	}
	if f.over || slices.ContainsFunc(f.loss.Fates, func(fate Fate) bool { return fate > Died }) {
		return s.kernel.Now()
	}
	return end
}

// mayYetDie reports whether a fault is still to come while ranks that have nothing in flight work on.
func (s *simulation) mayYetDie() bool {
	f := s.faults
	return f != nil && f.actual.next < len(f.List) && f.List[f.actual.next].At < s.jobs[0].end.at
}
