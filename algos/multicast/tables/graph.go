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
type graph struct {
	topology.Mesh
	// heads repeats the To of each arc. Searches read little else, and this fits the cache.
	heads []switchID
}

func newGraph(m topology.Mesh) graph {
	heads := make([]switchID, len(m.Arcs))
	for i, a := range m.Arcs {
		heads[i] = a.To
	}
	return graph{m, heads}
}

func (g *graph) headsFrom(s switchID) []switchID { return g.heads[g.First[s]:g.First[s+1]] }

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

func (v *view) open(a arc) bool { return v.closed == nil || !v.closed(a) }

// arcsPerNode is the number of arcs whose scanning counts as a search node.
const arcsPerNode = 8

// skeleton is a tree without its members' own links.
type skeleton struct {
	root switchID
	// arcs lead away from the root, each after the one that feeds it.
	arcs []arc
	// radius is the most arcs from the root to a terminal.
	radius int32
}

// firstPaths joins the paths by which a flood from one root first reached the terminals.
func (v view) firstPaths(f *flood) skeleton {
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
