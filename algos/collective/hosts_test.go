package collective_test

import (
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

func TestTwoLevelUsesTheNetworkAsOneRankPerHostWould(t *testing.T) {
	cyclic := []topology.HostID{7, 3, 5, 9, 7, 3, 5, 9, 7, 3, 5, 9}
	for _, c := range []struct {
		operation *algos.Operation
		between   string
		size      units.Bytes
	}{{algos.Allreduce, "ompi", 4096}, {algos.Bcast, "ompi", 4096}, {algos.Allgather, "ring", 3 * 4096}} {
		all := traffic(build(t, "two_level", algos.Job{Operation: c.operation, Ranks: 12, Size: 4096, Hosts: cyclic}))
		got := slices.DeleteFunc(all, func(pair [4]int64) bool { return cyclic[pair[0]] == cyclic[pair[1]] })
		if want := traffic(build(t, c.between, algos.Job{Operation: c.operation, Ranks: 4, Size: c.size})); !slices.Equal(got, want) {
			t.Errorf("%s: got %v, want %v", c.operation.Name, got, want)
		}
	}
}
