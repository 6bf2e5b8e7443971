package collective_test

import (
	"maps"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
)

func find(t testing.TB, operation string, fits func(algos.Algorithm) bool) algos.Algorithm {
	t.Helper()
	for _, a := range collective.Algorithms() {
		if a.Operation.Name == operation && fits(a) {
			return a
		}
	}
	t.Fatalf("%s has no such algorithm", operation)
	return algos.Algorithm{}
}

// build makes the schedule of a named algorithm. Elements have 4 bytes.
func build(t testing.TB, name string, job algos.Job) schedule.Schedule {
	t.Helper()
	job.Element = 4
	s, err := find(t, job.Operation.Name, func(a algos.Algorithm) bool { return a.Name == name }).Build(&job)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// walk visits each step that a rank takes.
func walk(phases []schedule.Phase, rank schedule.Rank, step *schedule.Step, visit func()) {
	for _, phase := range phases {
		for _, lane := range phase.Lanes {
			walk(lane, rank, step, visit)
		}
		for k := 0; phase.Steps != nil && k < phase.Steps(rank); k++ {
			step.Reset()
			phase.Emit(step, rank, k)
			visit()
		}
	}
}

// eachOp visits every operation of a schedule, rank by rank.
func eachOp(s schedule.Schedule, visit func(rank schedule.Rank, op schedule.Op)) {
	var step schedule.Step
	for rank := range schedule.Rank(s.Ranks) {
		walk(s.Phases, rank, &step, func() {
			for _, op := range step.Ops {
				visit(rank, op)
			}
		})
	}
}

// traffic lists source, destination, messages and bytes, in order.
func traffic(s schedule.Schedule) [][4]int64 {
	pairs := map[[2]schedule.Rank][4]int64{}
	eachOp(s, func(rank schedule.Rank, op schedule.Op) {
		if key := [2]schedule.Rank{rank, op.Peer}; op.Kind == schedule.Send {
			pairs[key] = [4]int64{int64(rank), int64(op.Peer), pairs[key][2] + 1, pairs[key][3] + int64(op.Size())}
		}
	})
	return slices.SortedFunc(maps.Values(pairs), func(a, b [4]int64) int { return slices.Compare(a[:], b[:]) })
}

// blockHosts puts the same number of consecutive ranks on each host.
func blockHosts(ranks, perHost int) []topology.HostID {
	hosts := make([]topology.HostID, ranks)
	for r := range hosts {
		hosts[r] = topology.HostID(r / perHost)
	}
	return hosts
}
