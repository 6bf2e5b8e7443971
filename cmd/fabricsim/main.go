// Command fabricsim simulates collective operations on HPC fabrics.
package main

import (
	"github.com/fabricsim/fabricsim/cmd/cli"
	"github.com/fabricsim/fabricsim/scenarios"
)

func main() { cli.Main(scenarios.StandardCatalog()) }
