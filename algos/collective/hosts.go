package collective

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/schedule"
)

// hosts lists the ranks of each host in ascending order, and the hosts in order of their first rank.
type hosts [][]rank

func (j *job) hosts() hosts {
	limit := j.Ranks
	if j.Hosts != nil {
		limit = int(slices.Max(j.Hosts)) + 1
	}
	size, index := make([]int32, limit), make([]int32, limit) // by host id
	for r := range rank(j.Ranks) {
		size[j.Host(r)]++
	}
	all, room := make(hosts, 0, min(limit, j.Ranks)), make([]rank, j.Ranks)
	for r := range rank(j.Ranks) {
		id := j.Host(r)
		if n := size[id]; n > 0 { // This is the host's first rank.
			index[id], size[id] = int32(len(all)), 0
			all, room = append(all, room[:0:n]), room[n:]
		}
		all[index[id]] = append(all[index[id]], r)
	}
	return all
}

// forest lays a shape over each host's ranks, with the first on top.
func (h hosts) forest(ranks int, children shape) *tree {
	t := newTree(ranks)
	for _, local := range h {
		if len(local) > 1 {
			t.lay(children, len(local), func(v rank) rank { return local[v] })
		}
	}
	return t
}

// positions inverts a list of distinct ranks. Those not listed get -1.
func positions(ranks int, list []rank) []rank {
	position := slices.Repeat([]rank{-1}, ranks)
	for i, r := range list {
		position[r] = rank(i)
	}
	return position
}

// rewritten has rank r play the part of rank as(r) in a phase, and amends its sends and receives.
func rewritten(phase schedule.Phase, as func(rank) rank, rewrite func(r rank, op *schedule.Op)) schedule.Phase {
	return schedule.Phase{
		Name:  phase.Name,
		Steps: func(r rank) int { return phase.Steps(as(r)) },
		Emit: func(s *step, r rank, k int) {
			first := len(s.Ops)
			phase.Emit(s, as(r), k)
			for i := first; i < len(s.Ops); i++ {
				if op := &s.Ops[i]; op.Kind <= schedule.Recv {
					rewrite(r, op)
				}
			}
		},
	}
}
