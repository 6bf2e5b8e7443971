package chakra

import (
	"fmt"
	"slices"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology/units"
)

// finish settles the size of each meeting, and gives each collective its call.
func (m *matcher) finish() error {
	type shape struct {
		operation *algos.Operation
		size      units.Bytes
	}
	type use struct {
		shape
		*group
	}
	alike := map[shape][]schedule.CallID{}
	ids := map[use]schedule.CallID{}
	for _, met := range m.meetings {
		switch {
		case met.missing > 0 && met.group == nil:
			return fmt.Errorf("%s: %v has no match in the file of rank %d", met.path, met.first, met.works[met.first.kind-send].Peer)
		case met.missing > 0:
			return fmt.Errorf("%s: %v has no match on %d of the ranks of process group %q", met.path, met.first, met.missing, met.group.name)
		case met.group == nil:
			met.works[0].Size = met.size
			met.works[1].Size = met.size
		case len(met.group.ranks) > 1:
			key := use{shape{operations[met.first.operation], met.block()}, met.group}
			if ids[key] == 0 {
				ids[key] = m.callFor(key.operation, key.size, met.group, alike[key.shape])
				if !slices.Contains(alike[key.shape], ids[key]) {
					alike[key.shape] = append(alike[key.shape], ids[key])
				}
			}
			met.works[0].Call = ids[key]
		}
	}
	return nil
}

// block is a collective's size as a job has it. The trace gives that of a rank's input.
func (met *meeting) block() units.Bytes {
	switch operations[met.first.operation] {
	case algos.ReduceScatter, algos.Alltoall, algos.Scatter:
		return met.size.DivideUp(units.Bytes(len(met.group.ranks)))
	case algos.Barrier:
		return 0
	}
	return met.size
}

// callFor adds a group to the first of some calls that has none of its ranks, or else to a new one.
func (m *matcher) callFor(operation *algos.Operation, size units.Bytes, g *group, candidates []schedule.CallID) schedule.CallID {
	callOf := func(id schedule.CallID) *call { return m.calls[id-receiveCall-1] }
	hasRoom := func(id schedule.CallID) bool {
		return !slices.ContainsFunc(g.ranks, func(rank schedule.Rank) bool { return callOf(id).members[rank] })
	}
	id := receiveCall + schedule.CallID(len(m.calls)+1)
	if index := slices.IndexFunc(candidates, hasRoom); index >= 0 {
		id = candidates[index]
	} else {
		m.calls = append(m.calls, &call{operation: operation, size: size, members: make([]bool, m.ranks)})
	}
	c := callOf(id)
	c.teams = append(c.teams, algos.Team{Ranks: g.ranks})
	for _, rank := range g.ranks {
		c.members[rank] = true
	}
	if !slices.Contains(m.Operations, operation) {
		m.Operations = append(m.Operations, operation)
	}
	return id
}
