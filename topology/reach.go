package topology

import (
	"math"
	"slices"
)

// AllLevels stands for a level above every switch.
const AllLevels = math.MaxUint8

// Distances gives, for every node, the fewest working links to origin, or -1 if there is no way.
// It takes time linear in the fabric; gonum's search costs several map operations per link.
func (h *Health) Distances(origin NodeID) []int32 {
	distances := slices.Repeat([]int32{-1}, h.fabric.Nodes())
	h.flood(origin, AllLevels, distances)
	return distances
}

// flood labels the unlabelled nodes that origin reaches with their distance, and returns them. It
// enters no switch above the top level.
func (h *Health) flood(origin NodeID, top int, distances []int32) []NodeID {
	distances[origin] = 0
	reached := []NodeID{origin}
	for next := 0; next < len(reached); next++ {
		n := reached[next]
		for _, c := range h.fabric.Ports(n) {
			if peer := h.fabric.Target(c); distances[peer] < 0 && h.LinkUp(c.Link()) && h.fabric.Level(peer) <= top {
				distances[peer] = distances[n] + 1
				reached = append(reached, peer)
			}
		}
	}
	return reached
}

// Pieces labels every node with the lowest node that it reaches over working links without going
// above the top level. Below [AllLevels], the pieces of a tree are its subtrees. A switch above the
// top level is a piece of its own.
func (h *Health) Pieces(top int) []NodeID {
	pieces := make([]NodeID, h.fabric.Nodes())
	distances := slices.Repeat([]int32{-1}, h.fabric.Nodes())
	for first := range NodeID(h.fabric.Nodes()) {
		if h.fabric.Level(first) > top {
			pieces[first] = first
		} else if distances[first] < 0 {
			for _, n := range h.flood(first, top, distances) {
				pieces[n] = first
			}
		}
	}
	return pieces
}

// Joining gives a test of whether working links, as they are now, join two hosts.
func (h *Health) Joining() func(a, b HostID) bool {
	f := h.fabric
	pieces := h.Pieces(AllLevels)
	piecesOf := func(host HostID) []NodeID { return pieces[f.NIC(host, 0):f.NIC(host+1, 0)] }
	return func(a, b HostID) bool {
		return slices.ContainsFunc(piecesOf(a), func(piece NodeID) bool { return slices.Contains(piecesOf(b), piece) })
	}
}

// Unreachable lists the running hosts that are cut off, by failures or by the way they are cabled. A
// host is cut off if none of its NICs is in a main piece: the connected piece with the most running
// hosts (the leftmost if several tie), or one, such as another rail, with more than half of them.
func (h *Health) Unreachable() []HostID {
	f := h.fabric
	if h.AllLinksUp() && f.wiring.Connected || f.Hosts() <= 1 {
		return nil
	}
	pieces := h.Pieces(AllLevels)
	hostsIn, running := h.runningHostsIn(pieces)
	largest := NodeID(slices.Index(hostsIn, slices.Max(hostsIn)))
	isMain := func(piece NodeID) bool { return piece == largest || 2*hostsIn[piece] > running }
	var cutOff []HostID
	for host := range HostID(f.Hosts()) {
		if h.HostUp(host) && !slices.ContainsFunc(pieces[f.NIC(host, 0):f.NIC(host+1, 0)], isMain) {
			cutOff = append(cutOff, host)
		}
	}
	return cutOff
}

// runningHostsIn counts the running hosts in each piece, and in all.
func (h *Health) runningHostsIn(pieces []NodeID) (hostsIn []int32, running int32) {
	f := h.fabric
	hostsIn = make([]int32, f.Nodes())
	lastCounted := make([]int32, f.Nodes())
	for host := range HostID(f.Hosts()) {
		if !h.HostUp(host) {
			continue
		}
		running++
		for _, piece := range pieces[f.NIC(host, 0):f.NIC(host+1, 0)] {
			if lastCounted[piece] != running {
				lastCounted[piece] = running
				hostsIn[piece]++
			}
		}
	}
	return hostsIn, running
}
