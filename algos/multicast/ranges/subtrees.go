package ranges

import "github.com/fabricsim/fabricsim/topology"

// subtreeID numbers the subtrees level by level, from the leftmost leaf to the whole tree.
type subtreeID int32

// subtrees is the fat tree with the switches on top of each subtree merged into one vertex.
type subtrees struct {
	// lanes is, by level, the number of lanes that the rule allows up from a subtree.
	lanes    []int
	firstAt  []subtreeID // by level
	vertices []subtree
	// uplinks is, by subtree, the number of working cables in those lanes.
	uplinks []int32
}

type subtree struct {
	parent, firstChild subtreeID
	children           int32
	level              int32
}

func (p *Problem) layOutSubtrees() {
	height := p.Tree.Height()
	p.lanes = make([]int, height)
	p.firstAt = make([]subtreeID, height+2)
	for level := range height {
		p.lanes[level] = p.Tree.Lanes(level)
		if p.BroadcastTree {
			p.lanes[level] = 1
		}
		p.firstAt[level+2] = p.subtreeAt(level+1, topology.HostID(p.Tree.Hosts()-1)) + 1
	}
	p.vertices = make([]subtree, p.firstAt[height+1])
	p.uplinks = make([]int32, len(p.vertices))
	for level := 1; level < height; level++ {
		for v := p.firstAt[level]; v < p.firstAt[level+1]; v++ {
			host := topology.HostID(int(v-p.firstAt[level]) * p.Tree.Span(level))
			parent := p.subtreeAt(level+1, host)
			p.vertices[v].parent = parent
			p.vertices[v].level = int32(level)
			p.uplinks[v] = p.workingUplinks(level, host)
			p.vertices[parent].children++
			if p.vertices[parent].children == 1 {
				p.vertices[parent].firstChild = v
			}
		}
	}
	p.vertices[p.whole()].parent = p.whole()
	p.vertices[p.whole()].level = int32(height)
}

func (p *Problem) workingUplinks(level int, host topology.HostID) int32 {
	if p.Health.AllLinksUp() {
		return int32(p.lanes[level] * p.Tree.Tier(level).Cables)
	}
	working := 0
	for lane := range p.lanes[level] {
		working += p.workingCables(level, host, lane)
	}
	return int32(working)
}

// workingCables counts the parallel cables that work in one lane up from a host's subtree.
func (p *Problem) workingCables(level int, host topology.HostID, lane int) int {
	working := 0
	for cable := range p.Tree.Tier(level).Cables {
		if p.Health.LinkUp(p.Tree.Uplink(p.Rail, level, host, lane, cable)) {
			working++
		}
	}
	return working
}

// laneWorks reports whether one lane leads into every subtree at a level that a run touches.
func (p *Problem) laneWorks(level int, run Run, lane int) bool {
	if p.Health.AllLinksUp() {
		return true
	}
	span := topology.HostID(p.Tree.Span(level))
	for host := run.First / span * span; host <= run.Last; host += span {
		if p.workingCables(level, host, lane) == 0 {
			return false
		}
	}
	return true
}

func (p *Problem) subtreeAt(level int, host topology.HostID) subtreeID {
	return p.firstAt[level] + subtreeID(host/topology.HostID(p.Tree.Span(level)))
}

func (p *Problem) firstHost(v subtreeID) topology.HostID {
	level := p.levelOf(v)
	return topology.HostID(int(v-p.firstAt[level]) * p.Tree.Span(level))
}

func (s *subtrees) whole() subtreeID { return subtreeID(len(s.vertices) - 1) }

func (s *subtrees) leaves() int { return int(s.firstAt[2]) }

func (s *subtrees) levelOf(v subtreeID) int { return int(s.vertices[v].level) }

// columnSearch walks the roots at one level above a host. A root's lane at each level extends its
// lane at the level below, so one closed lane rules out all the roots above it.
type columnSearch struct {
	lanes []int // of the levels below the roots
	// turn picks the lane that is tried first.
	turn int
}

// find reports whether accept took a column whose lanes above level 0 are all open.
func (c columnSearch) find(open func(level, lane int) bool, accept func(column int) bool) bool {
	return c.extend(1, 0, open, accept)
}

func (c columnSearch) extend(level, below int, open func(level, lane int) bool, accept func(column int) bool) bool {
	if level == len(c.lanes) {
		return accept(below)
	}
	stride, lanes := c.lanes[level-1], c.lanes[level]
	lane := below + c.turn%lanes/stride*stride
	for left := lanes; left > 0; left -= stride {
		if open(level, lane) && c.extend(level+1, lane, open, accept) {
			return true
		}
		lane += stride
		if lane >= lanes {
			lane -= lanes
		}
	}
	return false
}
