package scenarios

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/scenarios/sweep"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// Site is a machine as one trial finds it.
type Site struct {
	*Machine
	Health *topology.Health
	seed   uint64
	// usable tells, by host, whether it runs and can be reached.
	usable []bool
	// cutOffHosts run, and failures keep them from the others.
	cutOffHosts []topology.HostID
	Trial
	// draw is the trial whose random numbers it uses: its own, unless trials enumerate failures.
	draw    int
	timed   []timedFailure
	routing Routing
	routers func() (func() routing.Router, error)
}

// Trial says which draw of a scenario a result belongs to.
type Trial struct {
	// Number counts from zero.
	Number int `json:"trial"`
	// Failures are those listed and those drawn.
	Failures Damage `json:"failures,omitzero"`
	// Unreachable lists the running hosts that the failures cut off. Jobs are placed around them.
	Unreachable string `json:"unreachable,omitempty"`
}

// Random is the trial's stream of random numbers for a purpose.
func (s *Site) Random(purpose string) *rand.Rand { return sweep.Random(s.seed, s.draw, purpose) }

func newSite(m *Machine, scenario *Scenario, trial int) (*Site, error) {
	s := &Site{Machine: m, Health: topology.NewHealth(m.Fabric), seed: scenario.Seed, Trial: Trial{Number: trial}, draw: trial}
	var down casualties
	for i := range scenario.Failures {
		key := fmt.Sprintf("failures[%d]", i)
		p := picker{Failure: &scenario.Failures[i], machine: m, health: s.Health, random: s.Random(key)}
		if err := p.pick(key); err != nil {
			return nil, err
		}
		if p.isTimed() {
			s.timed = append(s.timed, timedFailure{key, p})
			continue
		}
		p.outage().Apply(s.Health)
		down.add(p.casualties)
	}
	unreachable := s.Health.Unreachable()
	s.Failures, s.Unreachable = down.describe(m), m.listHosts(unreachable)
	if !s.Health.AllLinksUp() {
		s.cutOffHosts = slices.DeleteFunc(slices.Clone(unreachable), m.isUncabled)
	}
	s.usable = make([]bool, m.Hosts())
	for host := range s.usable {
		s.usable[host] = s.Health.HostUp(topology.HostID(host))
	}
	for _, host := range unreachable {
		s.usable[host] = false
	}
	for _, t := range s.timed {
		for i := 0; t.At == nil && t.isOutage() && i < len(t.hosts); i++ {
			s.usable[t.hosts[i]] = false
		}
	}
	return s, nil
}

// routedBy gives the site its routers.
func (s *Site) routedBy(r Routing) *Site {
	s.routing, s.routers = r, sync.OnceValues(func() (func() routing.Router, error) { return r.Prepare(s) })
	return s
}

// in is the site in another state of health, with routes to match.
func (s *Site) in(health *topology.Health) *Site {
	other := *s
	other.Health = health
	return other.routedBy(s.routing)
}

// errNoRoom marks a job that does not fit the hosts that are left.
var errNoRoom = errors.New("the job does not fit")

// place gives the host of each rank. Zero ranks means as many as fit. Reserved hosts are left out.
func (s *Site) place(key string, job *Job, ranks int, reserved []topology.HostID) ([]topology.HostID, error) {
	hosts := hostRange(0, s.Hosts())
	if len(hosts) == 0 {
		return nil, &settings.KeyError{Key: "fabric.file", Err: errNoHosts}
	}
	if job.Hosts != nil {
		var err error
		if hosts, err = s.resolveHosts(job.Hosts); err != nil {
			return nil, &settings.KeyError{Key: key + ".hosts", Err: err}
		}
	}
	listed := len(hosts)
	hosts = slices.DeleteFunc(hosts, func(host topology.HostID) bool {
		_, isReserved := slices.BinarySearch(reserved, host)
		return !s.usable[host] || isReserved
	})
	perHost := max(job.RanksPerHost, 1)
	if job.Hosts == nil && len(hosts) > 0 {
		hosts = s.fittest(hosts, (ranks+perHost-1)/perHost)
	}
	if ranks == 0 {
		block := job.Group.block()
		ranks = max(len(hosts)*perHost/block, 1) * block
	}
	needed := (ranks + perHost - 1) / perHost
	switch {
	case ranks > schedule.MaxRanks:
		return nil, settings.Errorf(key+".ranks_per_host", "%d ranks is over the limit of %d", ranks, schedule.MaxRanks)
	case needed > listed:
		return nil, settings.Errorf(key+".ranks", "%d ranks at %d per host need %d hosts, but there are %d; see ranks_per_host", ranks, perHost, needed, listed)
	case needed > len(hosts):
		return nil, settings.Errorf(key+".ranks", "%w: it needs %d hosts, and %d of %d are usable%s", errNoRoom, needed, len(hosts), listed, s.cutOff())
	}
	if job.Placement == Random {
		sweep.Draw(s.Random(key+".placement"), hosts, needed)
	}
	if perHost == 1 {
		return hosts[:ranks], nil
	}
	placed := make([]topology.HostID, ranks)
	for rank := range placed {
		if placed[rank] = hosts[rank/perHost]; job.Placement == Cyclic {
			placed[rank] = hosts[rank%needed]
		}
	}
	return placed, nil
}

func (s *Site) cutOff() string {
	if s.Unreachable == "" {
		return ""
	}
	return "; unreachable: " + s.Unreachable
}

// hasHostsBesides reports whether some usable compute host is not among the sorted ones.
func (s *Site) hasHostsBesides(taken []topology.HostID) bool {
	for host := range topology.HostID(s.Hosts()) {
		if _, isTaken := slices.BinarySearch(taken, host); !isTaken && s.usable[host] && s.standingOf(host) < otherHost {
			return true
		}
	}
	return false
}

// room is the number of ranks of a job that takes as many as fit.
func (s *Site) room(w *workload) int {
	hosts, _ := s.place(w.key, w.Job, 0, nil)
	return len(hosts)
}

// forgone counts the running hosts that a job of as many ranks as fit goes without, as they are cut off.
func (s *Site) forgone(job *Job, ranks int) (count int) {
	if ranks > 0 {
		return 0
	}
	listed, _ := s.resolveHosts(job.Hosts) // Placing the job has found its faults.
	for _, host := range s.cutOffHosts {
		if job.Hosts == nil && s.standingOf(host) < otherHost || slices.Contains(listed, host) {
			count++
		}
	}
	return count
}
