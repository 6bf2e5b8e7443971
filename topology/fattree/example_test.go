package fattree_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/topology"
	"github.com/fabricsim/fabricsim/topology/fattree"
	"github.com/fabricsim/fabricsim/topology/units"
)

// Four leaves, each with eight hosts and a link to each of two spines.
func ExampleNew() {
	tree, err := fattree.New(fattree.Shape{Down: []int{8, 4}, Up: []int{1, 2}}, topology.LinkSpec{Rate: 100 * units.Gbps})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(tree.Hosts(), "hosts,", tree.Switches(), "switches,", tree.Links(), "links")
	fmt.Println("bisection:", tree.Bisection(topology.NewHealth(tree.Fabric)))
	// Output:
	// 32 hosts, 6 switches, 40 links
	// bisection: 400Gb/s
}
