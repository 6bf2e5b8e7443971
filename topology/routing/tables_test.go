package routing_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/routing"
	"github.com/fabricsim/fabricsim/topology/units"
)

type engine func(*topology.Health) (*routing.Tables, error)

var engines = map[string]engine{
	"minhop":   routing.MinHop,
	"updn":     func(h *topology.Health) (*routing.Tables, error) { return routing.UpDown(h) },
	"ftree":    routing.FatTree,
	"balanced": routing.Balanced,
}

func loadsOf(t samples.Failer, e engine, health *topology.Health) routing.Loads {
	return samples.Must(routing.CountLoads(health, samples.Must(e(health))(t)))(t)
}

func ExampleBalanced() {
	tree, _ := fattree.New(fattree.Shape{Down: []int{12, 4}, Up: []int{1, 4}}, topology.LinkSpec{Rate: 100 * units.Gbps})
	health := topology.NewHealth(tree.Fabric)
	health.FailLink(tree.Uplink(0, 1, 0, 0, 0))
	made, _ := routing.Balanced(health)
	loads, _ := routing.CountLoads(health, made)
	loop, _ := routing.CreditLoop(health, made)
	// The first leaf's 12 hosts reach 36 others over 3 uplinks.
	fmt.Println(loads.MaxLinkRoutes, loop)
	// Output: 144 []
}

func TestEnginesMatchOpenSM(t *testing.T) {
	for _, row := range samples.Rows(t, samples.OpenSM("EXPECTED.tsv")) {
		run, inv := row["fabric"]+"/"+row["run"], samples.Fabric(t, row["fabric"])
		health := topology.NewHealth(inv.Fabric)
		theirs, _, err := dump.ReadTables(samples.OpenSM(run+"/opensm.fdbs"), inv)
		if err != nil {
			t.Fatal(err)
		}
		switch row["run"] {
		case "minhop", "updn":
			ours := samples.Must(engines[row["run"]](health))(t)
			if from, to, differ := samples.FirstDifference(inv.Fabric, ours, theirs); differ || (ours.Note == "") != (row["engine_used"] == row["run"]) {
				t.Errorf("%s: the routes from %d to %d differ, or the note %q is wrong", run, from, to, ours.Note)
			}
		case row["engine_used"]:
			want := samples.Must(routing.CountLoads(health, theirs))(t)
			for _, name := range []string{"ftree", "balanced"} {
				if got := loadsOf(t, engines[name], health); !slices.Equal(got.Routes, want.Routes) {
					t.Errorf("%s: %s has other loads, up to %d", run, name, got.MaxLinkRoutes)
				}
			}
		}
	}
}

// The leaf with 4 uplinks sends 18 x 90 routes over them, so no tables can beat 405 on a full-rate link.
func TestBalancedNearsTheCutBoundOfADegradedTree(t *testing.T) {
	f := samples.Fabric(t, "ft2-108-degraded").Fabric
	for c, routes := range loadsOf(t, routing.Balanced, topology.NewHealth(f)).Routes {
		if busy := float64(routes) * float64(samples.EDR.Rate/f.Spec(topology.Channel(c).Link()).Rate); busy > 1.03*405 {
			t.Errorf("%s is as busy as with %v routes", f.ChannelName(topology.Channel(c)), busy)
		}
	}
}

func TestHealthyTreesAreLoadedNoWorseThanByDModK(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := samples.Tree(t, samples.DrawShape(t))
		health := topology.NewHealth(tree.Fabric)
		dmodk := samples.Must(routing.CountLoads(health, routing.DModK(tree, health)))(t).MaxLinkRoutes
		ftree, balanced := loadsOf(t, routing.FatTree, health).MaxLinkRoutes, loadsOf(t, routing.Balanced, health).MaxLinkRoutes
		if ftree > dmodk || balanced != ftree {
			t.Fatalf("dmodk %d, ftree %d, balanced %d", dmodk, ftree, balanced)
		}
	})
}

