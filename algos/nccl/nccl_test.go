package nccl_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/nccl"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// h100 is a job on hosts of 8 GPUs and 8 NICs of 400 Gb/s.
func h100(operation *algos.Operation, hosts, perHost int, size units.Bytes) *algos.Job {
	j := &algos.Job{
		Operation: operation, Ranks: hosts * perHost, Size: size, Element: 4, Rails: 8, Offset: 1,
		GPUs: algos.GPUs{Generation: algos.Hopper, NVLink: true, Multicast: true, NICRate: 400 * units.Gbps},
	}
	for r := range j.Ranks {
		j.Hosts = append(j.Hosts, topology.HostID(r/perHost))
	}
	return j
}

func build(t *testing.T, name string, j *algos.Job) schedule.Schedule {
	t.Helper()
	all := nccl.Algorithms()
	s, err := all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == j.Operation && a.Name == name })].Build(j)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func randomJob(t *testing.T, operation *algos.Operation, random *rand.Rand) *algos.Job {
	j := h100(operation, 1+random.IntN(7), 1+random.IntN(5), 4*units.Bytes(random.IntN(1+1<<random.IntN(16))))
	if random.IntN(4) == 0 { // The nodes differ in size.
		j.Ranks -= random.IntN(min(3, j.Ranks))
		j.Hosts = j.Hosts[:j.Ranks]
	}
	if random.IntN(4) == 0 {
		random.Shuffle(j.Ranks, func(a, b int) { j.Hosts[a], j.Hosts[b] = j.Hosts[b], j.Hosts[a] })
	}
	j.Root, j.Rails, j.Fanout = schedule.Rank(random.IntN(j.Ranks)), 1+random.IntN(3), random.IntN(4)
	j.Segment = units.Bytes(random.IntN(2)) * (j.Size / units.Bytes(1+random.IntN(24)))
	j.GPUs.Domain, j.GPUs.Sharp = random.IntN(3), random.IntN(3) > 0
	j.GPUs.Protocol = []schedule.Protocol{"", "", schedule.LL, schedule.LL128, schedule.Simple}[random.IntN(5)]
	if operation == algos.Alltoallv {
		j.Blocks = func(from, to schedule.Rank) units.Bytes { return j.Size * units.Bytes((3*from+to)%4) }
	}
	tree, err := fattree.New(fattree.Shape{Down: []int{2, 4}, Up: []int{1, 2}, Rails: j.Rails}, topology.LinkSpec{})
	if err != nil {
		t.Fatal(err)
	}
	j.Multicast = &multicast.Network{Tree: tree, Health: topology.NewHealth(tree.Fabric), Rule: multicast.Table}
	return j
}

func TestEveryAlgorithmPassesTheChecker(t *testing.T) {
	for _, a := range nccl.Algorithms() {
		built := 0
		for seed := range uint64(120) {
			j := randomJob(t, a.Operation, rand.New(rand.NewPCG(seed, 0)))
			s, err := a.Build(j)
			if err != nil {
				continue
			}
			built++
			if err := check.Verify(j, s); err != nil {
				t.Fatalf("%s %s, seed %d: %v\n%+v", a.Operation.Name, a.Name, seed, err, j)
			}
		}
		if built < 10 {
			t.Errorf("%s %s did only %d jobs", a.Operation.Name, a.Name, built)
		}
	}
}

// Each line is a host count, and the parents in both trees as NCCL's ncclGetDtree gives them.
func TestDoubleBinaryTreeMatchesNCCL(t *testing.T) {
	text, err := os.ReadFile("testdata/nccl-trees.txt")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(text)) {
		hosts, _ := strconv.Atoi(strings.Fields(line)[0])
		pipelines := build(t, "nccl_tree", h100(algos.Allreduce, hosts, 1, units.MiB)).Streams[0].Pipelines
		parents := func(p schedule.Pipeline) []schedule.Rank {
			parent := slices.Repeat([]schedule.Rank{-1}, hosts)
			for _, hop := range slices.Collect(p.Hops)[:hosts-1] {
				parent[hop.From] = hop.To
			}
			return parent
		}
		if got := fmt.Sprintln(hosts, parents(pipelines[0]), parents(pipelines[1])); got != line {
			t.Errorf("got %swant %s", got, line)
		}
	}
}

// The choices follow from the formulas and constants in the library's tuning.cc.
func TestChoices(t *testing.T) {
	for _, c := range []struct {
		operation      *algos.Operation
		hosts, perHost int
		size           units.Bytes
		sharp          bool
		want           string
	}{
		{algos.Allreduce, 1, 8, 8, false, "nccl_ring ll 1"},              // 6.6 + 14 x 0.6, against the tree's 6.8 + 14 x 0.6
		{algos.Allreduce, 1, 8, units.GiB, false, "nccl_nvls simple 16"}, // 267 GB/s against 206
		{algos.Allreduce, 1, 4, units.GiB, false, "nccl_ring simple 24"}, // 240 GB/s against 200
		{algos.Allreduce, 2, 8, units.GiB, false, "nccl_nvls_tree simple 16"},
		{algos.Allreduce, 64, 8, 8, false, "nccl_tree ll 1"},
		{algos.Allreduce, 64, 8, 16 * units.MiB, false, "nccl_tree ll128 16"},
		{algos.Allreduce, 8, 8, 16 * units.GiB, false, "nccl_ring simple 16"},
		{algos.Allgather, 64, 1, 4 * units.KiB, false, "nccl_pat simple 4"},
		{algos.Allgather, 8, 8, 64 * units.MiB, true, "nccl_ring simple 24"},
	} {
		j := h100(c.operation, c.hosts, c.perHost, c.size)
		j.GPUs.Sharp = c.sharp
		s := build(t, "nccl", j)
		if got := fmt.Sprint(s.Ran, " ", s.Protocol, " ", s.Channels); got != c.want {
			t.Errorf("%s of %v on %d x %d: %s; want %s", c.operation.Name, c.size, c.hosts, c.perHost, got, c.want)
		}
	}
}

// Together AI measured 44, 26 and 15 GB/s at these sizes.
func TestPeersGetFewerChannelsAsAJobGrows(t *testing.T) {
	for hosts, want := range map[int]int{4: 4, 8: 2, 16: 1, 64: 1} {
		if got := build(t, "nccl", h100(algos.Sendrecv, hosts, 8, units.MiB)).Channels; got != want {
			t.Errorf("%d channels on %d hosts; want %d", got, hosts, want)
		}
	}
}

func TestChannelsSpreadEvenlyOverTheRails(t *testing.T) {
	for _, name := range []string{"nccl_ring", "nccl_tree", "nccl_nvls_tree"} {
		j := h100(algos.Allreduce, 6, 8, units.GiB)
		var hops [8]int
		for _, p := range build(t, name, j).Streams[0].Pipelines {
			for hop := range p.Hops {
				if !hop.IsGroup && j.Host(hop.From) != j.Host(hop.To) {
					hops[hop.Rail-1]++
					if hop.From%8 != hop.To%8 || schedule.Rank(hop.Rail-1) != hop.From%8 {
						t.Fatalf("%s: %+v leaves its rail", name, hop)
					}
				}
			}
		}
		if slices.Min(hops[:]) != slices.Max(hops[:]) {
			t.Errorf("%s: the rails have %v hops", name, hops)
		}
	}
}
