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

func hint(name string, known []string) string {
	all := "choose from " + strings.Join(known, ", ")
	name = name[:min(len(name), 80)]
	nearest, least := "", min(utf8.RuneCountInString(name), max(2, utf8.RuneCountInString(name)/3)+1)
	for _, candidate := range known {
		if distance := levenshtein.ComputeDistance(name, Normal(candidate)); distance < least {
			nearest, least = candidate, distance
		}
	}
	if nearest == "" {
		return all
	}
	return fmt.Sprintf("did you mean %s? Or %s", nearest, all)
}
