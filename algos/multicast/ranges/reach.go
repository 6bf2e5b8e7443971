package ranges

import (
	"slices"
	"sort"

	"github.com/bits-and-blooms/bitset"

	"github.com/fabricsim/fabricsim/topology"
)

// dropUnreachable takes out the members that no chain of multicasts reaches, even one by one.
func (p *Problem) dropUnreachable(members *bitset.BitSet) {
	var waiting []Run
	damaged := !p.Health.AllLinksUp()
	for member := range members.EachSet() {
		switch host := topology.HostID(member); {
		case host == p.Source:
		case !p.Health.HostUp(host) || damaged && p.workingCables(0, host, 0) == 0:
			p.unreachable = append(p.unreachable, host)
		case damaged:
			waiting = append(waiting, Run{host, host})
		}
	}
	if damaged {
		for _, lost := range newReach(p).spread(waiting) {
			p.unreachable = append(p.unreachable, lost.First)
		}
		slices.Sort(p.unreachable)
	}
	for _, host := range p.unreachable {
		members.Clear(uint(host))
	}
}

// cutAtFailures cuts runs of reachable members until some plan serves them all. First a run that no
// one switch can descend to is cut, from the left, into the longest pieces that have such a switch.
// Then, only if the broadcast still gets stuck, so are the runs whose switches no sender can use.
func (p *Problem) cutAtFailures(whole []Run) []Run {
	if p.Health.AllLinksUp() {
		return whole
	}
	var runs []Run
	hasRoot := func(run Run) bool { return p.descends(run, func(topology.NodeID) bool { return true }) }
	for _, run := range whole {
		for run.First <= run.Last {
			piece := longestPrefix(run, hasRoot)
			runs = append(runs, piece)
			run.First = piece.Last + 1
		}
	}
	r := newReach(p)
	for stuck := r.spread(runs); len(stuck) > 0; {
		var rest []Run
		for _, run := range stuck {
			rest = r.servePiece(rest, run)
		}
		stuck = r.spread(rest)
	}
	slices.SortFunc(r.served, func(a, b Run) int { return int(a.First - b.First) })
	return r.served
}

// longestPrefix is the longest start of a run that fits. It assumes that the first host alone fits.
func longestPrefix(run Run, fits func(Run) bool) Run {
	prefix := func(size int) Run { return Run{run.First, run.First + topology.HostID(size-1)} }
	size := 1
	for 2*size <= run.Size() && fits(prefix(2*size)) {
		size *= 2
	}
	return prefix(size + sort.Search(min(size-1, run.Size()-size), func(extra int) bool { return !fits(prefix(size + extra + 1)) }))
}

// descends reports whether a switch just above a run has working links down to all of it, and is wanted.
func (p *Problem) descends(run Run, wanted func(topology.NodeID) bool) bool {
	top := p.rootLevel(run.First, run)
	return columnSearch{lanes: p.lanes[:top]}.find(
		func(level, lane int) bool { return p.laneWorks(level, run, lane) },
		func(column int) bool { return wanted(p.Tree.Vertex(p.Rail, top, run.First, column)) })
}

// reach follows a broadcast that may take any number of steps.
type reach struct {
	*Problem
	// The data can climb to a fed switch, and can climb and then descend to a lit one.
	fed, lit bitset.BitSet
	served   []Run
}

func newReach(p *Problem) *reach {
	r := &reach{Problem: p}
	if p.workingCables(0, p.Source, 0) > 0 {
		r.feed(1, p.Source, 0)
	}
	return r
}

func (r *reach) reaches(run Run) bool {
	return run == Run{r.Source, r.Source} || r.descends(run, func(n topology.NodeID) bool { return r.lit.Test(uint(n)) })
}

// spread serves every run that it can, and returns the others.
func (r *reach) spread(pending []Run) []Run {
	for before := 0; before != len(pending); {
		before = len(pending)
		pending = slices.DeleteFunc(pending, func(run Run) bool {
			reached := r.reaches(run)
			if reached {
				r.serve(run)
			}
			return reached
		})
	}
	return pending
}

// servePiece serves the leftmost piece of a run that it can, and appends what remains to rest.
func (r *reach) servePiece(rest []Run, run Run) []Run {
	first := run.First
	for first <= run.Last && !r.reaches(Run{first, first}) {
		first++
	}
	if first > run.Last {
		return append(rest, run)
	}
	piece := longestPrefix(Run{first, run.Last}, r.reaches)
	r.serve(piece)
	for _, part := range []Run{{run.First, piece.First - 1}, {piece.Last + 1, run.Last}} {
		if part.Size() > 0 {
			rest = append(rest, part)
		}
	}
	return rest
}

func (r *reach) serve(run Run) {
	r.served = append(r.served, run)
	for leaf := r.subtreeAt(1, run.First); leaf <= r.subtreeAt(1, run.Last); leaf++ {
		r.feed(1, r.firstHost(leaf), 0)
	}
}

func (r *reach) feed(level int, host topology.HostID, column int) {
	if !r.mark(&r.fed, level, host, column) {
		return
	}
	r.light(level, host, column)
	if level == r.Tree.Height() {
		return
	}
	for lane := column; lane < r.lanes[level]; lane += r.lanes[level-1] {
		if r.workingCables(level, host, lane) > 0 {
			r.feed(level+1, host, lane)
		}
	}
}

func (r *reach) light(level int, host topology.HostID, column int) {
	if !r.mark(&r.lit, level, host, column) {
		return
	}
	v := r.vertices[r.subtreeAt(level, host)]
	for child := range subtreeID(v.children) {
		if below := r.firstHost(v.firstChild + child); r.workingCables(level-1, below, column) > 0 {
			r.light(level-1, below, column%r.lanes[level-2])
		}
	}
}

// mark adds a switch to a set, and reports whether it is new there.
func (r *reach) mark(set *bitset.BitSet, level int, host topology.HostID, column int) bool {
	n := uint(r.Tree.Vertex(r.Rail, level, host, column))
	fresh := !set.Test(n)
	set.Set(n)
	return fresh
}
