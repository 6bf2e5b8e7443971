package ranges_test

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

// instance is a line of testdata/optima.jsonl, whose optimum a SAT solver proved.
type instance struct {
	Down, Up []int
	Rule     string
	Source   topology.HostID
	Failed   []topology.HostID
	Steps    int `json:"optimal_steps"`
}

func optima(t testing.TB) []instance {
	file, err := os.Open("testdata/optima.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	var all []instance
	for lines := json.NewDecoder(file); lines.More(); {
		var next instance
		if err := lines.Decode(&next); err != nil {
			t.Fatal(err)
		}
		all = append(all, next)
	}
	if len(all) != 141 {
		t.Fatalf("%d instances", len(all))
	}
	return all
}

// fataler is what tests, benchmarks and property tests have in common.
type fataler interface{ Fatal(args ...any) }

func newTree(t fataler, shape fattree.Shape) *fattree.Tree {
	tree, err := fattree.New(shape, topology.LinkSpec{})
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

// quaternary is a full 4-ary tree of 4^levels hosts.
func quaternary(levels int) fattree.Shape {
	return fattree.Shape{Down: slices.Repeat([]int{4}, levels), Up: append([]int{1}, slices.Repeat([]int{4}, levels-1)...)}
}

func (in instance) request(t fataler) ranges.Request {
	tree := newTree(t, fattree.Shape{Down: in.Down, Up: in.Up})
	r := ranges.Request{Tree: tree, Health: topology.NewHealth(tree.Fabric), BroadcastTree: in.Rule == "broadcast-tree", Source: in.Source}
	for _, host := range in.Failed {
		r.Health.FailHost(host)
	}
	return r
}

// withFailures fails so many hosts at random, and takes a random source among the others.
func withFailures(tree *fattree.Tree, broadcastTree bool, failed, seed int) ranges.Request {
	hosts := rand.New(rand.NewPCG(uint64(seed), uint64(failed))).Perm(tree.Hosts())
	r := ranges.Request{Tree: tree, Health: topology.NewHealth(tree.Fabric), BroadcastTree: broadcastTree, Source: topology.HostID(hosts[failed])}
	for _, host := range hosts[:failed] {
		r.Health.FailHost(topology.HostID(host))
	}
	return r
}

// redrawn is a fresh instance of the same kind.
func (in instance) redrawn(t fataler, seed int) ranges.Request {
	r := in.request(t)
	return withFailures(r.Tree, r.BroadcastTree, len(in.Failed), seed)
}

func newProblem(t fataler, r ranges.Request) *ranges.Problem {
	p, err := ranges.NewProblem(r)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func unchecked(t fataler, planner ranges.Planner, p *ranges.Problem) ranges.Plan {
	plan, err := planner.Plan(context.Background(), p)
	if err != nil {
		t.Fatal(err)
	}
	return plan
}

func checked(t fataler, planner ranges.Planner, p *ranges.Problem) ranges.Plan {
	plan := unchecked(t, planner, p)
	if err := ranges.Check(p, plan); err != nil {
		t.Fatal(planner.Name(), ": ", err, " in ", plan)
	}
	return plan
}

// failLinks fails each link between switches with a probability.
func failLinks(r ranges.Request, probability float64, seed int) {
	random := rand.New(rand.NewPCG(uint64(seed), 0))
	for link := r.Tree.NICs(); link < r.Tree.Links(); link++ {
		if random.Float64() < probability {
			r.Health.FailLink(topology.LinkID(link))
		}
	}
}
