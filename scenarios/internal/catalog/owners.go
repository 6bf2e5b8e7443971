package catalog

import (
	"slices"

	"github.com/fabricsim/fabricsim/algos/keys"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Owner is an entry that has a section of the scenario.
type Owner struct {
	Section keys.Declared
	// Choice says how a scenario picks the entry.
	Choice string
}

// Owners lists each section once, with the first entry that has it.
func (c *Catalog) Owners() (all []Owner) {
	add := func(section keys.Declared, how, name string) {
		if section != nil && !slices.ContainsFunc(all, func(o Owner) bool { return o.Section.Key() == section.Key() }) {
			all = append(all, Owner{section, how + name})
		}
	}
	for _, engine := range c.Engines {
		add(engine.Keys, "engine: ", engine.Name)
	}
	for _, routing := range c.Routings {
		add(routing.Keys, "fabric.routing: ", routing.Name)
	}
	for _, algorithm := range c.Algorithms {
		add(algorithm.Keys, "the algorithm ", algorithm.Name)
	}
	for _, planner := range c.RangePlanners {
		add(KeysOf(planner), "the planner ", planner.Name())
	}
	for _, planner := range c.TablePlanners {
		add(KeysOf(planner), "the planner ", planner.Name())
	}
	return all
}

// Sections lists those that the entries own.
func (c *Catalog) Sections() (sections spec.Sections) {
	for _, o := range c.Owners() {
		sections = append(sections, o.Section)
	}
	return sections
}

// KeysOf is a planner's section, or nil.
func KeysOf(p Planner) keys.Declared {
	if owner, has := p.(keys.Owner); has {
		return owner.Keys()
	}
	return nil
}
