package catalog

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
	"github.com/fabricsim/fabricsim/scenarios/internal/spec"
)

// Schema describes scenario files to editors, with the catalog's names for suggestions.
func (c *Catalog) Schema() (*settings.Schema, error) {
	entries, err := c.Entries()
	suggestions := func(key string) (names []string) {
		kind := key[strings.LastIndex(key, ".")+1:]
		for _, entry := range entries {
			if entry.Kind == kind {
				names = append(names, entry.Name)
			} else if kind == "operation" && entry.Operation != "" {
				names = append(names, entry.Operation)
			}
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
	return settings.SchemaOf(c.scenarioType(), suggestions), err
}

// Environment lists the keys that FABRICSIM_ variables set.
func (c *Catalog) Environment() ([]settings.Variable, error) {
	variables, err := settings.Environment("FABRICSIM", settings.Paths(c.scenarioType()))
	if err != nil {
		return nil, &spec.InputError{Err: err}
	}
	return variables, nil
}

// scenarioType is a struct with every key of a scenario, those of the entries included.
func (c *Catalog) scenarioType() reflect.Type {
	fields := []reflect.StructField{{Name: "Scenario", Type: reflect.TypeFor[spec.Scenario](), Tag: `key:",squash"`}}
	for i, section := range c.Sections() {
		fields = append(fields, reflect.StructField{
			Name: fmt.Sprint("Section", i),
			Type: reflect.TypeOf(section.New()),
			Tag:  reflect.StructTag(fmt.Sprintf("key:%q", section.Key())),
		})
	}
	return reflect.StructOf(fields)
}
