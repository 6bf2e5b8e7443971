package tables_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
)

var (
	radix4   = fattree.Shape{Down: []int{2, 2, 4}, Up: []int{1, 2, 2}}
	thousand = fattree.Shape{Down: []int{8, 8, 16}, Up: []int{1, 8, 8}}
)

// damaged is a tree in which a fraction of the links between switches have failed.
func damaged(t testing.TB, shape fattree.Shape, fraction float64, seed uint64) *topology.Health {
	tree, err := fattree.New(shape, topology.LinkSpec{})
	if err != nil {
		t.Fatal(err)
	}
	health, links := topology.NewHealth(tree.Fabric), rand.New(rand.NewPCG(seed, 0)).Perm(tree.Links()-tree.NICs())
	for _, link := range links[:int(fraction*float64(len(links)))] {
		health.FailLink(topology.LinkID(tree.NICs() + link))
	}
	return health
}

// wired makes a fabric with one NIC per host from pairs of nodes.
func wired(nics, switches int, pairs [][2]topology.NodeID) *topology.Health {
	w := topology.Wiring{Levels: make([]uint8, switches), NodeName: func(n topology.NodeID) string { return fmt.Sprint("n", n) }}
	for nic := range topology.NodeID(nics + 1) {
		w.FirstNIC = append(w.FirstNIC, nic)
	}
	for _, pair := range pairs {
		w.Links = append(w.Links, topology.Link{Lower: pair[0], Upper: pair[1]})
	}
	return topology.NewHealth(topology.New(w))
}

func randomGroups(health *topology.Health, groups, size int, seed uint64) tables.Request {
	r, random := tables.Request{Health: health, Groups: make([][]topology.NodeID, groups)}, rand.New(rand.NewPCG(seed, 1))
	for g := range r.Groups {
		for _, nic := range random.Perm(health.Fabric().NICs())[:size] {
			r.Groups[g] = append(r.Groups[g], topology.NodeID(nic))
		}
	}
	return r
}

func solve(planner tables.Planner, r tables.Request) (tables.Plan, error) {
	p, err := tables.NewProblem(r)
	if err != nil {
		return tables.Plan{}, err
	}
	plan, err := planner.Plan(context.Background(), p)
	if err != nil {
		return plan, err
	}
	return plan, tables.Check(p, plan)
}

func mustSolve(t testing.TB, planner tables.Planner, r tables.Request) tables.Plan {
	t.Helper()
	plan, err := solve(planner, r)
	if err != nil {
		t.Fatal(planner.Name(), ": ", err)
	}
	return plan
}

// testdata/opensm.jsonl holds the trees that OpenSM 3.3.23 built on ibsim, as lists of links. Switches
// are in OpenSM's order, which compares GUIDs from their last byte, and links in order of port.
func TestOpenSMBuildsTheRealTrees(t *testing.T) {
	data, err := os.ReadFile("testdata/opensm.jsonl")
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		var fabric struct {
			Name           string
			NICs, Switches int
			Links          [][2]topology.NodeID
			Groups         [][]topology.NodeID
			Trees          [][]topology.LinkID
		}
		if err := json.Unmarshal([]byte(line), &fabric); err != nil {
			t.Fatal(err)
		}
		plan := mustSolve(t, tables.OpenSM{}, tables.Request{Health: wired(fabric.NICs, fabric.Switches, fabric.Links), Groups: fabric.Groups})
		for g, want := range fabric.Trees {
			var got []topology.LinkID
			for _, c := range plan.Trees[g].Channels {
				got = append(got, c.Link())
			}
			slices.Sort(got)
			if !slices.Equal(got, want) {
				t.Errorf("%s, group %d: links %v, want %v", fabric.Name, g, got, want)
			}
		}
	}
}

// The tree needs a link to each of 16 hosts, 8 leaves and 4 pods. Unicasts from one host cross 2 links
// to its neighbour, 4 to the 2 others of its pod and 6 to the remaining 12, which makes 82.
func TestRadix4TreeHas28LinksBeforeAndAfterItsRootFails(t *testing.T) {
	for _, planner := range tables.Planners() {
		r := randomGroups(damaged(t, radix4, 0, 0), 1, 16, 0)
		unicast := 0
		for _, distance := range r.Health.Distances(0)[:16] {
			unicast += int(distance)
		}
		for range 2 {
			plan := mustSolve(t, planner, r)
			if plan.Cost != (tables.Cost{Load: 1, Depth: 3, Links: 28}) || !plan.Optimal || unicast != 82 {
				t.Errorf("%s: %+v, against %d links by unicast", planner.Name(), plan, unicast)
			}
			r.Health.FailNode(plan.Trees[0].Root)
		}
	}
}

