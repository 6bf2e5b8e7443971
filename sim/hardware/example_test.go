package hardware_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/sim/hardware"
)

// 10,000 bytes make three packets, each with its header.
func ExampleLink_WireSize() {
	link := hardware.Link{MTU: 4096, Header: 30}
	fmt.Println(int64(link.WireSize(10_000)))
	// Output: 10090
}
