package offload

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/topology"
)

// namedHosts is the most hosts that an error lists.
const namedHosts = 16

// placement is a job with one leader on each host: the root, or else the lowest rank on a given rail, or else the lowest.
type placement struct {
	*job
	root rank
	// hosts is in ascending order, and leaders in the same.
	hosts   []topology.HostID
	leaders []rank
	// local makes each leader the parent of its host's other ranks.
	local forest
}

const anyRail = -1

// place takes noRank for a job that has no root.
func place(j *job, root rank, rail int) *placement {
	p := &placement{job: j, root: root}
	claim := func(r rank) int {
		switch {
		case r == root:
			return 2
		case j.Seats != nil && rail != anyRail && int(j.Seats[r])%j.Rails == rail:
			return 1
		}
		return 0
	}
	byHost := make([]rank, j.Ranks)
	for r := range byHost {
		byHost[r] = rank(r)
	}
	slices.SortStableFunc(byHost, func(a, b rank) int { return cmp.Or(cmp.Compare(j.Host(a), j.Host(b)), claim(b)-claim(a)) })

	parents := make([]rank, j.Ranks)
	for i, r := range byHost {
		if i > 0 && j.Host(r) == j.Host(byHost[i-1]) {
			parents[r] = p.leaders[len(p.leaders)-1]
			continue
		}
		p.hosts = append(p.hosts, j.Host(r))
		p.leaders = append(p.leaders, r)
		parents[r] = noRank
	}
	p.local = newForest(parents)
	return p
}

func (p *placement) leads(r rank) bool { return p.local.parents[r] == noRank }

func (p *placement) isConsecutive() bool {
	return int(p.hosts[len(p.hosts)-1]-p.hosts[0]) < len(p.hosts)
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

// ErrUnreachable is wrapped by the error of a job with hosts that the switches cannot copy to.
var ErrUnreachable = errors.New("reaches")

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
	return fmt.Errorf("no %s %w %s", means, ErrUnreachable, list)
}