func TestGreedyHalvesTheLoadOfOpenSM(t *testing.T) {
	for seed := range uint64(3) {
		r := randomGroups(damaged(t, thousand, 0.05, seed), 64, 32, seed)
		baseline, greedy := mustSolve(t, tables.OpenSM{}, r), mustSolve(t, tables.Greedy{}, r)
		if 2*greedy.Load > baseline.Load {
			t.Errorf("seed %d: greedy costs %+v and opensm %+v", seed, greedy.Cost, baseline.Cost)
		}
	}
}

// The fabric is so large that searches stop at a radius. A full search from every member gives the least depth.
func TestTreesAreShallowestOnALargeDamagedFabric(t *testing.T) {
	health := damaged(t, fattree.Shape{Down: []int{4, 18, 18}, Up: []int{1, 18, 18}}, 0.2, 1)
	mesh := health.Mesh()
	hops := make([]int32, mesh.Switches())
	for seed := range uint64(12) {
		request := randomGroups(health, 1, 2+3*int(seed), seed)
		farthest := make([]int32, mesh.Switches())
		for _, nic := range request.Groups[0] {
			leaf := mesh.Fabric.Target(mesh.Fabric.Ports(nic)[0])
			topology.Flood(&mesh, hops, math.MaxInt32, mesh.SwitchOf(leaf))
			for s := range hops {
				farthest[s] = max(farthest[s], hops[s])
			}
		}
		least := int(slices.Min(farthest)) + 1
		for _, planner := range []tables.Planner{tables.Greedy{}, tables.OpenSM{}} {
			if plan := mustSolve(t, planner, request); plan.Depth != least {
				t.Errorf("seed %d: %s has a depth of %d, not %d", seed, planner.Name(), plan.Depth, least)
			}
		}
	}
}

func TestUnreachableMembersAreNamed(t *testing.T) {
	r := randomGroups(damaged(t, radix4, 0, 0), 1, 16, 0)
	r.Health.FailHost(3)
	r.Health.FailNode(16) // the leaf of hosts 0 and 1
	for _, planner := range tables.Planners() {
		if lost := mustSolve(t, planner, r).Unreachable[0]; !slices.Equal(lost, []topology.NodeID{0, 1, 3}) {
			t.Errorf("%s loses %v", planner.Name(), lost)
		}
	}
}

func TestJoinsAndLeavesLeakNothing(t *testing.T) {
	for _, planner := range tables.Planners() {
		ctx, health := t.Context(), damaged(t, radix4, 0, 0)
		m, groups := tables.NewManager(health, planner, 4), randomGroups(health, 1100, 2, 0).Groups
		for id := range len(groups) + 4 {
			if old := id - 4; old >= 0 {
				if err := errors.Join(m.Leave(ctx, tables.GroupID(old), groups[old][0]), m.Leave(ctx, tables.GroupID(old), groups[old][1])); err != nil {
					t.Fatal(err)
				}
			}
			if id < len(groups) {
				if err := m.Join(ctx, tables.GroupID(id), groups[id]...); err != nil {
					t.Fatal(err)
				}
			}
		}
		for n := topology.NodeID(16); n < 36; n++ {
			if m.Entries(n) != 0 {
				t.Errorf("%s leaves %d entries in node %d", planner.Name(), m.Entries(n), n)
			}
		}
	}
}

func TestAFifthGroupIsRefused(t *testing.T) {
	for _, planner := range tables.Planners() {
		m := tables.NewManager(damaged(t, radix4, 0, 0), planner, 4)
		for id := range tables.GroupID(5) {
			if err := m.Join(t.Context(), id, 0, 15); (id == 4) != errors.Is(err, tables.ErrTableFull) || id == 4 && !strings.Contains(err.Error(), "4 entries of switch s1.0") {
				t.Errorf("%s, group %d: %v", planner.Name(), id, err)
			}
		}
		if len(m.Groups()) != 4 || m.Entries(16) != 4 || len(m.Tree(4).Channels) != 0 {
			t.Errorf("the refusal leaves the groups %v", m.Groups())
		}
	}
}

// Once group 1 has shrunk, OpenSM wants to root it at a switch that group 0 has filled.
func TestLeaveNeverFailsForLackOfRoom(t *testing.T) {
	// Switches 5 and 6 both join leaves 7 and 8, but only 6 reaches leaf 9. Group 0 sits on 5.
	health := wired(5, 5, [][2]topology.NodeID{{0, 5}, {1, 5}, {2, 7}, {3, 8}, {4, 9}, {7, 5}, {8, 5}, {7, 6}, {8, 6}, {9, 6}})
	m := tables.NewManager(health, tables.OpenSM{}, 1)
	if err := errors.Join(m.Join(t.Context(), 0, 0, 1), m.Join(t.Context(), 1, 2, 3, 4), m.Leave(t.Context(), 1, 4)); err != nil {
		t.Fatal(err)
	}
	if tree := m.Tree(1); tree.Root != 6 || len(tree.Channels) != 4 || m.Entries(9) != 0 {
		t.Errorf("the tree is %+v", tree)
	}
	if m.Leave(t.Context(), 1, 4) == nil {
		t.Error("a member left twice")
	}
}

