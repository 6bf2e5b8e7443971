package audit_test

import (
	"fmt"
	"testing"

	"pgregory.net/rapid"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/audit"
	"github.com/fabricsim/fabricsim/topology/dump"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/inventory"
)

func ExampleCheck() {
	inv, _ := dump.Read("../internal/samples/testdata/ft2-108-degraded/ibnetdiscover.txt.gz", dump.Links{})
	f := inv.Fabric
	report := audit.Check(inv, topology.NewHealth(f))
	for _, odd := range append(report.Slow, report.Narrow...) {
		fmt.Println(inv.PortName(odd.Link.Up()), "is", odd.Signal, "not", odd.UsualSignal)
	}
	for _, gap := range report.Missing {
		fmt.Println(f.NodeName(gap.Lower), "to", f.NodeName(gap.Upper), "has", gap.Cables, "of", gap.Usual)
	}
	for _, uplinks := range report.Uneven {
		fmt.Println(f.NodeName(uplinks.Switch), "has", uplinks.Rate, "of", uplinks.UsualRate)
	}
	// Output:
	// node097[1] is 4xQDR not 4xEDR
	// leaf05[29] is 1xEDR not 4xEDR
	// leaf02 to spine01 has 2 of 3
	// leaf04 to spine02 has 1 of 3
	// leaf02 has 500Gb/s of 600Gb/s
	// leaf04 has 400Gb/s of 600Gb/s
	// leaf05 has 525Gb/s of 600Gb/s
}

func TestOnlyFailuresShowOnATree(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := samples.DrawTree(t)
		inv, health := inventory.Of(tree.Fabric), topology.NewHealth(tree.Fabric)
		if r := audit.Check(inv, health); len(r.Slow)+len(r.Narrow)+len(r.Missing)+len(r.Uneven)+len(r.Unreachable) > 0 {
			t.Fatalf("a whole tree has findings: %+v", r)
		}
		last := topology.LinkID(tree.Links() - 1)
		health.FailLink(last)
		if r := audit.Check(inv, health); tree.Height() > 1 && (len(r.Missing) != 1 || r.Missing[0].Lower != tree.Link(last).Lower) {
			t.Fatalf("got %+v", r.Missing)
		}
	})
}

func TestCapacityAgreesWithATreesOwnArithmetic(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		tree := samples.Tree(t, samples.DrawShape(t))
		health := topology.NewHealth(tree.Fabric)
		if got, want := audit.Bisection(health), tree.Bisection(health); got != want {
			t.Fatalf("the bisection is %v, want %v", got, want)
		}
		for level := 1; level < tree.Height(); level++ {
			if got, want := audit.Oversubscription(health, level), tree.Oversubscription(level); got != want {
				t.Fatalf("level %d is oversubscribed by %v, want %v", level, got, want)
			}
		}
		health = samples.DrawFailures(t, tree.Fabric)
		if audit.Bisection(health) > tree.Bisection(health) {
			t.Fatalf("%v is over the tree's upper bound", audit.Bisection(health))
		}
	})
}

func TestARingIsCutInTwoPlaces(t *testing.T) {
	ring := samples.Graph(t, 4, [][2]int{{0, 1}, {1, 2}, {2, 3}, {3, 0}}, []int{0, 0, 1, 1, 2, 2, 3, 3})
	if got := audit.Bisection(topology.NewHealth(ring.Fabric)); got != 2*samples.EDR.Rate {
		t.Errorf("got %v", got)
	}
}
