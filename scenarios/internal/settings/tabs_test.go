package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios/internal/settings"
)

func TestAForbiddenTabIsNamedWithItsLine(t *testing.T) {
	for text, line := range map[string]int{
		"fabric:\n\ttree: {down: [4], up: [1]}\njob:\n\toperation: barrier\n": 2,
		"\tjob: {}":                                 1,
		"job:\n  ranks: 4\n\tsize: 8\n":             3,
		"job:\r\n  ranks: 4\r\n\r\n\tsize: 8\r\n":   4,
		"job:\n  ranks: 4\n\tsize: 8\n\troot: 1\n":  3,
		"job:\n  \tranks: 4\n":                      2,
		"failures:\n-\thosts: 1\n":                  2,
		"about: |\n\ttext\n":                        2,
		"a:\t1\t# fine\nb: [\n\t1]\njob:\n\tc: 1\n": 5,
	} {
		want := fmt.Sprintf("line %d: YAML does not allow tabs there", line)
		if _, err := settings.Parse(text, ".yaml"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q gives %v; want %q", text, err, want)
		}
	}
}

func TestAllowedTabsAreNotBlamed(t *testing.T) {
	if _, err := settings.Parse("{\n\t\"job\": {\n\t\t\"ranks\":\t4\n\t}\n}", ".json"); err != nil {
		t.Error(err)
	}
	for _, text := range []string{"a:\t1\nb: @x\n", "{\n\t\"a\": [1,\n}", "a:\t1\na: 2"} {
		if _, err := settings.Parse(text, ".yaml"); err == nil || strings.Contains(err.Error(), "tabs") {
			t.Errorf("%q gives %v", text, err)
		}
	}
}
