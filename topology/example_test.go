package topology_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

func ExampleFabric() {
	tree, err := fattree.New(fattree.Shape{Down: []int{2, 2}, Up: []int{1, 2}}, topology.LinkSpec{Rate: 100 * units.Gbps})
	if err != nil {
		log.Fatal(err)
	}
	fabric := tree.Fabric
	leaf := fabric.Target(fabric.Ports(fabric.NIC(3, 0))[0])
	for _, channel := range fabric.Ports(leaf) {
		fmt.Println(fabric.ChannelName(channel))
	}
	// Unordered output:
	// s1.1 -> h2
	// s1.1 -> h3
	// s1.1 -> s2.0
	// s1.1 -> s2.1
}