func TestBalancedIsNeverWorseThanFatTree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		health := drawHealth(t)
		for host := range topology.HostID(health.Fabric().Hosts()) {
			if !health.HostUp(host) {
				t.Skip("tables are balanced for all hosts, but loads count the running ones")
			}
		}
		if ftree, balanced := loadsOf(t, routing.FatTree, health).MaxLinkRoutes, loadsOf(t, routing.Balanced, health).MaxLinkRoutes; balanced > ftree {
			t.Fatalf("ftree %d, balanced %d", ftree, balanced)
		}
	})
}

func TestNoShiftContendsOnAFullTree(t *testing.T) {
	for _, f := range []*topology.Fabric{
		samples.Fabric(t, "kary-4-3").Fabric,
		samples.Tree(t, fattree.Shape{Down: []int{6, 6, 3}, Up: []int{1, 6, 3}, Cables: []int{1, 1, 2}}).Fabric,
		samples.Tree(t, fattree.Shape{Down: []int{6, 4}, Up: []int{1, 2}, Cables: []int{1, 3}}).Fabric,
	} {
		router, nics := samples.Must(routing.Balanced(topology.NewHealth(f)))(t), topology.NodeID(f.NICs())
		for shift := range nics - 1 {
			var all []topology.Channel
			for from := range nics {
				all = router.Route(all, from, (from+shift+1)%nics)
			}
			slices.Sort(all)
			if len(all) != len(slices.Compact(all)) {
				t.Fatalf("%d NICs: shift %d shares a channel", nics, shift+1)
			}
		}
	}
}

func drawHealth(t *rapid.T) *topology.Health {
	if rapid.Bool().Draw(t, "tree") {
		return samples.DrawFailures(t, samples.DrawTree(t).Fabric)
	}
	return samples.DrawFailures(t, samples.DrawGraph(t).Fabric)
}

// checkPaths wants a working path for just the pairs that working cables join.
func checkPaths(t *rapid.T, health *topology.Health, router routing.Router, shortest bool) {
	f := health.Fabric()
	for from := range topology.NodeID(f.NICs()) {
		for to, distance := range health.Distances(from)[:f.NICs()] {
			path, at := router.Route(nil, from, topology.NodeID(to)), from
			for _, c := range path {
				if f.Source(c) != at || !health.LinkUp(c.Link()) {
					t.Fatalf("%d to %d: %v is no working path", from, to, path)
				}
				at = f.Target(c)
			}
			if distance > 0 && (int(at) != to || shortest && len(path) != int(distance)) || distance < 0 && len(path) > 0 {
				t.Fatalf("%d to %d at distance %d: got %v", from, to, distance, path)
			}
		}
	}
}

func TestEnginesRouteAnyGraph(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		health := drawHealth(t)
		checkPaths(t, health, samples.Must(routing.MinHop(health))(t), true)
		for _, name := range []string{"ftree", "balanced"} {
			router := samples.Must(engines[name](health))(t)
			checkPaths(t, health, router, false)
			if loop := samples.Must(routing.CreditLoop(health, router))(t); loop != nil {
				t.Fatalf("%s has the credit loop %v", name, loop)
			}
		}
	})
}

func TestBrokenRoutesGoRoundAndOthersStay(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		health := drawHealth(t)
		before := samples.Must(routing.Balanced(topology.NewHealth(health.Fabric())))(t)
		after := before.Router(health)
		checkPaths(t, health, after, false)
		for to := range topology.NodeID(health.Fabric().NICs()) {
			if path := before.Route(nil, 0, to); health.PathUp(path) && !slices.Equal(path, after.Route(nil, 0, to)) {
				t.Fatalf("the route to %d moved", to)
			}
		}
	})
}

// opaque hides a router's kind, so that every pair is traced.
type opaque struct{ routing.Router }

