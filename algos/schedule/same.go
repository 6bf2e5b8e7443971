package schedule

import "slices"

// IsPlain reports whether it has no groups, paces or graph.
func (s *Schedule) IsPlain() bool { return s.Groups == nil && s.Paces == nil && s.Graph == nil }

// Same reports whether two schedules have every rank do the same. It gives false for those that are not plain.
func Same(a, b *Schedule) bool {
	if !a.IsPlain() || !b.IsPlain() || a.Ranks != b.Ranks || a.Wildcards != b.Wildcards || a.Launches != b.Launches {
		return false
	}
	var c comparer
	for rank := range Rank(a.Ranks) {
		if !c.samePhases(a.Phases, b.Phases, rank) {
			return false
		}
	}
	return true
}

type comparer struct{ ofA, ofB Step }

func (c *comparer) samePhases(a, b []Phase, rank Rank) bool {
	sameLane := func(a, b []Phase) bool { return c.samePhases(a, b, rank) }
	return slices.EqualFunc(a, b, func(a, b Phase) bool {
		return c.sameSteps(&a, &b, rank) && slices.EqualFunc(a.Lanes, b.Lanes, sameLane)
	})
}

func (c *comparer) sameSteps(a, b *Phase, rank Rank) bool {
	if a.Steps == nil || b.Steps == nil {
		return a.Steps == nil && b.Steps == nil
	}
	steps := a.Steps(rank)
	if steps != b.Steps(rank) {
		return false
	}
	for step := range steps {
		c.ofA.Reset()
		c.ofB.Reset()
		a.Emit(&c.ofA, rank, step)
		b.Emit(&c.ofB, rank, step)
		if !slices.Equal(c.ofA.Ops, c.ofB.Ops) || !slices.Equal(c.ofA.Needs, c.ofB.Needs) {
			return false
		}
	}
	return true
}
