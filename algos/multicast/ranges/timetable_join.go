package ranges

import "slices"

// optionCost is the number of search nodes that keeping an option counts as. It bounds memory as well as time.
const optionCost = 8

// limits says which options matter, part of the way through a subtree's parts.
type limits struct {
	// Fewer spare senders than floor cannot be made good, and more than ceiling cannot be used.
	floor, ceiling int32
	// last is set at the end of the subtree, whose links must then carry what crosses its edge.
	last  bool
	links int32
}

// join puts a part of the subtree over hosts to the right of the parts before it.
func (t *timetabler) join(a, b stretch, hosts Run, within limits) stretch {
	joined := stretch{left: a.left, right: b.right}
	opens := a.right == noRun && b.left != noRun // b is the first part with a run, which comes from outside
	if opens {
		joined.left = b.left
	}
	// A run that ends in b, and began in an earlier part, needs its sender at this subtree's top.
	closes := a.right != noRun && b.right != a.right && t.runs[a.right].First >= hosts.First
	fronts := make([][]*option, t.steps*t.steps) // by the steps at both edges
	for _, x := range a.options {
		for _, y := range b.options {
			if a.right != noRun && x.right != y.left {
				continue
			}
			candidate := option{spare: t.sum, left: x.left, right: y.right, a: x, b: y, run: noRun}
			if opens {
				candidate.left = y.left
			}
			if t.add(&candidate, closes, within) && (!within.last || joined.carries(&candidate, within.links)) {
				t.keep(&fronts[int(candidate.left)*t.steps+int(candidate.right)], candidate)
			}
		}
		if !t.meter.Spend(1 + len(b.options)/4) {
			return stretch{}
		}
	}
	joined.options = slices.Concat(fronts...)
	for _, o := range joined.options {
		joined.least = min(joined.least, slices.Min(o.spare))
		joined.most = max(joined.most, slices.Max(o.spare))
	}
	return joined
}

// add fills in an option's spare senders from its halves, and reports whether they stay above the floor.
func (t *timetabler) add(o *option, closes bool, within limits) bool {
	for step := range o.spare {
		spare := o.a.spare[step] + o.b.spare[step]
		if closes && int32(step) == o.a.right {
			spare--
		}
		if spare < within.floor || spare < -t.lack[step] {
			return false
		}
		o.spare[step] = min(spare, within.ceiling)
	}
	return true
}

// carries reports whether so many links can bring in the senders that an option lacks, and the runs that cross its edges.
func (s *stretch) carries(o *option, links int32) bool {
	entering := func(step int32) int32 {
		needed := -min(o.spare[step], 0)
		if s.left != noRun && o.left == step {
			needed++
		}
		if s.right != noRun && s.right != s.left && o.right == step {
			needed++
		}
		return needed
	}
	return entering(o.left) <= links && entering(o.right) <= links
}

// keep adds a candidate to options with the same edges, unless one of them is as good in every step.
func (t *timetabler) keep(front *[]*option, candidate option) {
	options := *front
	for i, o := range options {
		if covers(o.spare, candidate.spare) {
			// What beat this candidate is likely to beat the next.
			options[i], options[i/2] = options[i/2], o
			t.meter.Spend(1 + i/8)
			return
		}
	}
	t.meter.Spend(optionCost + len(options)/4)
	kept := candidate
	kept.spare = slices.Clone(candidate.spare)
	*front = append(slices.DeleteFunc(options, func(o *option) bool { return covers(kept.spare, o.spare) }), &kept)
}

func covers(a, b []int32) bool {
	for step, spare := range a {
		if spare < b[step] {
			return false
		}
	}
	return true
}
