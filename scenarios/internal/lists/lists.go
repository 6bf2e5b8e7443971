// Package lists has the helpers for lists that the other packages share.
package lists

import (
	"slices"

	"github.com/fabricsim/fabricsim/topology"
)

// Matching lists, in order, the IDs below end for which a test holds.
func Matching[ID ~int32](end int, holds func(ID) bool) (ids []ID) {
	for id := range ID(end) {
		if holds(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Set sorts IDs in place, and drops repeats.
func Set[ID ~int32](ids []ID) []ID {
	slices.Sort(ids)
	return slices.Compact(ids)
}

// Hosts lists those from first up to, but not including, end.
func Hosts(first, end int) []topology.HostID {
	hosts := make([]topology.HostID, end-first)
	for i := range hosts {
		hosts[i] = topology.HostID(first + i)
	}
	return hosts
}

// OrElse is the list or, if that is empty, the fallback alone.
func OrElse[T any](list []T, fallback T) []T {
	if len(list) == 0 {
		return []T{fallback}
	}
	return list
}

// GroupBy keeps the order in which keys first appear.
func GroupBy[T any, K comparable](items []T, key func(*T) K) (groups [][]*T) {
	positions := map[K]int{}
	for i := range items {
		k := key(&items[i])
		position, seen := positions[k]
		if !seen {
			position = len(groups)
			positions[k] = len(groups)
			groups = append(groups, nil)
		}
		groups[position] = append(groups[position], &items[i])
	}
	return groups
}
