package tables_test

import (
	"errors"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
)

// subgraph is a tree, as bit sets of links between switches and of switches.
type subgraph struct {
	links, switches uint
	depth           int
}

// allTrees tries every set of links between switches, from every root. NIC i hangs on switch i.
func allTrees(f *topology.Fabric, members []topology.NodeID) []subgraph {
	var trees []subgraph
	n := f.NICs()
	for links := range uint(1) << (f.Links() - n) {
		best := subgraph{depth: n + 1}
		for root := range n {
			if tree, spans := grow(f, links, root, members); spans && tree.depth < best.depth {
				best = tree
			}
		}
		if best.switches != 0 {
			trees = append(trees, best)
		}
	}
	return trees
}

func grow(f *topology.Fabric, links uint, root int, members []topology.NodeID) (_ subgraph, spans bool) {
	n, tree := f.NICs(), subgraph{links: links, switches: 1 << root, depth: 1}
	for range n {
		if slices.ContainsFunc(members, func(nic topology.NodeID) bool { return tree.switches>>nic&1 == 0 }) {
			tree.depth++
		}
		before := tree.switches
		for i := range f.Links() - n {
			link := f.Link(topology.LinkID(n + i))
			if ends := uint(1)<<(int(link.Lower)-n) | 1<<(int(link.Upper)-n); links>>i&1 == 1 && before&ends != 0 {
				tree.switches |= ends
			}
		}
	}
	return tree, tree.depth <= n && bits.OnesCount(tree.switches) == bits.OnesCount(links)+1
}

// leastCost tries every choice of one tree per group. It reports whether any fits the tables.
func leastCost(r tables.Request) (best tables.Cost, found bool) {
	var options [][]subgraph
	for _, members := range r.Groups {
		options = append(options, allTrees(r.Health.Fabric(), members))
	}
	var choose func(chosen []subgraph)
	choose = func(chosen []subgraph) {
		cost, entries := costOf(r, chosen)
		switch {
		case r.TableSize > 0 && entries > r.TableSize || found && cost.Compare(best) >= 0:
		case len(chosen) == len(options):
			best, found = cost, true
		default:
			for _, tree := range options[len(chosen)] {
				choose(append(chosen, tree))
			}
		}
	}
	choose(nil)
	return best, found
}

func costOf(r tables.Request, trees []subgraph) (cost tables.Cost, mostEntries int) {
	var load, entries [16]int
	for g, tree := range trees {
		cost.Depth, cost.Links = max(cost.Depth, tree.depth), cost.Links+bits.OnesCount(tree.links)+len(r.Groups[g])
		for i := range load {
			load[i], entries[i] = load[i]+int(tree.links>>i&1), entries[i]+int(tree.switches>>i&1)
		}
	}
	cost.Load = slices.Max(load[:])
	return cost, slices.Max(entries[:])
}

// randomGraph is connected, and may have parallel cables and loops.
func randomGraph(switches, extraLinks int, seed uint64) *topology.Health {
	random, n := rand.New(rand.NewPCG(seed, 2)), topology.NodeID(switches)
	var pairs [][2]topology.NodeID
	for nic := range n {
		pairs = append(pairs, [2]topology.NodeID{nic, n + nic})
	}
	pick := func(among topology.NodeID) topology.NodeID { return n + topology.NodeID(random.IntN(int(among))) }
	for s := topology.NodeID(1); s < n; s++ {
		pairs = append(pairs, [2]topology.NodeID{n + s, pick(s)})
	}
	for range extraLinks {
		pairs = append(pairs, [2]topology.NodeID{pick(n), pick(n)})
	}
	return wired(switches, switches, pairs)
}

func TestBacktrackingAgreesWithBruteForce(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		seed, switches := rapid.Uint64().Draw(t, "seed"), 8-rapid.IntRange(0, 6).Draw(t, "fewer switches")
		health := randomGraph(switches, 12-switches-rapid.IntRange(0, 3).Draw(t, "fewer links"), seed)
		r := randomGroups(health, rapid.IntRange(1, 3).Draw(t, "groups"), min(switches, 4-rapid.IntRange(0, 3).Draw(t, "fewer members")), seed)
		r.TableSize = rapid.SampledFrom([]int{0, 0, 2, 1}).Draw(t, "table")
		want, fits := leastCost(r)
		for _, planner := range tables.Planners() {
			plan, err := solve(planner, r)
			exact := planner == tables.Backtracking{}
			if errors.Is(err, tables.ErrTableFull) && (!fits || !exact) {
				continue
			}
			if err != nil || !fits || plan.LowerBound.Compare(want) > 0 || plan.Compare(want) < 0 || exact && !plan.Optimal {
				t.Fatalf("%s: want %+v (%t), got %+v, %v", planner.Name(), want, fits, plan, err)
			}
		}
		r.Budget = rapid.Int64Range(1, 3000).Draw(t, "budget")
		if plan, err := solve(tables.Backtracking{}, r); err != nil && !errors.Is(err, tables.ErrTableFull) || plan.LowerBound.Compare(want) > 0 {
			t.Fatalf("on a budget: want %+v, got %+v, %v", want, plan, err)
		}
	})
}
