package fattree_test

import (
	"math"
	"slices"
	"testing"

	"gonum.org/v1/gonum/graph/path"
	"gonum.org/v1/gonum/graph/topo"
	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/units"
)

var link = topology.LinkSpec{Rate: 100 * units.Gbps}

func ordered(t rapid.TB, order fattree.Order) *fattree.Tree {
	shape, err := order.Shape()
	if err != nil {
		t.Fatal(err)
	}
	tree, err := fattree.New(shape, link)
	if err != nil {
		t.Fatal(err)
	}
	return tree
}

func TestClassicFatTrees(t *testing.T) {
	// Radix k in three levels: k^3/4 hosts, 5k^2/4 switches, and three links for each host.
	for _, k := range []int{4, 8, 16} {
		tree, hosts := ordered(t, fattree.Order{Radix: k, Levels: 3}), k*k*k/4
		if tree.Hosts() != hosts || tree.Switches() != 5*k*k/4 || tree.Links() != 3*hosts {
			t.Errorf("radix %d: %d hosts, %d switches, %d links", k, tree.Hosts(), tree.Switches(), tree.Links())
		}
		if got := tree.Bisection(topology.NewHealth(tree.Fabric)); got != units.Rate(hosts/2)*link.Rate {
			t.Errorf("radix %d: the bisection is %v", k, got)
		}
	}
}

func TestSpareTopPortsBecomeParallelCables(t *testing.T) {
	// Four leaves with 32 uplinks each fill two spines of 64 ports.
	if tree := ordered(t, fattree.Order{Radix: 64, Hosts: 128}); tree.Switches() != 6 || len(tree.LinksBetween(128, 132)) != 16 {
		t.Errorf("got %+v", tree.Shape())
	}
}

func TestTaperDividesTheBisection(t *testing.T) {
	tree := ordered(t, fattree.Order{Radix: 8, Hosts: 48, Oversubscription: []float64{3}})
	health := topology.NewHealth(tree.Fabric)
	// Half of the hosts sit on four leaves of two uplinks.
	if tree.Oversubscription(1) != 3 || tree.Bisection(health) != 8*link.Rate {
		t.Errorf("%v:1, with a bisection of %v", tree.Oversubscription(1), tree.Bisection(health))
	}
	health.FailLink(tree.Uplink(0, 1, 0, 0, 0))
	if tree.Bisection(health) != 7*link.Rate {
		t.Errorf("without one uplink, the bisection is %v", tree.Bisection(health))
	}
}

// The rows are those of tables 3 and 4 of NVIDIA's reference architecture for the DGX H100 SuperPOD.
func TestSuperPODs(t *testing.T) {
	for hosts, want := range map[int][]int{
		31: {8, 4}, 63: {16, 8}, 95: {24, 16}, 127: {32, 16}, 128: {32, 16}, 256: {64, 32},
		512: {128, 128, 64}, 1024: {256, 256, 128}, 2048: {512, 512, 256},
	} {
		tree := ordered(t, fattree.Order{Radix: 64, Hosts: hosts, Rails: 8, Layout: fattree.RailOptimised})
		var got []int
		for level := range tree.Height() {
			got = append(got, tree.SwitchesAt(level+1))
		}
		// Each leaf has 32 uplinks, and so has each spine under a core.
		if cables := 8*hosts + 32*want[0]*(len(want)-1); !slices.Equal(got, want) || tree.Links() != cables {
			t.Errorf("%d hosts: %v switches and %d cables; want %v and %d", hosts, got, tree.Links(), want, cables)
		}
	}
}

func TestAPodTapersAboveItsLeaves(t *testing.T) {
	// A spine has 56 ports down for 8 up, so a pod holds 56 leaves of 32 hosts.
	tree := ordered(t, fattree.Order{Radix: 64, Hosts: 3584, Oversubscription: []float64{1, 7}})
	if tree.Height() != 3 || tree.Span(2) != 56*32 || tree.Oversubscription(1) != 1 || tree.Oversubscription(2) != 7 {
		t.Errorf("got %+v", tree.Shape())
	}
}

func TestOrderedTreesKeepTheirPromises(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		order := fattree.Order{
			Radix: rapid.IntRange(10, 24).Draw(t, "radix"), Hosts: rapid.IntRange(1, 150).Draw(t, "hosts"), Rails: rapid.IntRange(1, 4).Draw(t, "rails"),
			Oversubscription: rapid.SliceOfN(rapid.SampledFrom([]float64{1, 1.5, 2, 3}), 2, 2).Draw(t, "tapers"),
			Layout:           rapid.SampledFrom(fattree.Planes.Choices()).Draw(t, "layout"),
		}
		tree := ordered(t, order)
		if tree.Hosts() != order.Hosts {
			t.Fatalf("got %+v", tree.Shape())
		}
		for level, allowed := 1, 1.0; level < tree.Height(); level++ {
			if level <= len(order.Oversubscription) {
				allowed *= order.Oversubscription[level-1]
			}
			if tree.Oversubscription(level) > allowed*(1+1e-9) {
				t.Fatalf("level %d of %+v is %v:1", level, tree.Shape(), tree.Oversubscription(level))
			}
		}
		for n := range topology.NodeID(tree.Nodes()) {
			if found, err := tree.NodeNamed(tree.NodeName(n)); len(tree.Ports(n)) > order.Radix || err != nil || found != n {
				t.Fatalf("%s has %d ports, and its name finds %d, %v", tree.NodeName(n), len(tree.Ports(n)), found, err)
			}
		}
		pieces := order.Rails
		if order.Layout != fattree.Planes {
			pieces = 1
		}
		mesh := topology.NewHealth(tree.Fabric).Mesh()
		if got := len(topo.ConnectedComponents(&mesh)); got != pieces {
			t.Fatalf("%d pieces; want %d", got, pieces)
		}
	})
}

func TestGonumSeesTheWorkingGraph(t *testing.T) {
	tree := ordered(t, fattree.Order{Radix: 4, Levels: 3})
	health := topology.NewHealth(tree.Fabric)
	health.FailNode(tree.Vertex(0, 1, 6, 0))
	health.FailLink(tree.Uplink(0, 1, 0, 0, 0))
	mesh := health.Mesh()
	shortest := path.DijkstraFrom(topology.SwitchID(0), &mesh)
	hops := make([]int32, mesh.Switches())
	topology.Flood(&mesh, hops, -1, 0)
	distances := health.Distances(mesh.NodeOf(0))
	for s := range topology.SwitchID(len(hops)) {
		want := int32(-1)
		if weight := shortest.WeightTo(s.ID()); !math.IsInf(weight, 1) {
			want = int32(weight)
		}
		if node := mesh.NodeOf(s); hops[s] != want || distances[node] != want {
			t.Errorf("%s is %d or %d away, and gonum says %d", tree.NodeName(node), hops[s], distances[node], want)
		}
	}
	if got := health.Unreachable(); !slices.Equal(got, []topology.HostID{6, 7}) {
		t.Errorf("unreachable: %v", got)
	}
}

// Whatever name is accepted is that of a node, which is found again under its own.
func FuzzNodeNamed(f *testing.F) {
	tree := samples.Tree(f, fattree.Shape{Down: []int{3, 2}, Up: []int{1, 2}, Rails: 2})
	for _, name := range []string{"h5.1", " S2.03", "h6"} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		node, err := tree.NodeNamed(name)
		if err != nil {
			return
		}
		if again, err := tree.NodeNamed(tree.NodeName(node)); err != nil || again != node {
			t.Errorf("%q is node %d, whose own name gives %d, %v", name, node, again, err)
		}
	})
}
