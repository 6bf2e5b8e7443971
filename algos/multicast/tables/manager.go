package tables

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/topology"
)

// GroupID names a group to a Manager, as a multicast LID does.
type GroupID int

// Manager keeps the switches' tables as members come and go, like a subnet manager. After each
// change it plans that group's tree afresh, and leaves the others alone.
type Manager struct {
	// Keys and Budget are as in Request.
	Keys      keys.Values
	Budget    int64
	health    *topology.Health
	planner   Planner
	tableSize int
	groups    map[GroupID]liveGroup
}

type liveGroup struct {
	members []topology.NodeID // in order
	tree    Tree
}

// NewManager starts with empty tables that hold so many groups each. Zero means no limit.
func NewManager(health *topology.Health, planner Planner, tableSize int) *Manager {
	return &Manager{health: health, planner: planner, tableSize: tableSize, groups: map[GroupID]liveGroup{}}
}

// Join adds NICs to a group, which it creates if need be. A refusal gives the reason and changes
// nothing. It wraps ErrTableFull if that is the reason.
func (m *Manager) Join(ctx context.Context, id GroupID, nics ...topology.NodeID) error {
	members := slices.Concat(m.groups[id].members, nics)
	slices.Sort(members)
	members = slices.Compact(members)
	plan, err := m.plan(ctx, id, members)
	if err == nil {
		if i := slices.IndexFunc(nics, func(nic topology.NodeID) bool { return slices.Contains(plan.Unreachable[0], nic) }); i >= 0 {
			err = fmt.Errorf("nothing reaches %s", m.health.Fabric().NodeName(nics[i]))
		}
	}
	if err != nil {
		return fmt.Errorf("joining group %d: %w", id, err)
	}
	m.groups[id] = liveGroup{members, plan.Trees[0]}
	return nil
}

// Leave takes a member out of a group. The last to leave frees all the group's entries. Full tables
// never hold a member back: if there is no room for a fresh tree, the old one is pruned.
func (m *Manager) Leave(ctx context.Context, id GroupID, nic topology.NodeID) error {
	g := m.groups[id]
	i, member := slices.BinarySearch(g.members, nic)
	if !member {
		return fmt.Errorf("leaving group %d: %s is not a member", id, m.health.Fabric().NodeName(nic))
	}
	members := slices.Concat(g.members[:i], g.members[i+1:])
	if len(members) == 0 {
		delete(m.groups, id)
		return nil
	}
	switch plan, err := m.plan(ctx, id, members); {
	case err == nil:
		m.groups[id] = liveGroup{members, plan.Trees[0]}
	case errors.Is(err, ErrTableFull) || errors.Is(err, ErrNoMember):
		m.groups[id] = liveGroup{members, g.tree.Pruned(m.health.Fabric(), members)}
	default:
		return fmt.Errorf("leaving group %d: %w", id, err)
	}
	return nil
}

func (m *Manager) plan(ctx context.Context, id GroupID, members []topology.NodeID) (Plan, error) {
	r := Request{Health: m.health, Groups: [][]topology.NodeID{members}, TableSize: m.tableSize, Budget: m.Budget, Keys: m.Keys}
	for _, other := range m.Groups() {
		if other != id {
			r.Installed = append(r.Installed, m.groups[other].tree)
		}
	}
	p, err := NewProblem(r)
	if err != nil {
		return Plan{}, err
	}
	plan, err := m.planner.Plan(ctx, p)
	if err != nil {
		return Plan{}, err
	}
	return plan, Check(p, plan)
}

// Groups lists, in order, the groups that have members.
func (m *Manager) Groups() []GroupID { return slices.Sorted(maps.Keys(m.groups)) }

// Tree is a group's tree, which the caller must not change. It has no channels if the group has no members.
func (m *Manager) Tree(id GroupID) Tree { return m.groups[id].tree }

// Entries is the number of groups in a switch's table.
func (m *Manager) Entries(n topology.NodeID) int {
	entries := 0
	for _, g := range m.groups {
		if g.tree.Root == n || slices.ContainsFunc(g.tree.Channels, func(c topology.Channel) bool { return m.health.Fabric().Target(c) == n }) {
			entries++
		}
	}
	return entries
}

// Members lists a group's NICs in order. The caller must not change the slice.
func (m *Manager) Members(id GroupID) []topology.NodeID { return m.groups[id].members }
