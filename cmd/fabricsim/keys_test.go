package main

import (
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/settings"
)

// scenarioKeys leaves out those of background jobs, which are the job's own.
func scenarioKeys() []string {
	return slices.DeleteFunc(settings.Keys(reflect.TypeFor[scenarios.Scenario]()), func(key string) bool { return strings.HasPrefix(key, "background.") })
}

var positionPattern = regexp.MustCompile(`\.\d+\.`)

func csvOf(t *testing.T, want int, command string, overrides ...string) string {
	args := append(strings.Fields(command), "--format=csv")
	for _, override := range overrides {
		args = append(args, "--set", override)
	}
	var stdout, stderr strings.Builder
	if status := execute(t.Context(), args, &stdout, &stderr); status != want {
		t.Errorf("%s with %s: %s", command, overrides[len(overrides)-1], &stderr)
	}
	return stdout.String()
}

func TestEveryKeyChangesSomething(t *testing.T) {
	t.Chdir("testdata/keys")
	var trials []struct {
		Command                string
		Scenario, Vary, Refuse map[string]settings.Value
	}
	text, err := os.ReadFile("keys.yaml")
	if err == nil {
		err = yaml.Unmarshal(text, &trials)
	}
	if err != nil {
		t.Fatal(err)
	}
	varied := map[string]bool{"format": true, "description": true} // These two say nothing of the question.
	for _, trial := range trials {
		var base []string
		for _, key := range slices.Sorted(maps.Keys(trial.Scenario)) {
			base = append(base, key+"="+settings.Inline(trial.Scenario[key]))
		}
		before := csvOf(t, answered, trial.Command, base...)
		for key, value := range trial.Vary {
			if varied[positionPattern.ReplaceAllString(key, ".0.")] = true; csvOf(t, answered, trial.Command, append(base, key+"="+settings.Inline(value))...) == before {
				t.Errorf("%s changes nothing", key)
			}
		}
		for key, value := range trial.Refuse {
			varied[key] = true
			csvOf(t, badInput, trial.Command, append(base, key+"="+settings.Inline(value))...)
		}
	}
	for _, key := range scenarioKeys() {
		if !varied[key] {
			t.Errorf("keys.yaml never varies %s", key)
		}
	}
}
func TestEveryKeyIsInTheManual(t *testing.T) {
	pages, _ := filepath.Glob("../../docs/*.md")
	var manual strings.Builder
	for _, page := range pages {
		text, err := os.ReadFile(page)
		if err != nil {
			t.Fatal(err)
		}
		manual.Write(text)
	}
	for _, key := range scenarioKeys() {
		if name := key[strings.LastIndex(key, ".")+1:]; !regexp.MustCompile("[`.{]" + name + "[`:]").MatchString(manual.String()) {
			t.Errorf("no page names %s", key)
		}
	}
}
