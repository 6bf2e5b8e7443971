package builtin_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
)

func ExamplePreset() {
	preset, err := builtin.Preset("ndr")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(preset.Get("fabric.link.rate"))
	// Output: 4xNDR
}
