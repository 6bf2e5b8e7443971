// Package routing decides which way unicast traffic goes.
package routing

import "github.com/fabricsim/fabricsim/topology"

// Router finds paths between NICs. One Router serves one goroutine.
type Router interface {
	// Route appends the channels from one NIC to another to path, in order. It appends nothing if
	// there is no way. The same pair always gets the same answer.
	Route(path []topology.Channel, from, to topology.NodeID) []topology.Channel
}

// mix scrambles a word with the finaliser of SplitMix64.
func mix(x uint64) uint64 {
	x = (x ^ x>>30) * 0xbf58476d1ce4e5b9
	x = (x ^ x>>27) * 0x94d049bb133111eb
	return x ^ x>>31
}

func hashPair(salt uint64, from, to topology.NodeID) uint32 {
	return uint32(mix(salt+uint64(from)<<32+uint64(to)) >> 33)
}
