package scenarios

import (
	"reflect"
	"slices"
	"strings"

	"github.com/fabricsim/fabricsim/scenarios/settings"
)

// Schema describes scenario files to editors, with the catalog's names for suggestions.
func (c *Catalog) Schema() (*settings.Schema, error) {
	entries, err := c.Entries()
	return settings.SchemaOf(reflect.TypeFor[Scenario](), func(key string) (names []string) {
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
	}), err
}
