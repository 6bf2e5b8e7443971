package checkup

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/device"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// equipment is what a process can see.
type equipment struct {
	Host  string
	Ports []device.Port
	// Fault says why it sees no port.
	Fault string
}

// roster is the leader's choice of ranks and rails.
type roster struct {
	Ranks []int
	// Rails names the port of each. If it is empty, each rank has one rail, on its own best port.
	Rails []string
}

// muster checks every rank's ports. It gives those that are to measure their team and rails, and the others nil.
func (e *examination) muster(p *verbs.Process) (*verbs.Process, error) {
	own := equipment{Host: p.Team.Host}
	var err error
	if own.Ports, err = p.Provider.Ports(); err != nil {
		own.Fault = err.Error()
	}
	all, err := team.Gather(p.Team, own)
	if err != nil {
		return nil, err
	}
	var chosen roster
	if p.Team.Rank == team.Leader {
		if chosen, err = e.choose(all); err != nil {
			return nil, err
		}
	}
	if chosen, err = team.Broadcast(p.Team, chosen); err != nil {
		return nil, err
	}
	measuring := *p
	measuring.Team = p.Team.Among(chosen.Ranks)
	if measuring.Team == nil {
		return nil, nil
	}
	if measuring.Rails, err = device.Choose(own.Ports, chosen.Rails, max(len(chosen.Rails), 1)); err != nil {
		return nil, p.Team.Blame(err)
	}
	return &measuring, nil
}

func (e *examination) choose(all []equipment) (chosen roster, err error) {
	if err := checkEquipped(all); err != nil {
		return chosen, err
	}
	chosen.Rails = e.Devices
	if len(e.Devices) == 0 {
		chosen.Rails = e.commonRails(all)
	}
	seen := map[string]bool{}
	for rank, own := range all {
		if !seen[own.Host] {
			chosen.Ranks = append(chosen.Ranks, rank)
		}
		seen[own.Host] = true
	}
	switch {
	case len(seen) == 1:
		e.find("all ranks are on %s and talk through its NIC, so nothing here measures the fabric; start one on each of several hosts", all[0].Host)
		for rank := 1; rank < len(all); rank++ {
			chosen.Ranks = append(chosen.Ranks, rank)
		}
	case len(seen) < len(all):
		e.note("only the first rank of each host measures, so %d of the %d stay idle", len(all)-len(seen), len(all))
	}
	return chosen, nil
}

// complaints are hosts, by what is wrong with them.
type complaints map[string][]string

func (c complaints) add(what, host string) { c[what] = append(c[what], host) }

func (c complaints) list() (texts []string) {
	for _, what := range slices.Sorted(maps.Keys(c)) {
		slices.SortFunc(c[what], hostlist.Compare)
		texts = append(texts, fmt.Sprintf("on %s, %s", hostlist.Compress(slices.Compact(c[what])), what))
	}
	return texts
}

// checkEquipped names all hosts that have no port to use, and not only the first.
func checkEquipped(all []equipment) error {
	faults := complaints{}
	for _, own := range all {
		if _, err := device.Choose(own.Ports, nil, 1); err != nil {
			faults.add(cmp.Or(own.Fault, err.Error()), own.Host)
		}
	}
	if len(faults) > 0 {
		return fmt.Errorf("not every rank has a port: %s", strings.Join(faults.list(), "; "))
	}
	return nil
}

// commonRails names the ports that at least half the ranks count among their best, and that work for all.
func (e *examination) commonRails(all []equipment) (rails []string) {
	votes := map[string]int{}
	for _, own := range all {
		for _, port := range device.Best(own.Ports) {
			votes[port.String()]++
		}
	}
	faults := complaints{}
	for _, name := range slices.SortedFunc(maps.Keys(votes), hostlist.Compare) {
		if 2*votes[name] < len(all) {
			continue
		}
		before := len(faults)
		for _, own := range all {
			switch i := slices.IndexFunc(own.Ports, func(p device.Port) bool { return p.String() == name }); {
			case i < 0:
				faults.add(name+" is missing, so that rail is not tested", own.Host)
			case own.Ports[i].State != device.Active:
				faults.add(fmt.Sprintf("%s is not active (%s), so that rail is not tested", name, own.Ports[i].State), own.Host)
			}
		}
		if len(faults) == before {
			rails = append(rails, name)
		}
	}
	e.Findings = append(e.Findings, faults.list()...)
	return rails
}
