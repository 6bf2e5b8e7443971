package ranges

import (
	"slices"
	"sort"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

// findTimetable gives each run one of so many steps, such that every step passes the tally. It
// returns nil if there is no such timetable, and so no plan, or if the meter stops it.
//
// The rest of the tree sees little of a subtree's timetable: the steps of the two runs that cross
// its edges, and the senders that it spares or lacks in each step. So the search goes from the
// leaves up, and keeps for each subtree only the timetables that no other beats in every step.
func findTimetable(p *Problem, steps int, meter *effort.Meter) [][]runID {
	t := &timetabler{Problem: p, steps: steps, meter: meter, lack: make([]int32, steps), sum: make([]int32, steps)}
	informed, pending := 1, p.bySize
	for step := range t.lack {
		t.lack[step] = int32(informed)
		served := pending[:min(informed, len(pending))]
		for _, id := range served {
			informed += int(p.targets[id].gain)
		}
		pending = pending[len(served):]
	}
	whole := t.solve(p.whole(), 0, runID(len(p.runs)))
	if len(whole.options) == 0 || meter.Stopped() {
		return nil
	}
	stepOf := make([]int32, len(p.runs))
	whole.options[0].collect(stepOf)
	timetable := make([][]runID, steps)
	for _, id := range p.bySize {
		timetable[stepOf[id]] = append(timetable[stepOf[id]], id)
	}
	return timetable
}

type timetabler struct {
	*Problem
	steps int
	meter *effort.Meter
	// lack is, by step, the most senders that there can be, and so the most that a subtree may lack.
	lack []int32
	sum  []int32
}

const noRun runID = -1

// stretch is a range of hosts with the timetables worth keeping for it.
type stretch struct {
	// left and right are the runs that cross its edges.
	left, right runID
	options     []*option
	// least and most bound the options' spare senders in any step.
	least, most int32
}

// option is a timetable for a stretch: two smaller ones side by side, or a step for part of one run.
type option struct {
	spare []int32 // by step
	// left and right are the steps of the runs that cross the stretch's edges, or 0 if there is none.
	left, right int32
	a, b        *option
	run         runID
	step        int32
}

func (o *option) collect(stepOf []int32) {
	for ; o != nil; o = o.a {
		if o.run != noRun {
			stepOf[o.run] = o.step
		}
		o.b.collect(stepOf)
	}
}

// solve finds the options of a subtree, which touches the runs in [from, to).
func (t *timetabler) solve(v subtreeID, from, to runID) stretch {
	first := t.firstHost(v)
	hosts := Run{first, first + topology.HostID(t.Tree.Span(t.levelOf(v))-1)}
	if to == from+1 && t.runs[from].First < hosts.First && hosts.Last < t.runs[from].Last && !hosts.Holds(t.Source) {
		return t.piece(from, hosts, t.exportWhenFull(v))
	}
	parts := t.parts(v, hosts, from, to)
	// What the parts still to come can add or draw limits what is worth telling apart.
	var least, most int32
	for _, part := range parts {
		if len(part.options) == 0 {
			return stretch{}
		}
		least += part.least - 1
		most += part.most
	}
	links := t.uplinks[v]
	wanted := min(links, int32(len(t.runs))-int32(to-from)+2)
	whole := t.idle(0)
	for i, part := range parts {
		least -= part.least - 1
		most -= part.most
		whole = t.join(whole, part, hosts, limits{links: links, floor: -links - most, ceiling: wanted - least, last: i == len(parts)-1})
	}
	return whole
}

// parts solves the children of a subtree that hold members, or for a leaf the pieces of its runs.
func (t *timetabler) parts(v subtreeID, hosts Run, from, to runID) []stretch {
	var parts []stretch
	vertex := t.vertices[v]
	if vertex.level == 1 {
		if hosts.Holds(t.Source) {
			parts = append(parts, t.idle(1))
		}
		for id := from; id < to; id++ {
			parts = append(parts, t.piece(id, hosts, t.gainUnder(v, id)))
		}
		return parts
	}
	sourceChild := t.subtreeAt(int(vertex.level)-1, t.Source)
	for child := vertex.firstChild; child < vertex.firstChild+subtreeID(vertex.children) && !t.meter.Stopped(); child++ {
		first := t.firstHost(child)
		next := first + topology.HostID(t.Tree.Span(t.levelOf(child)))
		runs := t.runs[from:to]
		start := from + runID(sort.Search(len(runs), func(i int) bool { return runs[i].Last >= first }))
		end := from + runID(sort.Search(len(runs), func(i int) bool { return runs[i].First >= next }))
		if start < end || child == sourceChild {
			parts = append(parts, t.solve(child, start, end))
			if len(parts[len(parts)-1].options) == 0 {
				break
			}
		}
	}
	return parts
}

// exportWhenFull is the number of senders that a subtree can spare once all its hosts are informed.
func (t *timetabler) exportWhenFull(v subtreeID) int32 {
	vertex := t.vertices[v]
	var senders int32
	if vertex.level == 1 {
		senders = int32(t.Tree.Span(1))
	}
	for child := subtreeID(0); child < subtreeID(vertex.children) && senders < t.uplinks[v]; child++ {
		senders += t.exportWhenFull(vertex.firstChild + child)
	}
	return min(senders, t.uplinks[v])
}

// idle is a stretch with senders from the start, and no runs.
func (t *timetabler) idle(senders int32) stretch {
	only := &option{spare: slices.Repeat([]int32{senders}, t.steps), run: noRun}
	return stretch{left: noRun, right: noRun, options: []*option{only}, least: senders, most: senders}
}

// piece is the part of a run among some hosts. It spares so many senders once it is served.
func (t *timetabler) piece(id runID, hosts Run, senders int32) stretch {
	s := stretch{left: noRun, right: noRun, options: make([]*option, t.steps), most: senders}
	if t.runs[id].First < hosts.First {
		s.left = id
	}
	if t.runs[id].Last > hosts.Last {
		s.right = id
	}
	if s.left == noRun && s.right == noRun {
		s.least = -1
	}
	t.meter.Spend(t.steps * optionCost)
	options := make([]option, t.steps)
	spare := make([]int32, t.steps*t.steps)
	for step := range int32(t.steps) {
		o := &options[step]
		*o = option{spare: spare[:t.steps], run: id, step: step}
		if s.left != noRun {
			o.left = step
		}
		if s.right != noRun {
			o.right = step
		}
		o.spare[step] = s.least
		for later := int(step) + 1; later < t.steps; later++ {
			o.spare[later] = senders
		}
		s.options[step] = o
		spare = spare[t.steps:]
	}
	return s
}
