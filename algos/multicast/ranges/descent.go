package ranges

import (
	"cmp"
	"context"
	"slices"
	"sort"

	"github.com/fabricsim/fabricsim/topology"
)

// descent enters each subtree once, by a piece of a run that lies only in subtrees that nothing has entered.
// Steps that are a period apart share no link, so with a period of 1 no link is used twice.
//
// A subtree whose children have all used their ways up could serve no more of them. So in the last step
// of each period, one that still has children waiting keeps back a child that has not.
type descent struct {
	*Problem
	// turns has the links of each step of the period, and is empty if every step starts afresh.
	turns []*turn
	now   *turn
	// hosts is by host, and trees by subtree.
	hosts, trees []part
	// open lists, by level, the subtrees that were entered and have children waiting.
	open    [][]subtreeID
	steps   [][]Multicast
	waiting int
	pieces  []Run // scratch space
}

type turn struct {
	links *Occupancy
	// sent is by host, and exits counts the cables taken up from each subtree.
	sent    []bool
	exits   []int32
	guarded bool
}

// part is a host or a subtree.
type part struct {
	hasMembers bool
	// entered is one more than the first step in which it can send, or zero.
	entered int32
	// spent is set once it has sent upwards in a guarded turn.
	spent bool
	// waiting counts its children that have yet to be entered, and fresh those that were and are not spent.
	waiting, fresh int32
}

// noPeriod lets all steps use all links.
const noPeriod = 0

// descend plans by descent with the given period. It returns nil if failed links block it, or if the context ends.
func (p *Problem) descend(ctx context.Context, period int) [][]Multicast {
	d := &descent{Problem: p, hosts: make([]part, p.Tree.Hosts()), trees: make([]part, len(p.vertices))}
	d.open = make([][]subtreeID, p.Tree.Height()+1)
	for i := range period {
		d.turns = append(d.turns, d.newTurn(i == period-1))
	}
	d.enrol(p.Source)
	for _, run := range p.runs {
		for host := run.First; host <= run.Last; host++ {
			d.enrol(host)
		}
	}
	d.enter(p.Source)

	for idle := 0; d.waiting > 0; {
		if idle > period || ctx.Err() != nil {
			return nil
		}
		idle++
		if d.step() {
			idle = 0
		}
	}
	return slices.DeleteFunc(d.steps, func(step []Multicast) bool { return step == nil })
}

func (d *descent) newTurn(guarded bool) *turn {
	return &turn{links: d.NewOccupancy(), sent: make([]bool, len(d.hosts)), exits: make([]int32, len(d.trees)), guarded: guarded}
}

// climb visits a host and the subtrees above it, each with its parent, for as long as visit says so.
func (d *descent) climb(host topology.HostID, visit func(child, parent *part, v subtreeID) bool) {
	child := &d.hosts[host]
	for v := d.subtreeAt(1, host); visit(child, &d.trees[v], v) && v != d.whole(); v = d.vertices[v].parent {
		child = &d.trees[v]
	}
}

func (d *descent) enrol(host topology.HostID) {
	if d.hosts[host].hasMembers {
		return
	}
	d.waiting++
	d.hosts[host].hasMembers = true
	d.climb(host, func(_, parent *part, _ subtreeID) bool {
		parent.waiting++
		isNew := !parent.hasMembers
		parent.hasMembers = true
		return isNew
	})
}

func (d *descent) enter(host topology.HostID) {
	from := int32(len(d.steps) + 1)
	d.waiting--
	d.hosts[host].entered = from
	d.climb(host, func(_, parent *part, v subtreeID) bool {
		parent.waiting--
		parent.fresh++
		if parent.entered > 0 {
			return false
		}
		parent.entered = from
		d.open[d.levelOf(v)] = append(d.open[d.levelOf(v)], v)
		return true
	})
}

// step serves what it can, the highest subtrees first, and reports whether that was anything.
func (d *descent) step() bool {
	if len(d.turns) == 0 {
		d.now = d.newTurn(false)
	} else {
		d.now = d.turns[len(d.steps)%len(d.turns)]
	}
	d.steps = append(d.steps, nil)
	for level := d.Tree.Height(); level >= 1; level-- {
		d.open[level] = slices.DeleteFunc(d.open[level], func(v subtreeID) bool { return d.trees[v].waiting == 0 })
		for _, v := range d.open[level] {
			for served := true; served; {
				served = d.serveChildren(v)
			}
		}
	}
	return d.steps[len(d.steps)-1] != nil
}

