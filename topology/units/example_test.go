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

func ExampleDigits() {
	fmt.Println(units.Digits(1234567, 3), units.Digits(0.1+0.2, 12))
	// Output: 1230000 0.3
}
