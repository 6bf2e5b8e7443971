package builtin_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/scenarios/builtin"
)

func ExamplePreset() {
	layers, err := builtin.Preset("ndr")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(layers[len(layers)-1].Get("fabric.link.rate"))
	// Output: 4xNDR
}
