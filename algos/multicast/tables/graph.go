package tables

import (
	"iter"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

const (
	noSwitch                   = topology.NoSwitch
	noChannel topology.Channel = -1
	// far is the distance to a switch that cannot be reached.
	far = math.MaxInt32 / 2
)

type (
	switchID = topology.SwitchID
	arc      = topology.Arc
)

// graph is the mesh that trees are planned on.
type graph struct{ topology.Mesh }

// switchAt is the switch that transmits on c.
func (g *graph) switchAt(c topology.Channel) switchID { return g.SwitchOf(g.Fabric.Source(c)) }

func (g *graph) switchesOf(t Tree) iter.Seq[switchID] {
	return func(yield func(switchID) bool) {
		if !yield(g.SwitchOf(t.Root)) {
			return
		}
		for _, c := range t.Channels {
			if n := g.Fabric.Target(c); g.Fabric.IsSwitch(n) && !yield(g.SwitchOf(n)) {
				return
			}
		}
	}
}

// view is the part of the graph that one group may use.
type view struct {
	*graph
	*group
	// closed is nil if all arcs are open. It closes a link both ways, or all ways into a switch.
	closed func(arc) bool
	meter  *effort.Meter
}

func (v view) open(a arc) bool { return v.closed == nil || !v.closed(a) }

// arcsPerNode is the number of arcs whose scanning counts as a search node.
const arcsPerNode = 8

// flood is the outcome of a breadth-first search.
type flood struct {
	distance []int32
	// found holds the first arc into each switch, in the order of the search.
	found []arc
	// beyond is the least distance of a switch that was not found.
	beyond int32
}

func (v view) flood(origins ...switchID) flood { return v.floodUpTo(far, nil, origins...) }

// floodUpTo stops at a depth. At that last depth it finds only the switches whose mark is at most the depth.
func (v view) floodUpTo(depth int32, marks []int32, origins ...switchID) flood {
	f := flood{distance: slices.Repeat([]int32{far}, v.Switches()), beyond: far}
	for _, s := range origins {
		f.distance[s] = 0
		f.found = append(f.found, arc{To: s, Channel: noChannel})
	}
	scanned := v.Switches() / arcsPerNode
	for next := 0; next < len(f.found); next++ {
		s := f.found[next].To
		if f.distance[s] == depth {
			f.beyond = depth + 1
			break
		}
		isLast := f.distance[s] == depth-1
		if isLast {
			f.beyond = depth + 1
		}
		scanned += len(v.Leaving(s))
		for _, a := range v.Leaving(s) {
			if (!isLast || marks[a.To] <= depth) && f.distance[a.To] == far && v.open(a) {
				f.distance[a.To] = f.distance[s] + 1
				f.found = append(f.found, a)
			}
		}
	}
	v.meter.Spend(8 + scanned/arcsPerNode)
	return f
}

// farthest is the terminal that a flood reaches last, or not at all.
func (v view) farthest(f flood) (terminal switchID, distance int32) {
	terminal = slices.MaxFunc(v.terminals, func(a, b switchID) int { return int(f.distance[a] - f.distance[b]) })
	return terminal, f.distance[terminal]
}

// skeleton is a tree without its members' own links.
type skeleton struct {
	root switchID
	// arcs lead away from the root, each after the one that feeds it.
	arcs []arc
	// radius is the most arcs from the root to a terminal.
	radius int32
}

// firstPaths joins the paths by which a flood from one root first reached the terminals.
func (v view) firstPaths(f flood) skeleton {
	needed := v.terminalSet()
	k := skeleton{root: f.found[0].To}
	_, k.radius = v.farthest(f)
	for _, a := range slices.Backward(f.found[1:]) {
		if needed[a.To] {
			k.arcs = append(k.arcs, a)
			needed[v.switchAt(a.Channel)] = true
		}
	}
	slices.Reverse(k.arcs)
	return k
}
