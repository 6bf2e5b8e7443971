package ranges_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// hop is one direction between two nodes, over any of their parallel cables.
type hop [2]topology.NodeID

// way is a sender with the hops of its multicast.
type way struct {
	sender topology.HostID
	hops   []hop
}

// bruteForce tries every set of runs in every step, with every sender and root. It knows only the graph.
type bruteForce struct {
	*ranges.Problem
	free map[hop]int
	ways [][]way // by run
}

func newBruteForce(p *ranges.Problem) *bruteForce {
	b := &bruteForce{Problem: p, free: map[hop]int{}}
	for l := range topology.LinkID(p.Tree.Links()) {
		if link := p.Tree.Link(l); p.Health.LinkUp(l) {
			b.free[hop{link.Lower, link.Upper}]++
			b.free[hop{link.Upper, link.Lower}]++
		}
	}
	for _, run := range p.Runs() {
		var ways []way
		for sender := range topology.HostID(p.Tree.Hosts()) {
			ways = append(ways, b.waysFrom(sender, run)...)
		}
		b.ways = append(b.ways, ways)
	}
	return b
}

// waysFrom climbs by every path to the first switches that have the run below them.
func (b *bruteForce) waysFrom(sender topology.HostID, run ranges.Run) []way {
	var ways []way
	var climb func(n topology.NodeID, hops []hop)
	climb = func(n topology.NodeID, hops []hop) {
		if first, last := b.under(n); b.Tree.IsSwitch(n) && first <= run.First && run.Last <= last {
			ways = append(ways, way{sender, b.descend(n, run, slices.Clone(hops))})
			return
		}
		for i, parent := range b.neighbours(n, 1) {
			if i == 0 || !b.BroadcastTree {
				climb(parent, append(hops, hop{n, parent}))
			}
		}
	}
	climb(b.Tree.NIC(sender, 0), nil)
	return ways
}

func (b *bruteForce) descend(n topology.NodeID, run ranges.Run, hops []hop) []hop {
	for _, child := range b.neighbours(n, -1) {
		if first, last := b.under(child); first <= run.Last && run.First <= last {
			hops = b.descend(child, run, append(hops, hop{n, child}))
		}
	}
	return hops
}

func (b *bruteForce) neighbours(n topology.NodeID, levels int) []topology.NodeID {
	found := map[topology.NodeID]bool{}
	for _, c := range b.Tree.Ports(n) {
		if b.Tree.Level(b.Tree.Target(c)) == b.Tree.Level(n)+levels {
			found[b.Tree.Target(c)] = true
		}
	}
	return slices.Sorted(maps.Keys(found))
}

func (b *bruteForce) under(n topology.NodeID) (first, last topology.HostID) {
	if b.Tree.IsSwitch(n) {
		return b.Tree.HostsUnder(n)
	}
	return b.Tree.HostOf(n), b.Tree.HostOf(n)
}

// fits reports whether the runs in one bit set can serve those in another, from a run on, at once.
func (b *bruteForce) fits(informed, wanted, run int) bool {
	if wanted>>run == 0 {
		return true
	}
	if wanted>>run&1 == 0 {
		return b.fits(informed, wanted, run+1)
	}
	return slices.ContainsFunc(b.ways[run], func(w way) bool {
		from := slices.IndexFunc(b.Runs(), func(r ranges.Run) bool { return r.Holds(w.sender) })
		if w.sender != b.Source && (from < 0 || informed>>from&1 == 0) || slices.ContainsFunc(w.hops, func(h hop) bool { return b.free[h] == 0 }) {
			return false
		}
		for _, h := range w.hops {
			b.free[h]--
		}
		fits := b.fits(informed, wanted, run+1)
		for _, h := range w.hops {
			b.free[h]++
		}
		return fits
	})
}

// steps searches breadth first over the sets of runs served.
func (b *bruteForce) steps() int {
	all := 1<<len(b.Runs()) - 1
	steps := map[int]int{0: 0}
	for queue := []int{0}; len(queue) > 0; queue = queue[1:] {
		informed := queue[0]
		for next := all; next > informed; next-- {
			if _, seen := steps[next]; !seen && next&informed == informed && b.fits(informed, next&^informed, 0) {
				steps[next], queue = steps[informed]+1, append(queue, next)
				if next == all {
					return steps[all]
				}
			}
		}
	}
	return -all
}

// requests draws trees of every kind, with failed links and switches and a fragmented set of members.
func requests(maxLevels, maxDown, maxRails int) *rapid.Generator[ranges.Request] {
	return rapid.Custom(func(t *rapid.T) ranges.Request {
		shape := fattree.Shape{Down: rapid.SliceOfN(rapid.IntRange(1, maxDown), 1, maxLevels).Draw(t, "down"), Up: []int{1}, Cables: []int{1}}
		for range shape.Down[1:] {
			shape.Up = append(shape.Up, rapid.IntRange(1, 3).Draw(t, "up"))
			shape.Cables = append(shape.Cables, rapid.SampledFrom([]int{1, 1, 1, 2}).Draw(t, "cables"))
		}
		shape.Rails = rapid.IntRange(1, maxRails).Draw(t, "rails")
		shape.Layout = rapid.SampledFrom([]fattree.RailLayout{fattree.Planes, fattree.OneTree, fattree.RailOptimised}).Draw(t, "layout")
		room := newTree(t, shape).Hosts()
		shape.Hosts = room - rapid.IntRange(0, room/3).Draw(t, "empty")
		tree, seed := newTree(t, shape), rapid.Int().Draw(t, "seed")
		r := withFailures(tree, rapid.Bool().Draw(t, "broadcast tree"), rapid.IntRange(0, tree.Hosts()/2).Draw(t, "failed"), seed)
		r.Rail = rapid.IntRange(0, shape.Rails-1).Draw(t, "rail")
		failLinks(r, rapid.SampledFrom([]float64{0, 0.05, 0.15, 0.3}).Draw(t, "failed links"), seed)
		for _, n := range rapid.SliceOfN(rapid.IntRange(0, tree.Nodes()-1), 0, 1).Draw(t, "failed nodes") {
			r.Health.FailNode(topology.NodeID(n))
		}
		return r
	})
}

func TestBacktrackingAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for seed := rapid.Int().Draw(t, "seed"); ; seed++ {
			p := newProblem(t, requests(3, 4, 1).Example(seed))
			if runs := len(p.Runs()); runs < 4 || runs > 6 || p.Tree.Hosts() > 24 {
				continue
			}
			want := newBruteForce(p).steps()
			for name, plan := range map[string]ranges.Plan{"whole": checked(t, ranges.Backtracking{}, p), "search alone": ranges.SearchAlone(p)} {
				if len(plan.Steps) != want || !plan.Optimal || p.LowerBound() > want {
					t.Fatalf("%s: want %d steps, got %+v", name, want, plan)
				}
			}
			return
		}
	})
}

func TestEveryPlanPassesTheChecker(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		r := requests(4, 6, 3).Draw(t, "request")
		r.Budget = 100_000
		p := newProblem(t, r)
		exact := checked(t, ranges.Backtracking{}, p)
		checked(t, ranges.LargestFirst{}, p)
		if greedy := checked(t, ranges.Greedy{}, p); len(exact.Steps) > len(greedy.Steps) || exact.Nodes > r.Budget {
			t.Fatalf("greedy takes %d steps, and backtracking %d after %d nodes", len(greedy.Steps), len(exact.Steps), exact.Nodes)
		}
	})
}
