package offload_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/check"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/schedule"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

var quaternary = fattree.Shape{Down: []int{4, 4, 4}, Up: []int{1, 4, 4}}

func network(t testing.TB, shape fattree.Shape, rule multicast.Rule) *multicast.Network {
	tree, err := fattree.New(shape, topology.LinkSpec{Rate: 100 * units.Gbps})
	if err != nil {
		t.Fatal(err)
	}
	return &multicast.Network{Tree: tree, Health: topology.NewHealth(tree.Fabric), Rule: rule}
}

func find(operation *algos.Operation, name string) algos.Algorithm {
	all := offload.Algorithms()
	return all[slices.IndexFunc(all, func(a algos.Algorithm) bool { return a.Operation == operation && a.Name == name })]
}

// build makes a job's schedule, and holds it to the checker and to the fabric.
func build(t *testing.T, name string, job *algos.Job) schedule.Schedule {
	t.Helper()
	s, err := find(job.Operation, name).Build(job)
	if err == nil {
		err = check.Verify(job, s)
	}
	for _, g := range s.Groups {
		if err == nil {
			err = connects(job, *g.Laid())
		}
	}
	if err != nil {
		t.Fatalf("%v: %+v on %+v", err, job, job.Multicast)
	}
	return s
}

// connects checks that a group's channels work, are distinct, and lead from every source to every sink.
func connects(job *algos.Job, g schedule.Group) error {
	n, f := job.Multicast, job.Multicast.Fabric()
	if !n.Health.PathUp(g.Channels) || len(slices.Compact(slices.Sorted(slices.Values(g.Channels)))) < len(g.Channels) {
		return fmt.Errorf("channels %v have failed or repeat", g.Channels)
	}
	for i, c := range g.Longest {
		if !slices.Contains(g.Channels, c) || i > 0 && f.Target(g.Longest[i-1]) != f.Source(c) {
			return fmt.Errorf("%v is not a path through %v", g.Longest, g.Channels)
		}
	}
	rail := int(f.Source(g.Channels[0])) % f.Rails(0)
	for _, source := range g.Sources {
		reached := []topology.NodeID{f.NIC(job.Host(source), rail)}
		for i := 0; i < len(reached); i++ {
			for _, c := range g.Channels {
				if f.Source(c) == reached[i] && !slices.Contains(reached, f.Target(c)) {
					reached = append(reached, f.Target(c))
				}
			}
		}
		for _, sink := range g.Sinks {
			if !slices.Contains(reached, f.NIC(job.Host(sink), rail)) {
				return fmt.Errorf("no channels lead from rank %d to rank %d", source, sink)
			}
		}
	}
	return nil
}

// randomJob varies the placement, and on odd trials fails links outside column 0, which cuts no host off.
func randomJob(t *testing.T, operation *algos.Operation, rule multicast.Rule, ranks, trial int) *algos.Job {
	random := rand.New(rand.NewPCG(uint64(ranks), uint64(trial)))
	n := network(t, fattree.Shape{Down: []int{4, 4, 3}, Up: []int{1, 4, 2}, Rails: 2}, rule)
	n.Rail = random.IntN(2)
	for range trial % 2 * 12 {
		level := 1 + random.IntN(2)
		n.Health.FailLink(n.Tree.Uplink(n.Rail, level, topology.HostID(random.IntN(48)), 1+random.IntN(n.Tree.Lanes(level)-1), 0))
	}
	job := &algos.Job{
		Operation: operation, Ranks: ranks, Multicast: n, Element: 4, Size: 4 * units.Bytes(random.IntN(9)),
		Root: schedule.Rank(random.IntN(ranks)), Segment: units.Bytes(random.IntN(2) * random.IntN(30)),
	}
	hosts, perHost := random.Perm(48), 1+random.IntN(3)
	for r := range ranks {
		switch trial {
		case 1, 2:
			job.Hosts = append(job.Hosts, topology.HostID(hosts[r/perHost]))
		case 3:
			job.Hosts = append(job.Hosts, topology.HostID(hosts[random.IntN(1+ranks/2)]))
		}
	}
	if random.IntN(2) == 0 {
		job.Rails, job.Fanout, n.Window = 2, random.IntN(4), 8
		if job.Hosts != nil {
			job.Seats = make(algos.Seating, 48).Take(job.Hosts)
		}
	}
	if random.IntN(2) == 0 {
		n.Costs = &ranges.Costs{Send: units.Time(random.IntN(2000))}
		job.Size *= units.Bytes(1 + 63*random.IntN(2)*(1-min(1, int(job.Segment))))
	}
	return job
}

func TestEveryAlgorithmPassesTheChecker(t *testing.T) {
	for _, algorithm := range offload.Algorithms() {
		for _, rule := range multicast.Rules() {
			t.Run(fmt.Sprint(algorithm.Operation.Name, "/", algorithm.Name, "/", rule), func(t *testing.T) {
				for ranks := 1; ranks <= 33; ranks++ {
					for trial := range 4 {
						build(t, algorithm.Name, randomJob(t, algorithm.Operation, rule, ranks, trial))
					}
				}
			})
		}
	}
}

