// Package keys lets an algorithm, planner, routing or engine own a section of the scenario.
package keys

// Section is a top-level key of a scenario. The fields of T, which have `key` tags, are the keys under it.
// A number may have a tag such as `range:"1..64"`. If *T has a method Check() error, that must pass too.
type Section[T any] struct {
	Name     string
	Defaults T
}

// In reads the section from the values of a scenario.
func (s Section[T]) In(values Values) T {
	if given, found := values[s.Name].(*T); found {
		return *given
	}
	return s.Defaults
}

// Key implements [Declared].
func (s Section[T]) Key() string { return s.Name }

// New implements [Declared].
func (s Section[T]) New() Target { return new(s.Defaults) }

// Declared is a [Section] of any type.
type Declared interface {
	Key() string
	New() Target
}

// Target points to the struct of a section.
type Target any

// Values holds the sections of one scenario, by name.
type Values map[string]Target

// Owner is a planner that has a section.
type Owner interface {
	Keys() Declared
}
