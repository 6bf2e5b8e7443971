package routing_test

import (
	"maps"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

func generated(t rapid.TB, shape fattree.Shape) (*fattree.Tree, *topology.Health) {
	tree, err := fattree.New(shape, topology.LinkSpec{Rate: units.Gbps})
	if err != nil {
		t.Fatal(err)
	}
	return tree, topology.NewHealth(tree.Fabric)
}

func drawShape(t *rapid.T) fattree.Shape {
	levels := rapid.IntRange(1, 4).Draw(t, "levels")
	counts := func(name string, most, length int) []int {
		return rapid.SliceOfN(rapid.IntRange(1, most), length, length).Draw(t, name)
	}
	shape := fattree.Shape{
		Down: counts("down", 3, levels), Up: append([]int{1}, counts("up", 3, levels-1)...), Cables: append([]int{1}, counts("cables", 2, levels-1)...),
		Rails: rapid.IntRange(1, 2).Draw(t, "rails"), Layout: rapid.SampledFrom(fattree.Planes.Choices()).Draw(t, "layout"),
	}
	full, _ := generated(t, shape)
	shape.Hosts = rapid.IntRange(1, full.Hosts()).Draw(t, "hosts")
	return shape
}

func TestTreeRoutesAreShortestWorkingPaths(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree, health := generated(t, drawShape(t))
		for _, link := range rapid.SliceOfN(rapid.IntRange(0, tree.Links()-1), 0, 6).Draw(t, "failed") {
			health.FailLink(topology.LinkID(link))
		}
		router := rapid.SampledFrom([]routing.Router{routing.DModK(tree, health), routing.Hash(tree, health, 7)}).Draw(t, "router")
		for from := range topology.NodeID(tree.NICs()) {
			distances := health.Distances(from)
			for to := range topology.NodeID(tree.NICs()) {
				if tree.HostOf(from) == tree.HostOf(to) {
					continue
				}
				path, at := router.Route(nil, from, to), from
				for _, c := range path {
					if tree.Source(c) != at || !health.LinkUp(c.Link()) {
						t.Fatalf("from %d to %d, %s is broken or does not go on from %d", from, to, tree.ChannelName(c), at)
					}
					at = tree.Target(c)
				}
				// Where rails meet, a damaged tree may have a shorter way through another rail's links.
				if (len(path) > 0) != (distances[to] > 0) || len(path) > 0 && (at != to || tree.Rails(0) == 1 && len(path) != int(distances[to])) {
					t.Fatalf("from %d to %d, %d links away: %v", from, to, distances[to], path)
				}
			}
		}
	})
}

// switchLinkLoads counts the routes on each channel between switches.
func switchLinkLoads(tree *fattree.Tree, router routing.Router, shifts ...int) []int {
	loads := map[topology.Channel]int{}
	for _, shift := range shifts {
		for from := range tree.Hosts() {
			path := router.Route(nil, topology.NodeID(from), topology.NodeID((from+shift)%tree.Hosts()))
			for _, c := range path[1 : len(path)-1] {
				loads[c]++
			}
		}
	}
	return slices.Sorted(maps.Values(loads))
}

func TestDModKCarriesEveryShiftWithoutContention(t *testing.T) {
	tree, health := generated(t, fattree.Shape{Down: []int{4, 4, 3}, Up: []int{1, 4, 2}, Cables: []int{1, 1, 2}})
	for shift := 1; shift < tree.Hosts(); shift++ {
		if most := slices.Max(switchLinkLoads(tree, routing.DModK(tree, health), shift)); most != 1 {
			t.Errorf("shift %d puts %d routes on a link", shift, most)
		}
	}
}

func TestRoutesRoundAFailedSpineStayBalanced(t *testing.T) {
	tree, health := generated(t, fattree.Shape{Down: []int{8, 16}, Up: []int{1, 8}})
	health.FailNode(tree.Vertex(0, 2, 0, 3))
	var shifts []int
	for shift := 1; shift < tree.Hosts(); shift++ {
		shifts = append(shifts, shift)
	}
	// A leaf has 8 x 120 routes for 7 uplinks. Moving the spine's all to one other would make 240.
	if most, even := slices.Max(switchLinkLoads(tree, routing.DModK(tree, health), shifts...)), 8*120/7; most > even*11/10 {
		t.Errorf("the busiest link has %d routes; an even spread has %d", most, even)
	}
}
