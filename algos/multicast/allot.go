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
	// Trees is the most reduction trees in one subnet. Streaming trees and the others are counted separately.
	Trees int `key:"reduction_trees" range:"0..int32"`
	// Streams is the most streaming trees in one switch, and StreamsPerPort on one of its ports.
	Streams        int `key:"streams" range:"0..int32"`
	StreamsPerPort int `key:"streams_per_port" range:"0..int32"`
}

// Want asks for a spanning tree.
type Want struct {
	Rail  int
	Hosts []topology.HostID
	// Size is the size of one transfer over the tree. Reduces is set if the switches combine the members' data.
	Size    units.Bytes
	Reduces bool
}

func (w *Want) streams() bool { return w.Reduces && w.Size >= streamingSize }

// Grant answers a Want. It has a tree unless it has a refusal or unreachable hosts.
type Grant struct {
	Rail int
	Tree tables.Tree
	// Refusal says which limit left no room for the tree.
	Refusal     error
	Unreachable []topology.HostID
}

// HasTree reports whether the grant has a usable tree.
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
		err = a.planInTurn()
		if err == nil {
			err = a.planTogether() // The admitted groups may get better trees when planned together.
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

// plan grants trees to some groups, alongside the installed ones. It changes nothing if it fails.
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
