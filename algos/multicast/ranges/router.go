package ranges

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// basePatience is the number of lanes that a run may probe at one level, beyond a share for its size.
// It shrinks as searches fail, which keeps a nearly full step from taking quadratic time.
const basePatience = 256

// router builds one step at a time, giving each run a sender and a root.
type router struct {
	*Problem
	informed *informed
	links    *Occupancy
	supply   *tally
	// lastChild is, by subtree, the child in which the search for a sender starts.
	lastChild []int32
	step      []Multicast
	served    []runID // in the order of step
	tried     int64
	// givenUp is the number of searches in this step that ran out of patience.
	givenUp int
}

func newRouter(p *Problem) *router {
	return &router{Problem: p, informed: newInformed(p), links: p.NewOccupancy(), supply: newTally(p), lastChild: make([]int32, len(p.vertices))}
}

// begin starts a step in which all informed hosts and all links are free.
func (r *router) begin() {
	r.links.Clear()
	r.supply.reset(r.informed.onLeaf)
	clear(r.lastChild)
	r.step, r.served = r.step[:0], r.served[:0]
	r.givenUp = 0
}

// finish informs the runs of the step, and returns its multicasts.
func (r *router) finish() []Multicast {
	for _, id := range r.served {
		r.informed.add(id)
	}
	return slices.Clone(r.step)
}

// exhausted reports whether every informed host is sending.
func (r *router) exhausted() bool { return len(r.step) == r.informed.total }

// sendNearest serves a run from the nearest sender that has a way to it.
func (r *router) sendNearest(id runID) bool {
	for level := r.levelOf(r.targets[id].top); level <= r.Tree.Height(); level++ {
		if r.sendAt(id, level) {
			return true
		}
	}
	return false
}

// sendAll serves the runs that it can, and returns the others in the same array. It makes all short
// multicasts before any longer one, so that where subtrees have one lane it serves any runs that pass the tally.
func (r *router) sendAll(pending []runID) []runID {
	for level := 1; level <= r.Tree.Height(); level++ {
		pending = slices.DeleteFunc(pending, func(id runID) bool { return r.levelOf(r.targets[id].top) <= level && r.sendAt(id, level) })
	}
	return pending
}

// sendAt serves a run through a root at a level, if it soon finds a way. The first multicast of a
// step is sought without a limit, so that every step makes progress.
func (r *router) sendAt(id runID, level int) bool {
	run := r.runs[id]
	patience := math.MaxInt
	if len(r.step) > 0 {
		patience = max(basePatience/(1+r.givenUp/basePatience), 2*level) + run.Size()
	}
	sent := false
	r.eachSender(id, level, func(leaf subtreeID, sender topology.HostID) bool {
		r.tried++
		// Starting at different lanes spreads the load, and shortens later searches.
		sent = columnSearch{lanes: r.lanes[:level], turn: int(sender)}.find(
			func(level, lane int) bool { patience--; return patience > 0 && r.links.open(level, lane, sender, run) },
			func(column int) bool { r.take(leaf, id, level, column); return true })
		return sent || patience <= 0
	})
	if patience <= 0 {
		r.givenUp++
	}
	return sent
}

// eachSender offers a free sender of each leaf that, by the count of links, can serve a run through
// a root at just that level. It reports whether visit stopped it.
func (r *router) eachSender(id runID, level int, visit func(leaf subtreeID, sender topology.HostID) bool) bool {
	target := &r.targets[id]
	v, own := target.top, subtreeID(-1)
	for r.levelOf(v) < level {
		v, own = r.vertices[v].parent, v
	}
	return r.supply.counts[v].spare > 0 &&
		r.supply.enterable(target.firstLeaf, level) && r.supply.enterable(target.lastLeaf, level) &&
		r.eachSenderUnder(v, own, visit)
}

func (r *router) eachSenderUnder(v, except subtreeID, visit func(leaf subtreeID, sender topology.HostID) bool) bool {
	vertex := &r.vertices[v]
	if vertex.level == 1 {
		return visit(v, r.nextSender(v))
	}
	for i, left := r.lastChild[v], vertex.children; left > 0; i, left = i+1, left-1 {
		if i == vertex.children {
			i = 0
		}
		if child := vertex.firstChild + subtreeID(i); child != except && r.supply.counts[child].export() > 0 && r.eachSenderUnder(child, except, visit) {
			r.lastChild[v] = i
			return true
		}
	}
	return false
}

func (r *router) nextSender(leaf subtreeID) topology.HostID {
	return r.informed.nth(leaf, r.supply.counts[leaf].spare)
}

func (r *router) take(leaf subtreeID, id runID, level, column int) {
	m := Multicast{Source: r.nextSender(leaf), Run: r.runs[id], Root: r.Tree.Vertex(r.Rail, level, r.runs[id].First, column)}
	r.links.Take(m)
	r.supply.send(leaf, id, level, 1)
	r.step = append(r.step, m)
	r.served = append(r.served, id)
}

// release undoes the latest take.
func (r *router) release() {
	last := len(r.step) - 1
	m := r.step[last]
	r.links.Release(m)
	r.supply.send(r.subtreeAt(1, m.Source), r.served[last], r.Tree.Level(m.Root), -1)
	r.step, r.served = r.step[:last], r.served[:last]
}

// fill serves runs in order, each from its nearest sender, and returns the others in the same array.
func (r *router) fill(pending []runID) []runID {
	return slices.DeleteFunc(pending, func(id runID) bool { return !r.exhausted() && r.sendNearest(id) })
}