func TestUnreachableHostsAreNamed(t *testing.T) {
	for _, algorithm := range offload.Algorithms() {
		for _, rule := range multicast.Rules() {
			n := network(t, quaternary, rule)
			n.Health.FailLink(n.Tree.Uplink(0, 0, 5, 0, 0))
			_, err := algorithm.Build(&algos.Job{Operation: algorithm.Operation, Ranks: 8, Element: 1, Multicast: n})
			if err == nil || !strings.HasSuffix(err.Error(), "reaches "+n.Tree.HostName(5)) {
				t.Errorf("%s under %s: %v", algorithm.Name, rule, err)
			}
		}
		if _, err := algorithm.Build(&algos.Job{Operation: algorithm.Operation, Ranks: 2, Element: 1}); err == nil {
			t.Errorf("%s works without a network", algorithm.Name)
		}
	}
}

func TestStockFallsBackAndSaysWhy(t *testing.T) {
	job := &algos.Job{Operation: algos.Bcast, Ranks: 8, Size: 8, Element: 1, Multicast: network(t, quaternary, multicast.BroadcastTree)}
	if s := build(t, "qsnet_stock", job); len(s.Groups) != 1 || s.Ran != "" {
		t.Errorf("consecutive hosts take %d multicasts, as %q", len(s.Groups), s.Ran)
	}
	job.Hosts = []topology.HostID{0, 1, 2, 3, 4, 5, 6, 8}
	if s := build(t, "qsnet_stock", job); len(s.Groups) != 0 || s.Ran != "software_tree" || !strings.Contains(s.Why, "consecutive") {
		t.Errorf("a gap gives %d multicasts, as %q because %q", len(s.Groups), s.Ran, s.Why)
	}
	job.Hosts = nil
	job.Multicast.Health.FailNode(job.Multicast.Tree.Vertex(0, 2, 0, 0))
	if s := build(t, "qsnet_stock", job); !strings.Contains(s.Why, "failures") {
		t.Errorf("a failed root gives %q because %q", s.Ran, s.Why)
	}
}

// fragmented has the runs [2,4], [6,9] and [11,15] beside its root, host 0.
func fragmented(t testing.TB, operation *algos.Operation) *algos.Job {
	hosts := []topology.HostID{0, 2, 3, 4, 6, 7, 8, 9, 11, 12, 13, 14, 15}
	return &algos.Job{Operation: operation, Ranks: len(hosts), Hosts: hosts, Size: 64 << 20, Element: 4, Multicast: network(t, quaternary, multicast.AnyRoot)}
}

func TestLargeBroadcastsArePipelinedOverDistinctLinks(t *testing.T) {
	s := build(t, "multicast", fragmented(t, algos.Bcast))
	// 64 pieces through 2 steps take 65 rounds.
	if rounds := s.Phases[0].Steps(1); rounds != 65 {
		t.Errorf("%d rounds", rounds)
	}
	seen := map[topology.Channel]bool{}
	for _, g := range s.Groups {
		for _, c := range g.Channels {
			if seen[c] || !g.Exclusive {
				t.Errorf("channel %d is shared, or not held exclusively", c)
			}
			seen[c] = true
		}
	}
}

func TestEmitDoesNotAllocate(t *testing.T) {
	for _, algorithm := range offload.Algorithms() {
		job := fragmented(t, algorithm.Operation)
		job.Hosts[5] = 2
		var step schedule.Step
		for _, phase := range build(t, algorithm.Name, job).Phases {
			allocations := testing.AllocsPerRun(5, func() {
				for r := range schedule.Rank(job.Ranks) {
					for k := range phase.Steps(r) {
						step.Reset()
						phase.Emit(&step, r, k)
					}
				}
			})
			if allocations > 0 {
				t.Errorf("%s %s, phase %q: %v allocations", algorithm.Name, algorithm.Operation.Name, phase.Name, allocations)
			}
		}
	}
}

// BenchmarkBuild pods every hundredth host out of the job.
func BenchmarkBuild(b *testing.B) {
	for operation, pods := range map[*algos.Operation]int{algos.Bcast: 256, algos.Allgather: 4} {
		for _, rule := range multicast.Rules() {
			n := network(b, fattree.Shape{Down: []int{16, 16, pods}, Up: []int{1, 16, 16}}, rule)
			job := &algos.Job{Operation: operation, Size: 1 << 20, Element: 4, Multicast: n}
			for host := range topology.HostID(n.Tree.Hosts()) {
				if host%100 != 99 {
					job.Hosts, job.Ranks = append(job.Hosts, host), job.Ranks+1
				}
			}
			b.Run(fmt.Sprint(operation.Name, "/", n.Tree.Hosts(), "/", rule), func(b *testing.B) {
				for b.Loop() {
					if _, err := find(operation, "multicast").Build(job); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func Example() {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 4}, Up: []int{1, 4}}, topology.LinkSpec{})
	job := &algos.Job{
		Operation: algos.Bcast, Ranks: 5, Hosts: []topology.HostID{0, 2, 3, 4, 9}, Size: 1024, Element: 4,
		Multicast: &multicast.Network{Tree: tree, Health: topology.NewHealth(tree.Fabric), Rule: multicast.AnyRoot},
	}
	s, _ := offload.Algorithms()[0].Build(job)
	for _, g := range s.Groups {
		fmt.Println("ranks", g.Sources, "to", g.Sinks, "over", len(g.Channels), "links")
	}
	// Output:
	// ranks [0] to [1 2 3] over 7 links
	// ranks [2] to [4] over 4 links
}
