// Package catalog holds all that a scenario can name.
package catalog

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/fabricsim/fabricsim/algos/nccl"

	"github.com/fabricsim/fabricsim/algos"
	"github.com/fabricsim/fabricsim/algos/collective"
	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/algos/multicast"
	"github.com/fabricsim/fabricsim/algos/multicast/ranges"
	"github.com/fabricsim/fabricsim/algos/multicast/tables"
	"github.com/fabricsim/fabricsim/algos/offload"
	"github.com/fabricsim/fabricsim/algos/pattern"
	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/sites"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
	"github.com/fabricsim/fabricsim/sim/flow"
	"github.com/fabricsim/fabricsim/sim/network"
)

// Catalog is all that a scenario can name. Append to a [StandardCatalog] to run your own.
type Catalog struct {
	Algorithms []algos.Algorithm
	// RangePlanners serve the multicast rules any-root and broadcast-tree, and TablePlanners the rule table.
	RangePlanners []ranges.Planner
	TablePlanners []tables.Planner
	Routings      []sites.Routing
	Engines       []Engine
}

// Engine is a named model of the network.
type Engine struct {
	Name, Summary string
	// Prepare is called for each run.
	Prepare func(*spec.Scenario, *sites.Site) (network.Engine, error)
	Can     network.Abilities
	// Keys, if not nil, is its own section of the scenario. The values are in Scenario.Keys.
	Keys keys.Declared
	// Check, if not nil, may refuse a scenario before anything runs.
	Check func(Review) error
}

// Review is a scenario that an engine is about to run.
type Review struct {
	*spec.Scenario
	// Site is that of the first trial.
	Site *sites.Site
	// Multicasts is set if some algorithm does, under the Rule.
	Multicasts bool
	Rule       multicast.Rule
	// Require makes a note of those of the keys that the user gave in vain, unless what they need is met.
	Require func(met bool, what string, keys ...string)
}

var flowKeys = keys.Section[flow.Config]{Name: "flow"}

func prepareFlows(s *spec.Scenario, site *sites.Site) (network.Engine, error) {
	own := flowKeys.In(s.Keys)
	own.Spreading = site.Spreading()
	return flow.Engine(own), nil
}

// Standard lists what comes with fabricsim.
func Standard() *Catalog {
	return &Catalog{
		Algorithms:    slices.Concat(collective.Algorithms(), pattern.Linear(), nccl.Algorithms(), offload.Algorithms(), pattern.Algorithms()),
		RangePlanners: ranges.Planners(),
		TablePlanners: tables.Planners(),
		Routings:      sites.StandardRoutings(),
		Engines: []Engine{
			{
				Name: "flow", Summary: "Transfers share links max-min fairly", Can: network.Abilities{Streams: true, Multipath: true},
				Keys: flowKeys, Prepare: prepareFlows,
			},
			packetEngine(),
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
	return settings.Pick("operation", name, c.Operations(), func(o *algos.Operation) string { return o.Name })
}

// AlgorithmsOf lists an operation's algorithms.
func (c *Catalog) AlgorithmsOf(operation *algos.Operation) []algos.Algorithm {
	return slices.DeleteFunc(slices.Clone(c.Algorithms), func(a algos.Algorithm) bool { return a.Operation != operation })
}

// Algorithm finds one of an operation's algorithms by its name or by Open MPI's number.
func (c *Catalog) Algorithm(operation *algos.Operation, name string) (algos.Algorithm, error) {
	known := c.AlgorithmsOf(operation)
	for _, algorithm := range known {
		if HasNumber(algorithm) && strconv.Itoa(algorithm.Number) == name {
			return algorithm, nil
		}
	}
	return settings.Pick(operation.Name+" algorithm", name, known, func(a algos.Algorithm) string { return a.Name })
}

// HasNumber reports whether Open MPI has an algorithm. Its own choice is number 0.
func HasNumber(a algos.Algorithm) bool { return a.Number > 0 || a.Uses&algos.UsesRules != 0 }

// Engine finds an engine by name.
func (c *Catalog) Engine(name string) (Engine, error) {
	engine, err := settings.Pick("engine", name, c.Engines, func(e Engine) string { return e.Name })
	if err != nil {
		return engine, &settings.KeyError{Key: "engine", Err: err}
	}
	return engine, nil
}

// Planner is one of either kind.
type Planner interface{ Name() string }

// Planner finds the planner of a name that serves a rule.
func (c *Catalog) Planner(rule multicast.Rule, name string) (found Planner, err error) {
	if rule == multicast.Table {
		found, err = settings.Pick("planner", name, c.TablePlanners, tables.Planner.Name)
	} else {
		found, err = settings.Pick("planner", name, c.RangePlanners, ranges.Planner.Name)
	}
	if err != nil {
		return nil, &settings.KeyError{Key: "multicast.planner", Err: fmt.Errorf("under the rule %s: %w", rule, err)}
	}
	return found, nil
}

// EngineThat says how a scenario picks the first engine with an ability.
func (c *Catalog) EngineThat(can func(network.Abilities) bool) string {
	for _, engine := range c.Engines {
		if can(engine.Can) {
			return "engine: " + engine.Name
		}
	}
	return "another engine"
}
