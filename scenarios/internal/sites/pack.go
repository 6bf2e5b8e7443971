package sites

import (
	"cmp"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/scenarios/internal/sweep"
	"github.com/fabricsim/fabricsim/topology"
)

// pack picks hosts as Slurm's tree plugin does. It finds the lowest switch that has enough free ones under it, and of
// several the one with the fewest. There it takes the fullest branch whole, and looks for the rest in the same way.
func (s *Site) pack(free []topology.HostID, needed int) (chosen []topology.HostID) {
	subtrees := s.subtreesByLevel()
	for len(chosen) < needed {
		left := needed - len(chosen)
		level := slices.IndexFunc(subtrees, func(of []int32) bool { return bestFit(split(free, of), left) != nil })
		if level < 0 {
			return append(chosen, free[:left]...)
		}
		free = bestFit(split(free, subtrees[level]), left)
		if level == 0 {
			chosen = append(chosen, free[:left]...)
			break
		}
		branches := split(free, subtrees[level-1])
		fullest := slices.MaxFunc(branches, func(a, b []topology.HostID) int { return cmp.Compare(len(a), len(b)) })
		chosen = append(chosen, fullest...)
		free = slices.DeleteFunc(free, func(host topology.HostID) bool { return subtrees[level-1][host] == subtrees[level-1][fullest[0]] })
	}
	slices.Sort(chosen)
	return chosen
}

// subtreesByLevel numbers, from the leaves up and then by host, the subtree that a host's first NIC lies in.
func (s *Site) subtreesByLevel() (all [][]int32) {
	top := 0
	for node := range topology.NodeID(s.Nodes()) {
		top = max(top, s.Level(node))
	}
	for level := 1; level <= top; level++ {
		pieces := topology.NewHealth(s.Fabric).Pieces(level)
		own := make([]int32, s.Hosts())
		for host := range own {
			own[host] = int32(pieces[s.NIC(topology.HostID(host), 0)])
		}
		all = append(all, own)
	}
	return all
}

func split(hosts []topology.HostID, subtrees []int32) (groups [][]topology.HostID) {
	places := map[int32]int{}
	for _, host := range hosts {
		place, isKnown := places[subtrees[host]]
		if !isKnown {
			place = len(groups)
			places[subtrees[host]] = place
			groups = append(groups, nil)
		}
		groups[place] = append(groups[place], host)
	}
	return groups
}

// bestFit is the first of the smallest groups that are large enough, or nil.
func bestFit(groups [][]topology.HostID, needed int) (best []topology.HostID) {
	for _, group := range groups {
		if len(group) >= needed && (best == nil || len(group) < len(best)) {
			best = group
		}
	}
	return best
}

// Taken lists the hosts that other users of the machine have.
func (s *Site) Taken(taken *spec.Taken) (hosts []topology.HostID, err error) {
	if hosts, err = s.ResolveHosts(taken.Hosts); err != nil {
		return nil, &settings.KeyError{Key: "taken.hosts", Err: err}
	}
	if taken.Random.Number == 0 {
		return hosts, nil
	}
	isTaken := make([]bool, s.Hosts())
	for _, host := range hosts {
		isTaken[host] = true
	}
	others := lists.Matching(s.Hosts(), func(host topology.HostID) bool { return !isTaken[host] })
	count := taken.Random.Of(s.Hosts())
	if count > len(others) {
		return nil, settings.Errorf("taken.random", "there are only %d hosts to take", len(others))
	}
	return append(hosts, sweep.Draw(s.Random("taken"), others, count)...), nil
}
