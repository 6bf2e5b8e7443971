package failure

import (
	"errors"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/fabricsim/fabricsim/scenarios/internal/lists"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/topology"
)

// timedFailure is an entry of failures that a run has to follow, with its parts picked.
type timedFailure struct {
	key string
	picker
}

// candidates are parts of one kind, numbered from zero.
type candidates struct {
	count int
	at    func(index int) casualties
}

func (p *picker) listCandidates() error {
	m := p.machine
	anyLevel := p.Level == nil
	switch p.Kind() {
	case spec.Links:
		links := lists.Matching(m.Links(), func(l topology.LinkID) bool { return p.health.LinkUp(l) && (anyLevel || p.atLevel(m.Link(l).Lower)) })
		p.candidates = candidates{len(links), func(i int) casualties { return casualties{links: links[i : i+1]} }}
	case spec.Switches, spec.NICs:
		nodes := lists.Matching(m.Nodes(), func(n topology.NodeID) bool {
			return p.health.NodeUp(n) && m.IsSwitch(n) == (p.Kind() == spec.Switches) && (anyLevel || p.atLevel(n))
		})
		p.candidates = candidates{len(nodes), func(i int) casualties { return casualties{nodes: nodes[i : i+1]} }}
	case spec.Racks:
		racks := m.Racks(p.RackSize)
		p.candidates = candidates{len(racks), func(i int) casualties { return casualties{hosts: racks[i]} }}
	default:
		p.candidates = candidates{m.Hosts(), func(i int) casualties { return casualties{hosts: lists.Hosts(i, i+1)} }}
	}
	if p.candidates.count < max(p.Together, 1) {
		return errors.New("the fabric has too few of these")
	}
	return nil
}

// chosen lists the parts that a trial of an exhaustive study fails.
func (t *timedFailure) chosen(trial int) (parts []casualties) {
	indices := []int{trial}
	if t.Together == 2 {
		indices = combin.IndexToCombination(nil, trial, t.candidates.count, 2)
	}
	for _, index := range indices {
		parts = append(parts, t.candidates.at(index))
	}
	return parts
}
