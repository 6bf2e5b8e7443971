package textfile_test

import (
	"fmt"

	"github.com/fabricsim/fabricsim/topology/textfile"
)

func ExampleLines() {
	for number, line := range textfile.Lines("first\r\n\r\n  third \r\n") {
		fmt.Println(number, line)
	}
	// Output:
	// 1 first
	// 3 third
}
