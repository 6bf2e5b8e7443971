package cluster

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/hostlist"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

// Standing says how fit a host of a real cluster is for a job that lists no hosts.
type Standing uint8

const (
	computeHost Standing = iota
	// DegradedHost is a compute host that has lost a NIC or so.
	DegradedHost
	// OtherHost serves storage, logins or management, or is an HCA that names no host.
	OtherHost
)

// standingsOf tells hosts apart by their NICs. It gives nil if all are compute hosts.
func standingsOf(inv *inventory.Inventory) []Standing {
	f := inv.Fabric
	usual := f.UsualRails()
	stemOf := func(host topology.HostID) string { return hostlist.Split(f.HostName(host)).Stem }
	computeStems := map[string]bool{}
	for _, host := range lists.Matching(f.Hosts(), func(host topology.HostID) bool { return f.Rails(host) >= usual }) {
		computeStems[stemOf(host)] = true
	}
	standings := make([]Standing, f.Hosts())
	for host := range topology.HostID(f.Hosts()) {
		switch rails := f.Rails(host); {
		case rails >= usual:
		case 2*rails > usual, rails+1 == usual && computeStems[stemOf(host)]:
			standings[host] = DegradedHost
		default:
			standings[host] = OtherHost
		}
	}
	if slices.Max(standings) == computeHost {
		return nil
	}
	return standings
}

func (m *Cluster) StandingOf(host topology.HostID) Standing {
	if m.standings == nil {
		return computeHost
	}
	return m.standings[host]
}

// Fittest keeps the hosts of the best standings that give a job as many as it needs. One that takes as
// many as fit, and so needs zero, gets all compute hosts.
func (m *Cluster) Fittest(hosts []topology.HostID, needed int) []topology.HostID {
	if m.standings == nil {
		return hosts
	}
	worst := computeHost
	if needed == 0 {
		worst = DegradedHost
	}
	for ; worst < OtherHost; worst++ {
		fit := slices.DeleteFunc(slices.Clone(hosts), func(host topology.HostID) bool { return m.standings[host] > worst })
		if len(fit) >= max(needed, 1) {
			m.noteLeftOut(needed)
			return fit
		}
	}
	m.Notes.Add("a job needs more hosts than there are compute hosts, so it gets some with fewer NICs too")
	return hosts
}

func (m *Cluster) noteLeftOut(needed int) {
	others := lists.Matching(m.Hosts(), func(host topology.HostID) bool { return m.standings[host] == OtherHost })
	if needed == 0 && others != nil {
		m.Notes.Add(fmt.Sprintf("%d hosts have far fewer NICs than the compute hosts, so only a job that lists them in hosts runs there", len(others)))
	}
}
