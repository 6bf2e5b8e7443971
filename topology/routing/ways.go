package routing

import (
	"math"
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// maxCachedHops bounds the memory of Ways, in entries of two bytes.
const maxCachedHops = 1 << 26

// Ways knows all the shortest working paths between switches. It serves one goroutine.
type Ways struct {
	topology.Mesh
	// subtrees is nil unless the fabric is a whole, symmetric tree, in which no search is needed.
	subtrees *topology.Bundles
	// hops holds the distance from every switch to each leaf that was asked about.
	hops   [][]uint16
	cached int
	closer []arc
}

// NewWays takes the links as they are now.
func NewWays(health *topology.Health) *Ways {
	w := &Ways{Mesh: health.Mesh(), hops: make([][]uint16, health.Fabric().Switches())}
	if bundles := health.Fabric().Bundles(); bundles.Symmetric && health.AllLinksUp() {
		w.subtrees = bundles
	}
	return w
}

// Closer lists, in port order, the arcs from a switch that lead nearer to another, a leaf. The list is valid until the next call.
func (w *Ways) Closer(at, leaf topology.SwitchID) []topology.Arc {
	w.closer = w.closer[:0]
	// A small fabric's distances are quicker to look up than its subtrees.
	const fewSwitches = 1 << 11
	if w.subtrees != nil && w.Switches() > fewSwitches {
		return w.closerInTree(at, w.NodeOf(leaf))
	}
	hops := w.hopsTo(leaf)
	for _, a := range w.Leaving(at) {
		if hops[a.To] < hops[at] {
			w.closer = append(w.closer, a)
		}
	}
	return w.closer
}

func (w *Ways) closerInTree(at switchID, leaf topology.NodeID) []arc {
	descends := w.subtrees.IsAbove(w.NodeOf(at), leaf)
	for _, a := range w.Leaving(at) {
		leadsDown := w.Level(a.To) < w.Level(at)
		if leadsDown == descends && (!descends || w.subtrees.IsAbove(w.NodeOf(a.To), leaf)) {
			w.closer = append(w.closer, a)
		}
	}
	return w.closer
}

func (w *Ways) hopsTo(leaf switchID) []uint16 {
	if w.hops[leaf] == nil {
		w.cached += w.Switches()
		if w.cached > maxCachedHops {
			clear(w.hops)
			w.cached = 0
		}
		w.hops[leaf] = make([]uint16, w.Switches())
		topology.Flood(&w.Mesh, w.hops[leaf], math.MaxUint16, leaf)
	}
	return w.hops[leaf]
}

// QueuePair is one of those that join two NICs. Switches that hash keep all its packets on one path.
type QueuePair struct {
	From, To topology.NodeID
	Number   int
}

// Pick is the arc that a switch's hash gives it, of several that are as good.
func (q QueuePair) Pick(salt uint64, among []topology.Arc) topology.Arc {
	salt = mix(salt + uint64(q.Number)<<32 + uint64(among[0].From))
	return among[int(hashPair(salt, q.From, q.To))%len(among)]
}

// TurnsBack reports whether a path climbs after it has descended. No credit loop closes without such a turn.
func TurnsBack(f *topology.Fabric, came, exit topology.Channel) bool {
	return !climbs(f, came) && climbs(f, exit)
}

// climbs puts the switches of one level in the order of their numbers.
func climbs(f *topology.Fabric, c topology.Channel) bool {
	from, to := f.Source(c), f.Target(c)
	rise := f.Level(to) - f.Level(from)
	return rise > 0 || rise == 0 && to > from
}

// MostTurnsBack is the most that any shortest way between two leaves makes.
func (w *Ways) MostTurnsBack() (most int) {
	if w.subtrees != nil {
		return 0
	}
	leaves := make([]bool, w.Switches())
	for nic := range topology.NodeID(w.Fabric.NICs()) {
		if peer := w.Fabric.Target(w.Fabric.Ports(nic)[0]); w.Fabric.IsSwitch(peer) {
			leaves[w.SwitchOf(peer)] = true
		}
	}
	for leaf, hasNICs := range leaves {
		if !hasNICs {
			continue
		}
		for at, turns := range w.turnsTowards(switchID(leaf)) {
			if leaves[at] {
				most = max(most, turns.climbing)
			}
		}
	}
	return most
}

// turnsLeft is the most turns back that lie ahead of a packet which comes to a switch climbing, or descending.
type turnsLeft struct{ climbing, descending int }

func (w *Ways) turnsTowards(leaf switchID) []turnsLeft {
	hops := w.hopsTo(leaf)
	left := make([]turnsLeft, w.Switches())
	nearestFirst := make([]switchID, w.Switches())
	for s := range nearestFirst {
		nearestFirst[s] = switchID(s)
	}
	slices.SortFunc(nearestFirst, func(a, b switchID) int { return int(hops[a]) - int(hops[b]) })
	for _, at := range nearestFirst {
		for _, a := range w.Closer(at, leaf) {
			ahead := turnsLeft{left[a.To].descending, left[a.To].descending}
			if climbs(w.Fabric, a.Channel) {
				ahead = turnsLeft{left[a.To].climbing, left[a.To].climbing + 1}
			}
			left[at] = turnsLeft{max(left[at].climbing, ahead.climbing), max(left[at].descending, ahead.descending)}
		}
	}
	return left
}
