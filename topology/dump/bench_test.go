package dump_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/ibdiag"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
	"github.com/fabricsim/fabricsim/topology/inventory"
	"github.com/fabricsim/fabricsim/topology/routing"
)

func BenchmarkSelene(b *testing.B) {
	path := samples.Public(b, "selene-compute.ibnetdiscover.gz")
	b.ReportAllocs()
	for b.Loop() {
		samples.Must(routing.Balanced(topology.NewHealth(samples.Read(b, path).Fabric)))(b)
	}
}

// BenchmarkRead imports a tree of about Selene's size, and one ten times that.
func BenchmarkRead(b *testing.B) {
	for _, pods := range []int{10, 100} {
		tree := samples.Tree(b, fattree.Shape{Down: []int{20, 20, pods}, Up: []int{1, 20, 20}})
		var text strings.Builder
		if err := ibdiag.WriteNetDiscover(&text, inventory.Of(tree.Fabric)); err != nil {
			b.Fatal(err)
		}
		path := samples.Save(b, text.String())
		b.Run(fmt.Sprint(tree.NICs(), "NICs"), func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				samples.Read(b, path)
			}
		})
	}
}
