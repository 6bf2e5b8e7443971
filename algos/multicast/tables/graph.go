package tables

import (
	"iter"
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/algos/multicast/internal/effort"
	"github.com/fabricsim/fabricsim/topology"
)

// switchID numbers the switches from zero, in order of NodeID.
type switchID int32

const (
	noSwitch  switchID         = -1
	noChannel topology.Channel = -1
	// far is the distance to a switch that cannot be reached.
	far = math.MaxInt32 / 2
)

type arc struct {
	to      switchID
	channel topology.Channel
}

// graph holds the working links between switches, in order of port.
type graph struct {
	fabric   *topology.Fabric
	nics     topology.NodeID
	firstArc []int32
	arcs     []arc
}

func newGraph(health *topology.Health) graph {
	f := health.Fabric()
	g := graph{fabric: f, nics: topology.NodeID(f.NICs()), firstArc: make([]int32, f.Switches()+1), arcs: make([]arc, 0, max(0, 2*(f.Links()-f.NICs())))}
	for s := range switchID(f.Switches()) {
		for _, c := range f.Ports(g.node(s)) {
			if to := f.Target(c); to >= g.nics && health.LinkUp(c.Link()) {
				g.arcs = append(g.arcs, arc{switchID(to - g.nics), c})
			}
		}
		g.firstArc[s+1] = int32(len(g.arcs))
	}
	return g
}

func (g *graph) switches() int { return len(g.firstArc) - 1 }

func (g *graph) from(s switchID) []arc { return g.arcs[g.firstArc[s]:g.firstArc[s+1]] }

func (g *graph) node(s switchID) topology.NodeID { return g.nics + topology.NodeID(s) }

// switchAt is the switch that transmits on c.
func (g *graph) switchAt(c topology.Channel) switchID { return switchID(g.fabric.Source(c) - g.nics) }

func (g *graph) switchesOf(t Tree) iter.Seq[switchID] {
	return func(yield func(switchID) bool) {
		more := yield(switchID(t.Root - g.nics))
		for i := 0; more && i < len(t.Channels); i++ {
			if n := g.fabric.Target(t.Channels[i]); n >= g.nics {
				more = yield(switchID(n - g.nics))
			}
		}
	}
}

// pieces labels every switch with the first of its connected piece.
func (g *graph) pieces() []switchID {
	pieces := slices.Repeat([]switchID{noSwitch}, g.switches())
	for first := range switchID(len(pieces)) {
		for stack := []switchID{first}; len(stack) > 0; {
			s := stack[len(stack)-1]
			if stack = stack[:len(stack)-1]; pieces[s] == noSwitch {
				pieces[s] = first
				for _, a := range g.from(s) {
					stack = append(stack, a.to)
				}
			}
		}
	}
	return pieces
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
}

func (v view) flood(origins ...switchID) flood {
	f := flood{distance: slices.Repeat([]int32{far}, v.switches())}
	for _, s := range origins {
		f.distance[s], f.found = 0, append(f.found, arc{s, noChannel})
	}
	scanned := v.switches() / arcsPerNode
	for next := 0; next < len(f.found); next++ {
		s := f.found[next].to
		scanned += len(v.from(s))
		for _, a := range v.from(s) {
			if f.distance[a.to] == far && v.open(a) {
				f.distance[a.to], f.found = f.distance[s]+1, append(f.found, a)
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
	k := skeleton{root: f.found[0].to}
	_, k.radius = v.farthest(f)
	for _, a := range slices.Backward(f.found[1:]) {
		if needed[a.to] {
			k.arcs, needed[v.switchAt(a.channel)] = append(k.arcs, a), true
		}
	}
	slices.Reverse(k.arcs)
	return k
}
