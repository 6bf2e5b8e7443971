package catalog

import (
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/builtin"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Entry is something that a user can name.
type Entry struct {
	// Kind is scenario, preset, algorithm, planner, routing or engine.
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Operation and Number, which is Open MPI's, belong to algorithms.
	Operation string `json:"operation,omitempty"`
	Number    int    `json:"number,omitempty"`
	Summary   string `json:"summary"`
}

// Entries lists the built-in scenarios and presets, and all that the catalog holds. Kinds, such as
// "engines", narrow that down.
func (c *Catalog) Entries(kinds ...string) (entries []Entry, err error) {
	for _, shelf := range []builtin.Shelf{builtin.Scenarios, builtin.Presets} {
		for _, name := range shelf.Names() {
			document, err := spec.Parse(name, shelf.Text(name))
			if err != nil {
				return nil, err
			}
			entries = append(entries, Entry{Kind: strings.TrimSuffix(string(shelf), "s"), Name: name, Summary: document.Description()})
		}
	}
	for _, operation := range c.Operations() {
		for _, a := range c.AlgorithmsOf(operation) {
			entries = append(entries, Entry{Kind: "algorithm", Name: a.Name, Operation: operation.Name, Number: a.Number, Summary: a.Summary})
		}
	}
	for _, planner := range c.RangePlanners {
		entries = append(entries, Entry{Kind: "planner", Name: planner.Name(), Summary: "For the rules any-root and broadcast-tree"})
	}
	for _, planner := range c.TablePlanners {
		entries = append(entries, Entry{Kind: "planner", Name: planner.Name(), Summary: "For the rule table"})
	}
	for _, r := range c.Routings {
		entries = append(entries, Entry{Kind: "routing", Name: r.Name, Summary: r.Summary})
	}
	for _, engine := range c.Engines {
		entries = append(entries, Entry{Kind: "engine", Name: engine.Name, Summary: engine.Summary})
	}
	return slices.DeleteFunc(entries, func(e Entry) bool { return len(kinds) > 0 && !slices.Contains(kinds, e.Kind+"s") }), nil
}
