package scenarios

import (
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/pattern"
	"github.com/fabricsim/fabricsim/scenarios/settings"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/network"
)

// Catalog is all that a scenario can name. Append to a [StandardCatalog] to run your own.
type Catalog struct {
	Algorithms []algos.Algorithm
	// RangePlanners serve the multicast rules any-root and broadcast-tree, and TablePlanners the rule table.
	RangePlanners []ranges.Planner
	TablePlanners []tables.Planner
	Routings      []Routing
	Engines       []Engine
}

// Engine is a named model of the network.
type Engine struct {
	Name, Summary string
	// Prepare is called for each run.
	Prepare func(*Scenario, *Site) (network.Engine, error)
}

// StandardCatalog lists what comes with fabricsim.
func StandardCatalog() *Catalog {
	return &Catalog{
		Algorithms:    slices.Concat(collective.Algorithms(), offload.Algorithms(), pattern.Algorithms()),
		RangePlanners: ranges.Planners(),
		TablePlanners: tables.Planners(),
		Routings:      standardRoutings(),
		Engines: []Engine{
			{"flow", "Transfers share links max-min fairly", func(*Scenario, *Site) (network.Engine, error) { return flow.New, nil }},
			{packetEngine, "Packets cross switches with finite buffers, under credit flow control", preparePackets},
		},
	}
}

// Operations lists the operations of the catalog's algorithms, in order of first appearance.
func (c *Catalog) Operations() (operations []*algos.Operation) {
	for _, algorithm := range c.Algorithms {
		if !slices.Contains(operations, algorithm.Operation) {
			operations = append(operations, algorithm.Operation)
		}
	}
	return operations
}

// Operation finds an operation by name.
func (c *Catalog) Operation(name string) (*algos.Operation, error) {
	return find("operation", name, c.Operations(), func(o *algos.Operation) string { return o.Name })
}

// AlgorithmsOf lists an operation's algorithms.
func (c *Catalog) AlgorithmsOf(operation *algos.Operation) []algos.Algorithm {
	return slices.DeleteFunc(slices.Clone(c.Algorithms), func(a algos.Algorithm) bool { return a.Operation != operation })
}

// Algorithm finds one of an operation's algorithms by its name or by Open MPI's number.
func (c *Catalog) Algorithm(operation *algos.Operation, name string) (algos.Algorithm, error) {
	known := c.AlgorithmsOf(operation)
	if name == "0" {
		name = defaultAlgorithm
	}
	for _, algorithm := range known {
		if algorithm.Number > 0 && strconv.Itoa(algorithm.Number) == name {
			return algorithm, nil
		}
	}
	return find(operation.Name+" algorithm", name, known, func(a algos.Algorithm) string { return a.Name })
}

const defaultAlgorithm = "ompi"

func find[T any](kind, name string, among []T, nameOf func(T) string) (found T, err error) {
	names := make([]string, len(among))
	for i, entry := range among {
		names[i] = nameOf(entry)
	}
	index, err := settings.Find(kind, name, names)
	if err != nil {
		return found, err
	}
	return among[index], nil
}