func TestCheckRefusesFaultyPlans(t *testing.T) {
	for want, spoil := range map[string]func(r *tables.Request, plan *tables.Plan, tree *tables.Tree){
		"closes a loop": func(_ *tables.Request, _ *tables.Plan, t *tables.Tree) {
			t.Channels = append(t.Channels, t.Channels[0])
		},
		"does not leave": func(_ *tables.Request, _ *tables.Plan, t *tables.Tree) { t.Channels = t.Channels[1:] },
		"misses":         func(_ *tables.Request, _ *tables.Plan, t *tables.Tree) { t.Channels = t.Channels[:27] },
		"no channel":     func(_ *tables.Request, _ *tables.Plan, t *tables.Tree) { t.Channels[0] = -1 },
		"not a switch":   func(_ *tables.Request, _ *tables.Plan, t *tables.Tree) { t.Root = 0 },
		"has failed":     func(r *tables.Request, _ *tables.Plan, t *tables.Tree) { r.Health.FailLink(t.Channels[0].Link()) },
		"running member": func(r *tables.Request, _ *tables.Plan, _ *tables.Tree) { r.Groups[0] = r.Groups[0][1:] },
		"its cost":       func(_ *tables.Request, p *tables.Plan, _ *tables.Tree) { p.Depth-- },
		"lower bound":    func(_ *tables.Request, p *tables.Plan, _ *tables.Tree) { p.LowerBound.Links-- },
		"needs 2 entries": func(r *tables.Request, _ *tables.Plan, t *tables.Tree) {
			r.TableSize, r.Installed = 1, []tables.Tree{{Root: t.Root}}
		},
	} {
		r := randomGroups(damaged(t, radix4, 0, 0), 1, 16, 0)
		plan := mustSolve(t, tables.Greedy{}, r)
		spoil(&r, &plan, &plan.Trees[0])
		p, err := tables.NewProblem(r)
		if err == nil {
			err = tables.Check(p, plan)
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestPlannersStopWhenCancelled(t *testing.T) {
	p, _ := tables.NewProblem(randomGroups(damaged(t, thousand, 0.05, 0), 64, 32, 0))
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	for _, planner := range tables.Planners() {
		if _, err := planner.Plan(ctx, p); !errors.Is(err, context.Canceled) {
			t.Errorf("%s: %v", planner.Name(), err)
		}
	}
}

func BenchmarkPlanners(b *testing.B) {
	radix64 := fattree.Shape{Down: []int{32, 32, 64}, Up: []int{1, 32, 32}}
	for _, c := range []struct {
		name string
		tables.Request
	}{
		{"64_groups_1024_hosts", randomGroups(damaged(b, thousand, 0.05, 0), 64, 32, 0)},
		{"65536_hosts_healthy", randomGroups(damaged(b, radix64, 0, 0), 1, 65536, 0)},
		{"65536_hosts_damaged", randomGroups(damaged(b, radix64, 0.05, 0), 1, 65536, 0)},
	} {
		for _, planner := range tables.Planners() {
			b.Run(c.name+"/"+planner.Name(), func(b *testing.B) {
				var plan tables.Plan
				for b.Loop() {
					plan = mustSolve(b, planner, c.Request)
				}
				b.ReportMetric(float64(plan.Load), "load")
				b.ReportMetric(float64(plan.Depth), "depth")
				b.ReportMetric(float64(plan.Links), "links")
			})
		}
	}
}

func Example() {
	tree, _ := fattree.New(fattree.Shape{Down: []int{4, 4}, Up: []int{1, 2}}, topology.LinkSpec{})
	problem, _ := tables.NewProblem(tables.Request{Health: topology.NewHealth(tree.Fabric), Groups: [][]topology.NodeID{{0, 4, 8}, {1, 5, 9}}})
	for _, planner := range tables.Planners() {
		plan, _ := planner.Plan(context.Background(), problem)
		fmt.Printf("%s: %+v, optimal %t\n", planner.Name(), plan.Cost, plan.Optimal)
	}
	// Output:
	// opensm: {Load:2 Depth:2 Links:12}, optimal false
	// greedy: {Load:1 Depth:2 Links:12}, optimal true
	// backtracking: {Load:1 Depth:2 Links:12}, optimal true
}
