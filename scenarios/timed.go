package scenarios

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"gonum.org/v1/gonum/stat/combin"

	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// timedFailure is an entry of failures that a run has to follow, with its parts picked.
type timedFailure struct {
	key string
	picker
}

func (f *Failure) isTimed() bool {
	return f.At != nil || f.Until != nil || f.MTBF > 0 || f.Each != "" || !f.isOutage()
}

func (f *Failure) isOutage() bool { return f.Rate == 0 && f.Slowdown == 0 && !f.Freeze }

func (f *Failure) kind() Kind {
	switch {
	case f.MTBF > 0 || f.Each != "":
		return cmp.Or(f.Each, f.Of, Hosts)
	case f.Link != nil || f.RandomLinks != nil:
		return Links
	case f.NIC != nil || f.Switch != nil || f.RandomSwitches != nil:
		return Switches
	}
	return Hosts
}

func (f *Failure) checkTiming(key string) error {
	onHosts, ends := f.kind() == Hosts || f.kind() == Racks, f.Until != nil || f.Repair != nil
	for _, rule := range []struct {
		key    string
		broken bool
		why    string
	}{
		{"of", f.Of != "" && f.MTBF == 0, "it goes only with mtbf"},
		{"repair", f.Repair != nil && f.MTBF == 0, "it goes only with mtbf; until ends a listed failure"},
		{"mtbf", f.MTBF > 0 && (f.At != nil || f.Until != nil || f.Every > 0), "it draws its own times, so it takes no at, until or every"},
		{"rack_size", f.RackSize < 0 || f.RackSize > 0 && f.kind() != Racks, "it is a number of hosts, and goes only with racks"},
		{"level", f.Level != nil && f.MTBF+units.Seconds(len(f.Each)) > 0 && f.kind() != Links && f.kind() != Switches, "only links and switches have levels"},
		{"together", f.Together != 0 && (f.Each == "" || f.Together < 1 || f.Together > 2), "it is 1 or 2, and goes only with each"},
		{"until", f.Until != nil && *f.Until <= *cmp.Or(f.At, new(units.Seconds)), "it must be later than at"},
		{"every", f.Every > 0 && (f.At == nil || f.Until == nil || f.Every <= *f.Until-*f.At), "it needs at and until, and must be longer than from one to the other"},
		{"rate", f.Rate > 0 && onHosts, "it slows links, NICs and switches; slowdown slows hosts"},
		{"slowdown", f.Slowdown != 0 && (!onHosts || f.Slowdown < 1 || f.Freeze), "it is a factor of 1 or more for hosts that do not freeze"},
		{"freeze", f.Freeze && (!onHosts || !ends), "it is for hosts, and needs an end"},
	} {
		if rule.broken {
			return settings.Errorf(key+"."+rule.key, "%s", rule.why)
		}
	}
	return nil
}

// candidates are parts of one kind, numbered from zero.
type candidates struct {
	count int
	at    func(index int) casualties
}

func (p *picker) listCandidates() error {
	m, anyLevel := p.machine, p.Level == nil
	switch p.kind() {
	case Links:
		links := matching(m.Links(), func(l topology.LinkID) bool { return p.health.LinkUp(l) && (anyLevel || p.atLevel(m.Link(l).Lower)) })
		p.candidates = candidates{len(links), func(i int) casualties { return casualties{links: links[i : i+1]} }}
	case Switches, NICs:
		nodes := matching(m.Nodes(), func(n topology.NodeID) bool {
			return p.health.NodeUp(n) && m.IsSwitch(n) == (p.kind() == Switches) && (anyLevel || p.atLevel(n))
		})
		p.candidates = candidates{len(nodes), func(i int) casualties { return casualties{nodes: nodes[i : i+1]} }}
	case Racks:
		racks := m.racks(p.RackSize)
		p.candidates = candidates{len(racks), func(i int) casualties { return casualties{hosts: racks[i]} }}
	default:
		p.candidates = candidates{m.Hosts(), func(i int) casualties { return casualties{hosts: hostRange(i, i+1)} }}
	}
	if p.candidates.count < max(p.Together, 1) {
		return errors.New("the fabric has too few of these")
	}
	return nil
}

func matching[ID ~int32](end int, holds func(ID) bool) (ids []ID) {
	for id := range ID(end) {
		if holds(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// enumerateFailures gives an exhaustive study one trial for each choice of parts.
func (s *study) enumerateFailures(p *point) error {
	each := slices.IndexFunc(p.Failures, func(f Failure) bool { return f.Each != "" })
	if p.exhaustive = each >= 0; !p.exhaustive {
		return nil
	}
	if p.Trials > 1 || slices.ContainsFunc(p.Failures[each+1:], func(f Failure) bool { return f.Each != "" }) {
		return settings.Errorf(fmt.Sprintf("failures[%d].each", each), "it makes the trials, so there is only one such entry and no trials key")
	}
	site, err := s.site(p, 0)
	if err != nil {
		return err
	}
	t := site.enumerated()
	if p.Trials = t.candidates.count; t.Together == 2 {
		p.Trials = t.candidates.count * (t.candidates.count - 1) / 2
	}
	return nil
}

// enumerated is the entry that the trials go through, or nil.
func (s *Site) enumerated() *timedFailure {
	if i := slices.IndexFunc(s.timed, func(t timedFailure) bool { return t.Each != "" }); i >= 0 {
		return &s.timed[i]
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

// isDisturbed reports whether a run has to follow failures, or the cost of preparing for them.
func (s *Scenario) isDisturbed() bool {
	return s.Recovery.Mode.Recovers() || slices.ContainsFunc(s.Failures, func(f Failure) bool { return f.isTimed() })
}
