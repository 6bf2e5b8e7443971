// Package cluster builds the hardware that a scenario describes, and finds its parts by name.
package cluster

import (
	"fmt"
	"slices"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/note"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// Cluster is a scenario's fabric, built.
type Cluster struct {
	*topology.Fabric
	// Tree is nil unless the fabric is a generated tree whose cabling no edit has changed.
	Tree *fattree.Tree
	// Inventory gives the parts as an operator knows them. That of a Tree is made on first use.
	Inventory func() *inventory.Inventory

	// MostRails is the most NICs that a host has.
	MostRails int
	// standings is nil if all hosts are alike.
	standings []Standing
	mesh      func() topology.Mesh
	uncabled  func() []topology.HostID
	// recabled is set if edits have changed more than rates.
	recabled bool
	// ImportedTables holds the imported tables, and computed those of a routing, by the links that were down.
	ImportedTables *routing.Tables
	computed       lists.Cache[tablesKey, *routing.Tables]
	Notes          *note.Book
}

// Counts counts the hardware, of which an imported fabric may have more than carries a job's traffic.
func (m *Cluster) Counts() inventory.Counts {
	if m.Tree == nil {
		return m.Inventory().Counts()
	}
	return inventory.Counts{Hosts: m.Hosts(), NICs: m.NICs(), Switches: m.Switches(), Links: m.Links(), SwitchLinks: m.Links() - m.NICs()}
}

func (m *Cluster) plant(tree *fattree.Tree) {
	m.Fabric = tree.Fabric
	m.Tree = tree
	m.MostRails = tree.Shape().Rails
	m.Inventory = sync.OnceValue(func() *inventory.Inventory { return inventory.Of(tree.Fabric) })
}

func (m *Cluster) adopt(inv *inventory.Inventory) {
	m.Fabric = inv.Fabric
	m.Tree = nil
	m.MostRails = 1
	m.Inventory = func() *inventory.Inventory { return inv }
	for host := range topology.HostID(m.Hosts()) {
		m.MostRails = max(m.MostRails, m.Rails(host))
	}
}

// checkPlanes names the hosts whose NICs do not line up with the planes, since messages keep to a rail.
func (m *Cluster) checkPlanes() {
	pieces := topology.NewHealth(m.Fabric).Pieces(topology.AllLevels)
	planesOf := func(host topology.HostID) []topology.NodeID { return pieces[m.NIC(host, 0):m.NIC(host+1, 0)] }
	planes := planesOf(lists.Matching(m.Hosts(), func(host topology.HostID) bool { return m.Rails(host) == m.MostRails })[0])
	shifted := lists.Matching(m.Hosts(), func(host topology.HostID) bool {
		for rail, piece := range planesOf(host) {
			if piece != planes[rail] && slices.Contains(planes, piece) {
				return true
			}
		}
		return false
	})
	if shifted != nil {
		m.Notes.Warn(fmt.Sprintf("the NICs of %.200s do not line up with the planes of other hosts, so they may reach these on one NIC only", m.ListHosts(shifted)))
	}
}

func (m *Cluster) reportDamage(file string, damage inventory.Damage) {
	for _, flaw := range damage.Flaws {
		m.Notes.Warn(fmt.Sprintf("%s: %v", file, flaw))
	}
	if damage.More > 0 {
		m.Notes.Warn(fmt.Sprintf("%s: there are %d more flaws", file, damage.More))
	}
}

// noteTaper owns up to the oversubscription that one cable to each parent gives.
func (m *Cluster) noteTaper(file string) {
	uplinks := 0
	for link := range topology.LinkID(m.Links()) {
		if m.Level(m.Link(link).Lower) == 1 {
			uplinks++
		}
	}
	if uplinks > 0 && m.NICs() > uplinks {
		m.Notes.Add(fmt.Sprintf("%s does not count cables, so a switch gets one to each parent, which tapers the leaves %.3g:1; the edit add_cables gives more",
			file, float64(m.NICs())/float64(uplinks)))
	}
}

// IsUncabled reports whether no cables join a host to the rest, even with nothing down.
func (m *Cluster) IsUncabled(host topology.HostID) bool {
	_, found := slices.BinarySearch(m.uncabled(), host)
	return found
}

type tablesKey struct {
	routing string
	down    []topology.LinkID
}

// ComputeTables routes the cluster as a subnet manager's sweep would. Failed hosts and NICs change no
// route, so all trials in which the same links between switches are down share their tables.
func (m *Cluster) ComputeTables(name string, health *topology.Health, compute func(*topology.Health) (*routing.Tables, error)) (*routing.Tables, error) {
	core := topology.NewHealth(m.Fabric)
	key := tablesKey{routing: name}
	for link := range health.LinksDown {
		if m.IsSwitch(m.Link(link).Lower) {
			core.FailLink(link)
			key.down = append(key.down, link)
		}
	}
	tables, err := m.computed.Get(key, func() (*routing.Tables, error) { return compute(core) })
	if err == nil && tables.Note != "" {
		m.Notes.Add("fabric.routing: " + tables.Note)
	}
	return tables, err
}
