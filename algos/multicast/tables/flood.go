package tables

import "slices"

// flood is the outcome of a breadth-first search. A search that is short costs little, if it reuses a flood.
type flood struct {
	distance []int32
	// found holds the first arc into each switch, in the order of the search.
	found []arc
	// beyond is the least distance of a switch that was not found.
	beyond int32
}

func (g *graph) newFlood() *flood { return &flood{distance: slices.Repeat([]int32{far}, g.Switches())} }

func (f *flood) restartAt(origin switchID) {
	for _, a := range f.found {
		f.distance[a.To] = far
	}
	f.found = f.found[:0]
	f.beyond = far
	f.add(arc{To: origin, Channel: noChannel}, 0)
}

// flood overwrites f with a search of all that an origin reaches.
func (v view) flood(f *flood, origin switchID) { v.floodUpTo(f, origin, far, nil) }

// floodUpTo stops at a depth. If some switches are wanted, it may find only those at that last depth, and
// not by their first arcs.
func (v view) floodUpTo(f *flood, origin switchID, depth int32, wanted []switchID) {
	f.restartAt(origin)
	scanned := v.Switches() / arcsPerNode
	layer := f.found
	for distance := int32(1); distance <= depth && len(layer) > 0; distance++ {
		for _, a := range layer {
			scanned += len(v.headsFrom(a.To))
		}
		known := len(f.found)
		if distance == depth && wanted != nil && len(wanted) < 2*len(layer) {
			v.attach(f, wanted, distance)
		} else {
			v.spread(f, layer, distance)
		}
		layer = f.found[known:]
	}
	if deepest := f.distance[f.found[len(f.found)-1].To]; deepest >= depth-1 {
		f.beyond = depth + 1
	}
	v.meter.Spend(8 + scanned/arcsPerNode)
}

// spread finds all the switches that lie one arc beyond a layer.
func (v view) spread(f *flood, layer []arc, distance int32) {
	for _, from := range layer {
		heads := v.headsFrom(from.To)
		for port := f.nextAt(far, heads, 0); port < len(heads); port = f.nextAt(far, heads, port+1) {
			if a := v.Leaving(from.To)[port]; v.open(a) {
				f.add(a, distance)
			}
		}
	}
}

// attach finds those of some switches that lie at a distance, by looking back from each.
func (v view) attach(f *flood, wanted []switchID, distance int32) {
	for _, s := range wanted {
		if f.distance[s] != far {
			continue
		}
		heads := v.headsFrom(s)
		for port := f.nextAt(distance-1, heads, 0); port < len(heads); port = f.nextAt(distance-1, heads, port+1) {
			if a := (arc{Channel: v.Leaving(s)[port].Channel.Reverse(), From: heads[port], To: s}); v.open(a) {
				f.add(a, distance)
				break
			}
		}
	}
}

func (f *flood) add(a arc, distance int32) {
	f.distance[a.To] = distance
	f.found = append(f.found, a)
}

// nextAt is the index of the next switch that lies at a distance, or their number if none does.
func (f *flood) nextAt(distance int32, switches []switchID, from int) int {
	distances := f.distance
	for i := from; i < len(switches); i++ {
		if distances[switches[i]] == distance {
			return i
		}
	}
	return len(switches)
}

// farthest is the terminal that a flood reaches last, or not at all.
func (v view) farthest(f *flood) (terminal switchID, distance int32) {
	terminal = slices.MaxFunc(v.terminals, func(a, b switchID) int { return int(f.distance[a] - f.distance[b]) })
	return terminal, f.distance[terminal]
}
