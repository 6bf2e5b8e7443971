package lab

import (
	"slices"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

// Whatever is typed as parts is refused, or makes a list of failures with no key but those that name parts.
func FuzzParts(f *testing.F) {
	f.Add("h5, h9 s2.0 s1.1-s2.3 h0-s1.0")
	f.Add("h1}, {random_hosts: 3")
	f.Fuzz(func(t *testing.T, text string) {
		named, err := parseParts(text)
		if err != nil {
			return
		}
		failures, err := settings.ParseValue("[" + named.failures("") + "]")
		if err != nil {
			t.Fatal(err)
		}
		for _, failure := range settings.AsList(failures) {
			key, _, _ := strings.Cut(settings.Inline(failure), ":")
			if entry, _ := failure.(map[string]settings.Value); len(entry) != 1 || !slices.Contains([]string{"{hosts", "{switch", "{link"}, key) {
				t.Errorf("%q gives %v", text, failure)
			}
		}
	})
}