func (d *descent) canSend(p *part) bool { return p.entered > 0 && int(p.entered) <= len(d.steps) }

// serveChildren sends one piece to children of v, from another of its children.
func (d *descent) serveChildren(v subtreeID) bool {
	if d.trees[v].waiting == 0 || !d.eachSender(v, false, func(topology.HostID) bool { return true }) {
		return false
	}
	for d.listPieces(v); len(d.pieces) > 0; {
		piece := slices.MaxFunc(d.pieces, func(a, b Run) int { return d.compareReach(a, b, d.levelOf(v)) })
		if d.eachSender(v, false, func(sender topology.HostID) bool { return d.send(sender, piece) }) {
			return true
		}
		d.pieces = slices.DeleteFunc(d.pieces, func(other Run) bool { return other == piece })
	}
	return false
}

// eachSender offers the hosts under v that may send to its top, or beyond it if leaving is set. It reports
// whether visit took one.
func (d *descent) eachSender(v subtreeID, leaving bool, visit func(topology.HostID) bool) bool {
	own, vertex := &d.trees[v], d.vertices[v]
	keepsLast := leaving && d.now.guarded && own.waiting > 0 && own.fresh == 1
	isFree := func(child *part) bool { return d.canSend(child) && (child.spent || !keepsLast) }
	if vertex.level == 1 {
		first := d.firstHost(v)
		for host := first; int(host) < min(int(first)+d.Tree.Span(1), len(d.hosts)); host++ {
			if isFree(&d.hosts[host]) && !d.now.sent[host] {
				return visit(host) // The others are alike.
			}
		}
		return false
	}
	for child := vertex.firstChild; child < vertex.firstChild+subtreeID(vertex.children); child++ {
		if isFree(&d.trees[child]) && d.now.exits[child] < d.uplinks[child] && d.eachSender(child, true, visit) {
			return true
		}
	}
	return false
}

// listPieces cuts the runs under v at the edges of the children that were entered.
func (d *descent) listPieces(v subtreeID) {
	level := d.levelOf(v)
	span := topology.HostID(d.Tree.Span(level - 1))
	first := d.firstHost(v)
	last := first + topology.HostID(d.Tree.Span(level)-1)
	d.pieces = d.pieces[:0]
	for _, run := range d.runs[sort.Search(len(d.runs), func(i int) bool { return d.runs[i].Last >= first }):] {
		if run.First > last {
			break
		}
		goesOn := false
		for host := max(run.First, first); host <= min(run.Last, last); host = (host/span + 1) * span {
			end := min(run.Last, (host/span+1)*span-1)
			waits := d.partAt(level-1, host).entered == 0
			if waits && goesOn {
				d.pieces[len(d.pieces)-1].Last = end
			} else if waits {
				d.pieces = append(d.pieces, Run{host, end})
			}
			goesOn = waits
		}
	}
}

func (d *descent) partAt(level int, host topology.HostID) *part {
	if level == 0 {
		return &d.hosts[host]
	}
	return &d.trees[d.subtreeAt(level, host)]
}

// compareReach orders pieces by the subtrees that they enter, from just below a level down.
func (d *descent) compareReach(a, b Run, top int) (order int) {
	for level := top - 1; level >= 0 && order == 0; level-- {
		span := topology.HostID(d.Tree.Span(level))
		order = cmp.Compare(a.Last/span-a.First/span, b.Last/span-b.First/span)
	}
	return order
}

func (d *descent) send(sender topology.HostID, piece Run) bool {
	for root := range d.now.links.Roots(sender, piece) {
		m := Multicast{Source: sender, Run: piece, Root: root}
		d.now.links.Take(m)
		d.spend(sender, d.Tree.Level(root))
		for host := piece.First; host <= piece.Last; host++ {
			d.enter(host)
		}
		last := len(d.steps) - 1
		d.steps[last] = append(d.steps[last], m)
		return true
	}
	return false
}

// spend marks as used the ways up from a sender to a root at a level.
func (d *descent) spend(sender topology.HostID, top int) {
	d.now.sent[sender] = true
	d.climb(sender, func(child, parent *part, v subtreeID) bool {
		if d.now.guarded && !child.spent {
			child.spent = true
			parent.fresh--
		}
		if d.levelOf(v) == top {
			return false
		}
		d.now.exits[v]++
		return true
	})
}
