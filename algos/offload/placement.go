package offload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

// namedHosts is the most hosts that an error lists.
const namedHosts = 16

// placement is a job with one leader on each host: the root, or else the lowest rank.
type placement struct {
	*job
	root rank
	// hosts is in ascending order, and leaders in the same.
	hosts   []topology.HostID
	leaders []rank
	// local makes each leader the parent of its host's other ranks.
	local forest
}

func place(j *job, root rank) *placement {
	p := &placement{job: j, root: root}
	byHost := make([]rank, j.Ranks)
	for r := range byHost {
		byHost[r] = rank(r)
	}
	copy(byHost[1:], byHost[:root])
	byHost[0] = root
	slices.SortStableFunc(byHost, func(a, b rank) int { return cmp.Compare(j.Host(a), j.Host(b)) })
	parents := make([]rank, j.Ranks)
	for i, r := range byHost {
		if i == 0 || j.Host(r) != j.Host(byHost[i-1]) {
			p.hosts, p.leaders, parents[r] = append(p.hosts, j.Host(r)), append(p.leaders, r), noRank
		} else {
			parents[r] = p.leaders[len(p.leaders)-1]
		}
	}
	p.local = newForest(parents)
	return p
}

// index is a host's place in hosts.
func (p *placement) index(host topology.HostID) int {
	i, _ := slices.BinarySearch(p.hosts, host)
	return i
}

// leadersOf lists the leaders of hosts[from:to], but for one rank. The caller must not change the slice.
func (p *placement) leadersOf(from, to int, except rank) []rank {
	if i := p.index(p.Host(except)); from <= i && i < to {
		return slices.Concat(p.leaders[from:i], p.leaders[i+1:to])
	}
	return p.leaders[from:to:to]
}

// schedule puts together the phases that have anything to do.
func (p *placement) schedule(groups []schedule.Group, phases ...[]schedule.Phase) schedule.Schedule {
	s := schedule.New(p.Ranks, slices.Concat(phases...)...)
	s.Groups = groups
	return s
}

// unreachable is the error for hosts that some means does not reach, or nil if there are none.
func (p *placement) unreachable(hosts []topology.HostID, means string) error {
	if len(hosts) == 0 {
		return nil
	}
	var names []string
	for _, host := range hosts[:min(len(hosts), namedHosts)] {
		names = append(names, p.Multicast.Fabric().HostName(host))
	}
	list := strings.Join(names, ", ")
	if len(hosts) > namedHosts {
		list += fmt.Sprintf(" and %d more", len(hosts)-namedHosts)
	}
	return fmt.Errorf("no %s reaches %s", means, list)
}
