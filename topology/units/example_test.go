package units_test

import (
	"fmt"
	"log"

	"github.com/fabricsim/fabricsim/topology/units"
)

func ExampleParseRate() {
	rate, err := units.ParseRate("4xEDR")
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(rate, rate.TimeFor(1_000_000))
	// Output: 100Gb/s 80us
}
