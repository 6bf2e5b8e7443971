// Package affinity chooses processors for ranks, and binds threads to them.
package affinity

import (
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/topology/hostlist"
)

// Host is the processors that a process could use.
type Host struct {
	// Allowed are those of its control group. Bound are those that it is bound to, which a launcher may have made fewer.
	Allowed, Bound []int
	// Secondary marks all threads of a core but the first.
	Secondary map[int]bool
}

// Parse reads a list such as 0-3,8. One that is malformed is empty.
func Parse(list string) (cpus []int) {
	names, _ := hostlist.Expand("[" + list + "]")
	for _, name := range names {
		if cpu, err := strconv.Atoi(name); err == nil {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}

// Deal gives each of a host's ranks a processor of its own, or returns nil if there are too few. A rank gets
// a whole core before a near one, and the highest first, since the kernel has most work for the lowest.
func (h Host) Deal(near [][]int) (cpus []int) {
	if len(near) > len(h.Allowed) {
		return nil
	}
	free := slices.Clone(h.Allowed)
	for _, preferred := range near {
		merit := func(cpu int) (merit int) {
			if !h.Secondary[cpu] {
				merit += 2
			}
			if slices.Contains(preferred, cpu) {
				merit++
			}
			return merit
		}
		best := 0
		for i, cpu := range free {
			if merit(cpu) >= merit(free[best]) {
				best = i
			}
		}
		cpus = append(cpus, free[best])
		free = slices.Delete(free, best, best+1)
	}
	return cpus
}
