package multicast

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// streamingSize is the size from which a reduction streams through the switches, and so holds their ports.
const streamingSize = 16 * units.KiB

// Limits are those of in-switch reduction. Zero means none. The `key` tags name the fields in scenario files.
type Limits struct {
	// Trees is the most in one subnet, of those that stream and again of those that do not.
	Trees int `key:"reduction_trees" range:"0..int32"`
	// Streams is the most streaming trees in one switch, and StreamsPerPort on one of its ports.
	Streams        int `key:"streams" range:"0..int32"`
	StreamsPerPort int `key:"streams_per_port" range:"0..int32"`
}

// Want asks for a spanning tree.
type Want struct {
	Rail  int
	Hosts []topology.HostID
	// Size is that of one transfer over it, and Reduces is set if switches combine those.
	Size    units.Bytes
	Reduces bool
}

func (w *Want) streams() bool { return w.Reduces && w.Size >= streamingSize }

// Grant answers a Want. It has a tree unless it has a refusal or unreachable hosts.
type Grant struct {
	Rail int
	Tree tables.Tree
	// Refusal says what there was no room in.
	Refusal     error
	Unreachable []topology.HostID
}

// HasTree reports whether it can be used.
func (g *Grant) HasTree() bool { return g.Refusal == nil && g.Unreachable == nil }

// Allot plans the trees of all groups together. Where there is not room for all, the earlier ones come first.
func (n *Network) Allot(wants []Want) ([]Grant, error) {
	a := &allotment{Network: n, wants: wants, grants: make([]Grant, len(wants))}
	for i, want := range wants {
		a.grants[i].Rail = want.Rail
	}
	a.countReductions()
	err := a.planTogether()
	if isRefusal(err) {
		if err = a.planInTurn(); err == nil {
			err = a.planTogether() // The same groups may then lie better.
		}
	}
	if err != nil && !isRefusal(err) {
		return nil, err
	}
	return a.grants, a.lockStreams()
}

func isRefusal(err error) bool {
	return errors.Is(err, tables.ErrTableFull) || errors.Is(err, tables.ErrNoMember)
}

type allotment struct {
	*Network
	wants  []Want
	grants []Grant
}

// admitted yields the groups that have not been turned down.
func (a *allotment) admitted(yield func(int) bool) {
	for i := range a.grants {
		if a.grants[i].HasTree() && !yield(i) {
			return
		}
	}
}

func (a *allotment) countReductions() {
	limit := a.Reductions.Trees
	if limit == 0 || len(a.wants) <= limit {
		return
	}
	type kind struct {
		subnet  topology.NodeID
		streams bool
	}
	counts := map[kind]int{}
	for i, want := range a.wants {
		if !want.Reduces {
			continue
		}
		own := kind{a.pieceOf(want.Hosts[0], want.Rail), want.streams()}
		counts[own]++
		if counts[own] > limit {
			a.grants[i].Refusal = fmt.Errorf("all %d reduction trees of the subnet are in use", limit)
		}
	}
}

func (a *allotment) planTogether() error { return a.plan(a.Network, slices.Collect(a.admitted), nil) }

// plan changes nothing if it fails.
func (a *allotment) plan(on *Network, groups []int, installed []tables.Tree) error {
	if len(groups) == 0 {
		return nil
	}
	wants := make([]Want, len(groups))
	for g, i := range groups {
		wants[g] = a.wants[i]
	}
	plan, err := on.planTrees(wants, installed)
	if err != nil {
		return err
	}
	for g, i := range groups {
		a.grants[i].Tree = plan.Trees[g]
		for _, nic := range plan.Unreachable[g] {
			a.grants[i].Unreachable = append(a.grants[i].Unreachable, a.Fabric().HostOf(nic))
		}
	}
	return nil
}

func (a *allotment) planInTurn() error {
	var installed []tables.Tree
	for i := range a.admitted {
		switch err := a.plan(a.Network, []int{i}, installed); {
		case errors.Is(err, tables.ErrTableFull):
			a.grants[i].Refusal = err
		case errors.Is(err, tables.ErrNoMember):
			a.grants[i].Unreachable = a.wants[i].Hosts
		case err != nil:
			return err
		case a.grants[i].HasTree():
			installed = append(installed, a.grants[i].Tree)
		}
	}
	return nil
}

// lockStreams gives each streaming tree its ports and switches. One that meets a full one gets another way if there is any.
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
	grant, f := &a.grants[group], a.Fabric()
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

// locks counts streaming trees. What is full counts as failed in open.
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
