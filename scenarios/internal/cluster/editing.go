package cluster

import (
	"errors"
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/edit"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/units"
)

func (m *Cluster) edit(edits []edit.Edit) error {
	if !slices.ContainsFunc(edits, func(e edit.Edit) bool { return e != nil }) {
		return nil
	}
	inv := m.Inventory()
	for i, e := range edits {
		var err error
		if e != nil {
			inv, err = edit.Apply(inv, e)
		}
		if errors.Is(err, edit.ErrNoFreePort) {
			return settings.Errorf(spec.EditKey(i), "%w; more_ports: true supposes larger switches", errors.Unwrap(err))
		} else if err != nil {
			return &settings.KeyError{Key: spec.EditKey(i), Err: errors.Unwrap(err)}
		}
	}
	if rerated, same := m.Inventory().Rerated(inv); same {
		m.rerate(rerated)
		return nil
	}
	m.recabled = true
	m.adopt(inv)
	if cutOff := topology.NewHealth(m.Fabric).Unreachable(); cutOff != nil {
		m.Notes.Warn(fmt.Sprintf("after fabric.edits, no cables join these hosts to the rest: %.200s", m.ListHosts(cutOff)))
	}
	return nil
}

// rerate changes only the rates, so that a tree stays a tree and all routes stay as they were.
func (m *Cluster) rerate(inv *inventory.Inventory) {
	if m.Tree == nil {
		m.adopt(inv)
		return
	}
	m.plant(m.Tree.WithRates(func(link topology.LinkID) units.Rate { return inv.Cable(link).Rate }))
}

// checkRadix warns of edits that no switch of the tree's radix could take.
func (m *Cluster) checkRadix(radix int) {
	if radix == 0 {
		return
	}
	for s := topology.NodeID(m.NICs()); int(s) < m.Nodes(); s++ {
		if ports := len(m.Ports(s)); ports > radix {
			m.Notes.Warn(fmt.Sprintf("after fabric.edits, %s has %d cables, so it stands for a larger switch than those of radix %d", m.NodeName(s), ports, radix))
			return
		}
	}
}
