package multicast

import (
	"errors"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
)

// lockStreams reserves the ports and switches of each streaming tree. A tree that crosses a full port or
// switch is planned again around it, and is refused if there is no other way.
func (a *allotment) lockStreams() error {
	if a.Reductions.Streams == 0 && a.Reductions.StreamsPerPort == 0 {
		return nil
	}
	l := locks{Limits: a.Reductions, open: a.Health.Clone(), ports: map[topology.LinkID]int{}, switches: map[topology.NodeID]int{}}
	for i := range a.admitted {
		grant := &a.grants[i]
		if !a.wants[i].streams() {
			continue
		}
		if !l.open.PathUp(grant.Tree.Channels) {
			if err := a.goAround(i, l.open); err != nil {
				return err
			}
		}
		if grant.HasTree() {
			l.take(grant.Tree)
		}
	}
	return nil
}

var errLocked = errors.New("other reductions stream through the switches or ports that it needs")

func (a *allotment) goAround(group int, open *topology.Health) error {
	grant := &a.grants[group]
	f := a.Fabric()
	isShutIn := func(c topology.Channel) bool { return !f.IsSwitch(f.Target(c)) && !open.LinkUp(c.Link()) }
	if slices.ContainsFunc(grant.Tree.Channels, isShutIn) {
		grant.Refusal = errLocked
		return nil
	}
	var installed []tables.Tree
	for other := range a.admitted {
		if other != group {
			installed = append(installed, a.grants[other].Tree)
		}
	}
	rest := *a.Network
	rest.Health = open
	err := a.plan(&rest, []int{group}, installed)
	if isRefusal(err) || grant.Unreachable != nil {
		grant.Refusal, grant.Unreachable = errLocked, nil
		return nil
	}
	return err
}

// locks counts the streaming trees on each port and switch. Those that are full are marked as failed in
// open, so that planners avoid them.
type locks struct {
	Limits
	open     *topology.Health
	ports    map[topology.LinkID]int
	switches map[topology.NodeID]int
}

func (l *locks) take(tree tables.Tree) {
	f := l.open.Fabric()
	l.enter(tree.Root)
	for _, c := range tree.Channels {
		l.ports[c.Link()]++
		if l.ports[c.Link()] == l.StreamsPerPort {
			l.open.FailLink(c.Link())
		}
		if f.IsSwitch(f.Target(c)) {
			l.enter(f.Target(c))
		}
	}
}

func (l *locks) enter(n topology.NodeID) {
	l.switches[n]++
	if l.switches[n] == l.Streams {
		l.open.FailNode(n)
	}
}
