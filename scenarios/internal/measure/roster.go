package measure

import (
	"maps"
	"slices"
)

// roster is the host of each rank, as a program lists them. Excerpts lack some.
type roster struct {
	hostOf map[int]int
	hosts  map[string]int
	// ranks is one more than the highest.
	ranks int
}

func (r *roster) add(rank int, host string) {
	if r.hostOf == nil {
		r.hostOf = map[int]int{}
		r.hosts = map[string]int{}
	}
	if _, seen := r.hosts[host]; !seen {
		r.hosts[host] = len(r.hosts)
	}
	r.hostOf[rank] = r.hosts[host]
	r.ranks = max(r.ranks, rank+1)
}

func (r *roster) has(rank int) bool {
	_, listed := r.hostOf[rank]
	return listed
}

func (r *roster) isComplete() bool { return r.ranks > 0 && len(r.hostOf) == r.ranks }

// place fills in how a layout's ranks lie, if the roster has them all.
func (r *roster) place(l Layout) (Layout, error) {
	if l.Ranks == 0 {
		return l, nil
	}
	for rank := range l.Ranks {
		if !r.has(l.Launch.rankOf(rank)) {
			return l, nil
		}
	}
	return l.on(func(rank int) int { return r.hostOf[rank] })
}

// perHostChoices lists the lengths of blocks that would give the listed ranks their hosts.
func (r *roster) perHostChoices() (choices []int) {
	const most = 1024
	listed := slices.Sorted(maps.Keys(r.hostOf))
	agrees := func(perHost int) bool {
		for i, rank := range listed[1:] {
			before := listed[i]
			if (before/perHost == rank/perHost) != (r.hostOf[before] == r.hostOf[rank]) {
				return false
			}
		}
		return true
	}
	for perHost := 1; perHost <= min(r.ranks, most); perHost++ {
		if agrees(perHost) {
			choices = append(choices, perHost)
		}
	}
	return choices
}
