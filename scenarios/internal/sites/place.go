package sites

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/scenarios/internal/cluster"
	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology"
)

// ErrNoRoom marks a job that does not fit the hosts that are left.
var ErrNoRoom = errors.New("the job does not fit")

// Place gives the host of each rank. Zero ranks means as many as fit. Reserved hosts are left out.
func (s *Site) Place(key string, job *spec.Job, ranks int, reserved []topology.HostID) ([]topology.HostID, error) {
	hosts := lists.Hosts(0, s.Hosts())
	if len(hosts) == 0 {
		return nil, &settings.KeyError{Key: "fabric.file", Err: cluster.ErrNoHosts}
	}
	if job.Hosts != nil {
		var err error
		if hosts, err = s.ResolveHosts(job.Hosts); err != nil {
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
		hosts = s.Fittest(hosts, (ranks+perHost-1)/perHost)
	}
	if ranks == 0 {
		block := job.Group.Block()
		ranks = max(len(hosts)*perHost/block, 1) * block
	}
	needed := (ranks + perHost - 1) / perHost
	switch {
	case ranks > schedule.MaxRanks:
		return nil, settings.Errorf(key+".ranks_per_host", "%d ranks is over the limit of %d", ranks, schedule.MaxRanks)
	case needed > listed:
		return nil, settings.Errorf(key+".ranks", "%d ranks at %d per host need %d hosts, but there are %d; see ranks_per_host", ranks, perHost, needed, listed)
	case needed > len(hosts):
		return nil, settings.Errorf(key+".ranks", "%w: it needs %d hosts, and %d of %d are usable%s", ErrNoRoom, needed, len(hosts), listed, s.cutOff())
	}
	if job.Placement == spec.Random {
		sweep.Draw(s.Lucky(key+".placement"), hosts, needed)
	}
	if job.Placement == spec.Packed {
		hosts = s.pack(hosts, needed)
	}
	if perHost == 1 {
		return hosts[:ranks], nil
	}
	placed := make([]topology.HostID, ranks)
	for rank := range placed {
		placed[rank] = hosts[rank/perHost]
		if job.Placement == spec.Cyclic {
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

// HasHostsBesides reports whether some usable compute host is not among the sorted ones.
func (s *Site) HasHostsBesides(taken []topology.HostID) bool {
	for host := range topology.HostID(s.Hosts()) {
		if _, isTaken := slices.BinarySearch(taken, host); !isTaken && s.usable[host] && s.StandingOf(host) < cluster.OtherHost {
			return true
		}
	}
	return false
}

// Room is the number of ranks of a job that takes as many as fit.
func (s *Site) Room(job *spec.Job) int {
	hosts, _ := s.Place("", job, 0, nil)
	return len(hosts)
}

// Forgone counts the running hosts that a job of as many ranks as fit goes without, as they are cut off.
func (s *Site) Forgone(job *spec.Job, ranks int) (count int) {
	if ranks > 0 {
		return 0
	}
	listed, _ := s.ResolveHosts(job.Hosts) // Placing the job has found its faults.
	for _, host := range s.cutOffHosts {
		if job.Hosts == nil && s.StandingOf(host) < cluster.OtherHost || slices.Contains(listed, host) {
			count++
		}
	}
	return count
}

// Spares lists the usable hosts that could stand in for a job's own and that no other has, the fittest first.
func (s *Site) Spares(own, others []topology.HostID) []topology.HostID {
	free := slices.Clone(s.usable)
	for _, host := range slices.Concat(own, others) {
		free[host] = false
	}
	worst := cluster.DegradedHost
	for _, host := range own {
		worst = max(worst, s.StandingOf(host))
	}
	spares := lists.Matching(s.Hosts(), func(host topology.HostID) bool { return free[host] && s.StandingOf(host) <= worst })
	slices.SortStableFunc(spares, func(a, b topology.HostID) int { return cmp.Compare(s.StandingOf(a), s.StandingOf(b)) })
	return spares
}

func CheckRank(key string, rank schedule.Rank, ranks int) error {
	if uint(rank) >= uint(ranks) {
		return settings.Errorf(key, "there is no rank %d: the ranks are 0 to %d", rank, ranks-1)
	}
	return nil
}

// DrawGroups draws the groups of multicast.groups from the hosts of a job, each in order.
func (s *Site) DrawGroups(m *spec.Multicast, members []topology.HostID) ([][]topology.HostID, error) {
	size := cmp.Or(m.GroupSize, len(members))
	if size > len(members) {
		return nil, settings.Errorf("multicast.group_size", "%w: it has %d hosts", ErrNoRoom, len(members))
	}
	groups := make([][]topology.HostID, max(m.Groups, 1))
	if len(groups)*size > schedule.MaxRanks {
		return nil, settings.Errorf("multicast.groups", "%d groups of %d are over the limit of %d members", len(groups), size, schedule.MaxRanks)
	}
	random := s.Random("multicast.groups")
	for i := range groups {
		groups[i] = slices.Sorted(slices.Values(sweep.Draw(random, members, size)))
	}
	return groups, nil
}
