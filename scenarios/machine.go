package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/fabricsim/fabricsim/scenarios/builtin"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/textfile"
)

// Machine is a scenario's fabric, built.
type Machine struct {
	*topology.Fabric
	// Tree is nil unless the fabric is a generated tree whose cabling no edit has changed.
	Tree *fattree.Tree
	// Inventory gives the parts as an operator knows them. That of a Tree is made on first use.
	Inventory func() *inventory.Inventory

	// rails is the most NICs that a host has.
	rails int
	// standings is nil if all hosts are alike.
	standings []standing
	uncabled  func() []topology.HostID
	// recabled is set if edits have changed more than rates.
	recabled bool
	// given holds the imported tables, and computed those of a routing, by the links that were down.
	given    *routing.Tables
	computed cache[*routing.Tables]
	notes    *notes
}

// Counts counts the hardware, of which an imported fabric may have more than carries a job's traffic.
func (m *Machine) Counts() inventory.Counts {
	if m.Tree == nil {
		return m.Inventory().Counts()
	}
	return inventory.Counts{Hosts: m.Hosts(), NICs: m.NICs(), Switches: m.Switches(), Links: m.Links(), SwitchLinks: m.Links() - m.NICs()}
}

func (s *study) machine(b *blueprint) (*Machine, error) {
	return s.machines.get(b.String(), func() (*Machine, error) {
		m := &Machine{notes: &s.notes}
		m.uncabled = sync.OnceValue(func() []topology.HostID { return topology.NewHealth(m.Fabric).Unreachable() })
		err := s.cable(m, b)
		if err == nil && b.edits != nil {
			err = m.edit(b.edits)
		}
		if err == nil && m.Tree == nil && m.rails > 1 {
			m.checkPlanes()
			m.standings = standingsOf(m.Inventory())
		}
		if err == nil && b.tables != "" {
			err = s.importTables(m, b.tables)
		}
		return m, err
	})
}

func (s *study) cable(m *Machine, b *blueprint) error {
	if b.file != "" {
		inv, err := s.readDump(b)
		if err != nil {
			return &settings.KeyError{Key: b.key, Err: err}
		}
		m.adopt(inv)
		if m.reportDamage(b.file, inv.Damage); inv.Unrated {
			m.notes.warn(fmt.Sprintf("%s gives no rates, so all links run at the preset's %v; fabric.preset or fabric.link.rate sets another", b.file, b.links.DefaultRate))
		}
		return nil
	}
	tree, err := fattree.New(b.shape, b.specs...)
	if err != nil {
		return &settings.KeyError{Key: b.key, Err: err}
	}
	m.plant(b.withNICRates(tree))
	return nil
}

func (m *Machine) plant(tree *fattree.Tree) {
	m.Fabric, m.Tree, m.rails = tree.Fabric, tree, tree.Shape().Rails
	m.Inventory = sync.OnceValue(func() *inventory.Inventory { return inventory.Of(tree.Fabric) })
}

func (s *study) readDump(b *blueprint) (*inventory.Inventory, error) {
	listing, err := s.listing(b.file)
	if err != nil {
		return nil, err
	}
	return listing.Build(b.links)
}

func (s *study) listing(file string) (*dump.Listing, error) {
	return s.listings.get(file, func() (_ *dump.Listing, err error) {
		var text string
		if strings.HasPrefix(file, builtin.DumpPrefix) {
			text, err = builtin.Dump(file)
		} else {
			file = s.path(file)
			text, err = textfile.Read(file, dump.MaxSize)
		}
		if err != nil {
			return nil, err
		}
		return dump.List(file, text)
	})
}

func (m *Machine) adopt(inv *inventory.Inventory) {
	m.Fabric, m.Tree, m.rails, m.Inventory = inv.Fabric, nil, 1, func() *inventory.Inventory { return inv }
	for host := range topology.HostID(m.Hosts()) {
		m.rails = max(m.rails, m.Rails(host))
	}
}

// checkPlanes names the hosts whose NICs do not line up with the planes, since messages keep to a rail.
func (m *Machine) checkPlanes() {
	pieces := topology.NewHealth(m.Fabric).Pieces(topology.AllLevels)
	planesOf := func(host topology.HostID) []topology.NodeID { return pieces[m.NIC(host, 0):m.NIC(host+1, 0)] }
	planes := planesOf(matching(m.Hosts(), func(host topology.HostID) bool { return m.Rails(host) == m.rails })[0])
	shifted := matching(m.Hosts(), func(host topology.HostID) bool {
		for rail, piece := range planesOf(host) {
			if piece != planes[rail] && slices.Contains(planes, piece) {
				return true
			}
		}
		return false
	})
	if shifted != nil {
		m.notes.warn(fmt.Sprintf("the NICs of %.200s do not line up with the planes of other hosts, so they may reach these on one NIC only", m.listHosts(shifted)))
	}
}

// ErrTablesDoNotFit is wrapped by the error of a scenario that has both imported tables and other cabling.
var ErrTablesDoNotFit = errors.New("imported tables do not fit a fabric whose cabling was edited; remove them, or take parts out with failures")

func (s *study) importTables(m *Machine, file string) error {
	if m.recabled {
		return &settings.KeyError{Key: "fabric.tables", Err: ErrTablesDoNotFit}
	}
	tables, damage, err := dump.ReadTables(s.path(file), m.Inventory())
	if err != nil {
		return &settings.KeyError{Key: "fabric.tables", Err: err}
	}
	m.given = tables
	m.reportDamage(file, damage)
	return nil
}

func (m *Machine) reportDamage(file string, damage inventory.Damage) {
	for _, flaw := range damage.Flaws {
		m.notes.warn(fmt.Sprintf("%s: %v", file, flaw))
	}
	if damage.More > 0 {
		m.notes.warn(fmt.Sprintf("%s: there are %d more flaws", file, damage.More))
	}
}

// isUncabled reports whether no cables join a host to the rest, even with nothing down.
func (m *Machine) isUncabled(host topology.HostID) bool {
	_, found := slices.BinarySearch(m.uncabled(), host)
	return found
}
