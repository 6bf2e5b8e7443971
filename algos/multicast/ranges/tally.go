package ranges

// tally counts, for one step, the senders, runs and links of each subtree. A run draws one sender to
// the top of its own subtree, and takes a link into each smaller subtree that it touches. A subtree
// passes spare senders up as far as its links allow, and must have links for those that it lacks.
//
// A step that fails this count cannot be routed. Where subtrees have one lane, all others can.
type tally struct {
	p      *Problem
	counts []count // by subtree
	// overdrawn is the number of subtrees that need more links than they have.
	overdrawn int
}

type count struct {
	// spare is the senders that can reach the subtree's top, less the runs that need one there.
	spare int32
	// up and down are the links left.
	up, down int32
}

func (c count) export() int32 { return min(c.spare, c.up) }

func (c count) overdrawn() int {
	if c.down+min(c.spare, 0) < 0 {
		return 1
	}
	return 0
}

func newTally(p *Problem) *tally { return &tally{p: p, counts: make([]count, len(p.vertices))} }

// reset starts a step with the given number of senders on each leaf.
func (t *tally) reset(senders []int32) {
	for v, links := range t.p.uplinks {
		t.counts[v] = count{up: links, down: links}
	}
	t.recount(senders)
}

// recount replaces the senders and drops the runs, but keeps the links as they are.
func (t *tally) recount(senders []int32) {
	t.overdrawn = 0
	for leaf, spare := range senders {
		t.counts[leaf].spare = spare
	}
	for v := len(senders); v < len(t.counts); v++ {
		vertex := t.p.vertices[v]
		var spare int32
		for _, child := range t.counts[vertex.firstChild:][:vertex.children] {
			spare += child.export()
		}
		t.counts[v].spare = spare
	}
}

func (t *tally) copyFrom(other *tally) {
	copy(t.counts, other.counts)
	t.overdrawn = other.overdrawn
}

// climb adds to the spare senders of v, and to the links of v and its ancestors below a level.
func (t *tally) climb(v subtreeID, change count, level int) {
	for below := level - t.p.levelOf(v); below > 0 || change.spare != 0; below-- {
		c := &t.counts[v]
		before := *c
		c.spare += change.spare
		if below > 0 {
			c.up += change.up
			c.down += change.down
		}
		t.overdrawn += c.overdrawn() - before.overdrawn()
		if v == t.p.whole() {
			return
		}
		v = t.p.vertices[v].parent
		change.spare = c.export() - before.export()
	}
}

// demand adds a run that has no sender yet, or with a sign of -1 takes it out again.
func (t *tally) demand(id runID, sign int32) {
	target := &t.p.targets[id]
	t.descend(target, t.p.levelOf(target.top), sign)
	t.climb(target.top, count{spare: -sign}, 0)
}

// admit adds a run if the count allows it.
func (t *tally) admit(id runID) bool {
	t.demand(id, 1)
	if t.overdrawn == 0 {
		return true
	}
	t.demand(id, -1)
	return false
}

// send adds a multicast from a leaf through a root at a level, or with a sign of -1 takes it out again.
func (t *tally) send(from subtreeID, id runID, level int, sign int32) {
	t.climb(from, count{spare: -sign, up: -sign}, level)
	t.descend(&t.p.targets[id], level, sign)
}

func (t *tally) descend(target *target, level int, sign int32) {
	t.climb(target.firstLeaf, count{down: -sign}, level)
	t.climb(target.lastLeaf, count{down: -sign}, t.p.levelOf(target.top))
}

// enterable reports whether a link is left into v and each of its ancestors below a level.
func (t *tally) enterable(v subtreeID, level int) bool {
	for ; t.p.levelOf(v) < level; v = t.p.vertices[v].parent {
		if t.counts[v].down == 0 {
			return false
		}
	}
	return true
}
