package collective_test

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/units"
)

// parents reads a channel's tree from the sends that do not come from the output: those go up.
func parents(s schedule.Schedule, channel schedule.Tag) []schedule.Rank {
	parent := slices.Repeat([]schedule.Rank{-1}, s.Ranks)
	eachOp(s, func(rank schedule.Rank, op schedule.Op) {
		if op.Kind == schedule.Send && op.Tag == channel && op.Data().Buffer != schedule.Output {
			parent[rank] = op.Peer
		}
	})
	return parent
}

// Each line is a host count, and the parents in both trees as NCCL 2.18's ncclGetDtree gives them.
func TestDoubleBinaryTreeMatchesNCCL(t *testing.T) {
	text, err := os.ReadFile("testdata/nccl-trees.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		ranks, _ := strconv.Atoi(strings.Fields(line)[0])
		s := build(t, "nccl_tree", algos.Job{Operation: algos.Allreduce, Ranks: ranks, Size: 64})
		if got := fmt.Sprintln(ranks, parents(s, 0), parents(s, 1)); got != line {
			t.Errorf("got %swant %s", got, line)
		}
	}
}

func TestDoubleBinaryTreeOfThirtyRanks(t *testing.T) {
	s := build(t, "nccl_tree", algos.Job{Operation: algos.Allreduce, Ranks: 30, Size: 64})
	for channel := range schedule.Tag(2) {
		if edges := slices.DeleteFunc(parents(s, channel), func(p schedule.Rank) bool { return p < 0 }); len(edges) != 29 {
			t.Errorf("tree %d has %d edges", channel, len(edges))
		}
	}
	for rank, parent := range parents(s, 0) {
		if (parent == 0) != (rank == 16) || (parent < 0) != (rank == 0) {
			t.Errorf("rank %d has parent %d", rank, parent)
		}
	}
}

func TestChannelsSpreadOverRanksAndRails(t *testing.T) {
	for _, a := range collective.Algorithms() {
		if !strings.HasPrefix(a.Name, "nccl_") {
			continue
		}
		job := algos.Job{Operation: a.Operation, Ranks: 16, Size: 8 * units.KiB, Hosts: blockHosts(16, 4), Rails: 4}
		var load [4]units.Bytes
		eachOp(build(t, a.Name, job), func(rank schedule.Rank, op schedule.Op) {
			if op.Kind == schedule.Send && job.Host(rank) != job.Host(op.Peer) {
				load[rank%4] += op.Size()
				if schedule.Rank(op.Rail-1) != rank%4 {
					t.Fatalf("%s %s: rank %d uses rail %d", a.Operation.Name, a.Name, rank, op.Rail-1)
				}
			}
		})
		// A chain from rank 0 comes back to its host, unless rank 0 is where the ring enters it.
		if least, most := slices.Min(load[:]), slices.Max(load[:]); 4*least < 3*most || most == 0 {
			t.Errorf("%s %s: the rails carry %v", a.Operation.Name, a.Name, load)
		}
	}
}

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