func TestShortcutsCountTheSameLoads(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		shape := samples.DrawTree(t).Shape()
		shape.Hosts -= rapid.IntRange(0, shape.Hosts-1).Draw(t, "absent hosts")
		tree := samples.Tree(t, shape)
		health := samples.DrawFailures(t, tree.Fabric)
		for _, router := range []routing.Router{routing.DModK(tree, health), samples.Must(routing.MinHop(health))(t)} {
			got, want := samples.Must(routing.CountLoads(health, router))(t), samples.Must(routing.CountLoads(health, opaque{router}))(t)
			if !slices.Equal(got.Routes, want.Routes) {
				t.Fatalf("%T: got %v, want %v", router, got, want)
			}
		}
	})
}

// On a ring of five, each shortest path of two hops chains one link to the next, all the way round.
func TestShortestPathsOnARingMakeACreditLoop(t *testing.T) {
	f := samples.Graph(t, 5, [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 4}, {4, 0}}, []int{0, 1, 2, 3, 4}).Fabric
	health := topology.NewHealth(f)
	loop := samples.Must(routing.CreditLoop(health, opaque{samples.Must(routing.MinHop(health))(t)}))(t)
	if len(loop) != 5 {
		t.Fatalf("got %v", loop)
	}
	for i, c := range loop {
		if f.Target(c) != f.Source(loop[(i+1)%5]) {
			t.Errorf("%v is no cycle", loop)
		}
	}
	rooted := samples.Must(routing.UpDown(health, topology.NodeID(f.NICs())))(t)
	if loop, loads := samples.Must(routing.CreditLoop(health, rooted))(t), samples.Must(routing.CountLoads(health, rooted))(t); loop != nil || loads.Unreachable > 0 {
		t.Errorf("updn with a root has the loop %v and %d pairs with no route", loop, loads.Unreachable)
	}
}

func TestTablesThatLoopGiveNoRoute(t *testing.T) {
	f := samples.Graph(t, 3, [][2]int{{0, 1}, {1, 2}}, []int{0, 2}).Fabric
	given := samples.Must(routing.Given(f, func(s topology.NodeID, exits []topology.Channel) {
		exits[1] = f.Ports(s)[0] // The first two switches send to each other.
		if int(s) == f.Nodes()-1 {
			exits[1] = f.Ports(1)[0].Reverse()
		}
	}))(t)
	if path := given.Route(nil, 0, 1); len(path) > 0 {
		t.Errorf("got %v", path)
	}
}

var large = fattree.Shape{Down: []int{32, 32, 64}, Up: []int{1, 32, 32}}

func TestHugeJobsAreRefused(t *testing.T) {
	tree := samples.Tree(t, large)
	health := topology.NewHealth(tree.Fabric)
	for name, e := range engines {
		if _, err := e(health); err == nil || !strings.Contains(err.Error(), "65536 NICs") {
			t.Errorf("%s: got %v", name, err)
		}
	}
	if _, err := routing.CountLoads(health, routing.Hash(tree, health, 1)); err == nil {
		t.Error("four billion pairs were traced")
	}
}

func BenchmarkTables(b *testing.B) {
	health := topology.NewHealth(samples.Tree(b, fattree.Shape{Down: []int{20, 20, 10}, Up: []int{1, 20, 20}}).Fabric)
	for l := 0; l < health.Fabric().Links(); l += 101 {
		health.FailLink(topology.LinkID(l))
	}
	for _, name := range slices.Sorted(maps.Keys(engines)) {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				samples.Must(engines[name](health))(b)
			}
		})
	}
}

func BenchmarkDModKLoads(b *testing.B) {
	tree := samples.Tree(b, large)
	for _, failed := range []int{0, 10} {
		health := topology.NewHealth(tree.Fabric)
		for i := range failed {
			health.FailLink(topology.LinkID(tree.Links() - 1 - 9973*i))
		}
		b.Run(fmt.Sprint(failed, "failed"), func(b *testing.B) {
			for b.Loop() {
				samples.Must(routing.CountLoads(health, routing.DModK(tree, health)))(b)
			}
		})
	}
}
