package topology_test

import (
	"testing"

	"gonum.org/v1/gonum/graph/topo"
	"gonum.org/v1/gonum/graph/traverse"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/internal/samples"
)

// BenchmarkFlood shows what gonum's searches would cost in place of our own, on 8,192 hosts.
func BenchmarkFlood(b *testing.B) {
	health := topology.NewHealth(samples.Tree(b, fattree.Shape{Down: []int{16, 16, 32}, Up: []int{1, 16, 16}}).Fabric)
	mesh := health.Mesh()
	hops := make([]int32, mesh.Switches())
	for _, search := range []struct {
		name string
		run  func()
	}{
		{"own", func() { topology.Flood(&mesh, hops, -1, 0) }},
		{"gonum", func() { new(traverse.BreadthFirst).Walk(&mesh, topology.SwitchID(0), nil) }},
		{"own pieces", func() { health.Pieces(topology.AllLevels) }},
		{"gonum pieces", func() { topo.ConnectedComponents(&mesh) }},
	} {
		b.Run(search.name, func(b *testing.B) {
			for b.Loop() {
				search.run()
			}
		})
	}
}
