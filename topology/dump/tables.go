package dump

import (
	"errors"
	"fmt"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/routing"
)

// ReadTables reads the forwarding tables of a fabric. Switches are matched by GUID. So are NICs
// where the tables give GUIDs, since LIDs may have changed between two dumps. Traffic goes to a
// NIC's lowest LID. Entries that are missing or lead nowhere are damage, and give no route.
func ReadTables(path string, inv *inventory.Inventory) (*routing.Tables, inventory.Damage, error) {
	text, format, err := open(path, Forwarding, maxTablesSize)
	if err != nil {
		return nil, inventory.Damage{}, err
	}
	m := matcher{inv: inv}
	var tables *routing.Tables
	if m.Forwarding, err = ibdiag.ParseForwarding(text); err == nil {
		tables, err = m.match()
	}
	if err != nil {
		return nil, inventory.Damage{}, fmt.Errorf("%s (%s): %w", path, format.Name, err)
	}
	return tables, m.Damage, nil
}

// matcher fits a dump's tables to a fabric.
type matcher struct {
	ibdiag.Forwarding
	inv *inventory.Inventory
}

func (m *matcher) match() (*routing.Tables, error) {
	f := m.inv.Fabric
	tables, err := m.tablesBySwitch()
	if err != nil {
		return nil, err
	}
	lids := m.lidsByNIC()
	return routing.Given(f, func(s topology.NodeID, exits []topology.Channel) {
		table := tables[s]
		if table == nil {
			m.Damage.Addf(0, "switch %s has no table", f.NodeName(s))
			return
		}
		byPort := map[uint8]topology.Channel{}
		for _, c := range f.Ports(s) {
			byPort[uint8(m.inv.Exit(c).Port)] = c
		}
		missing := 0
		for nic, lid := range lids {
			c := topology.Channel(0)
			cabled := false
			if int(lid) < len(table.Ports) && lid != 0 {
				c, cabled = byPort[table.Ports[lid]]
			}
			if cabled {
				exits[nic] = c
			} else {
				missing++
			}
		}
		if missing > 0 {
			m.Damage.Addf(table.Line, "the table of %s gives no cabled port for %d of %d NICs", f.NodeName(s), missing, len(lids))
		}
	})
}

func (m *matcher) tablesBySwitch() (map[topology.NodeID]*ibdiag.Table, error) {
	f := m.inv.Fabric
	switches := map[inventory.GUID]topology.NodeID{}
	for s := topology.NodeID(f.NICs()); int(s) < f.Nodes(); s++ {
		switches[m.inv.Device(s).GUID] = s
	}
	delete(switches, 0)
	tables := map[topology.NodeID]*ibdiag.Table{}
	for i, table := range m.Tables {
		s, known := switches[table.Switch]
		if !known {
			m.Damage.Addf(table.Line, "switch %v is not in the fabric", table.Switch)
			continue
		}
		if tables[s] != nil {
			m.Damage.Addf(table.Line, "%s already has a table on line %d; the last counts", f.NodeName(s), tables[s].Line)
		}
		tables[s] = &m.Tables[i]
	}
	if len(tables) == 0 {
		return nil, errors.New("no table has the GUID of one of the fabric's switches, so they are for another fabric")
	}
	return tables, nil
}

// lidsByNIC gives zero for a NIC that the tables do not know.
func (m *matcher) lidsByNIC() []inventory.LID {
	lowest := map[inventory.GUID]inventory.LID{}
	for lid, guid := range m.Owners {
		if known := lowest[guid]; known == 0 || lid < known {
			lowest[guid] = lid
		}
	}
	lids := make([]inventory.LID, m.inv.Fabric.NICs())
	for nic := range topology.NodeID(len(lids)) {
		guid, lid := m.inv.Address(nic)
		if listed, known := lowest[guid]; known && guid != 0 {
			if lid.Assigned() && lid != listed {
				m.Damage.Addf(0, "%s has LID %d in the tables but %d in the fabric", m.inv.Fabric.NodeName(nic), listed, lid)
			}
			lids[nic] = listed
		} else if _, another := m.Owners[lid]; !another || guid == 0 {
			lids[nic] = lid
		}
	}
	return lids
}
