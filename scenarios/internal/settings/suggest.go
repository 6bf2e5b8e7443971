package settings

import (
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/agnivade/levenshtein"
)

// Find returns the index of name among known, in any spelling, or an error that suggests the nearest.
func Find(kind, name string, known []string) (int, error) {
	normal := Normal(name)
	if index := slices.IndexFunc(known, func(k string) bool { return Normal(k) == normal }); index >= 0 {
		return index, nil
	}
	return 0, fmt.Errorf("unknown %s %.80q; %s", kind, name, hint(normal, known))
}

// Pick finds an entry as Find does.
func Pick[T any](kind, name string, among []T, nameOf func(T) string) (found T, err error) {
	names := make([]string, len(among))
	for i, entry := range among {
		names[i] = nameOf(entry)
	}
	index, err := Find(kind, name, names)
	if err != nil {
		return found, err
	}
	return among[index], nil
}

func hint(name string, known []string) string {
	all := "choose from " + strings.Join(known, ", ")
	if near := nearest(name, known); near != "" {
		return fmt.Sprintf("did you mean %s? Or %s", near, all)
	}
	return all
}

// nearest is empty if none is near.
func nearest(name string, known []string) (near string) {
	name = name[:min(len(name), 80)]
	length := utf8.RuneCountInString(name)
	least := min(length, max(2, length/3)+1)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, Normal(candidate)); distance < least {
			near = candidate
			least = distance
		}
	}
	return near
}
