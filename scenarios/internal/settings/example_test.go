package settings_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/sim/hardware"
)

func ExampleTree_Decode() {
	tree, err := settings.Parse("Link.Rate: 100 Gbps", ".yaml")
	if err != nil {
		log.Fatal(err)
	}
	var spec hardware.Spec
	fmt.Println(tree.Decode(&spec), spec.Link.Rate)
	// Output: <nil> 100Gb/s
}
