package main

import (
	"bytes"
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"go.yaml.in/yaml/v3"
)

// schema is a JSON Schema, as far as it names keys.
type schema struct {
	Properties map[string]*schema
	AnyOf      []*schema
}

// keys lists the dotted keys of all plain values. A list's entries are at position 0.
func (s *schema) keys(outer string) (keys []string) {
	if s.AnyOf != nil && s.AnyOf[0].Properties != nil {
		return s.AnyOf[0].keys(outer + ".0")
	}
	if s.Properties == nil {
		return []string{outer[1:]}
	}
	for _, key := range slices.Sorted(maps.Keys(s.Properties)) {
		keys = append(keys, s.Properties[key].keys(outer+"."+key)...)
	}
	return keys
}

// scenarioKeys leaves out those of background jobs, which are the job's own.
func scenarioKeys() []string {
	var text bytes.Buffer
	var all schema
	execute(context.Background(), []string{"schema"}, &text, os.Stderr)
	if err := json.Unmarshal(text.Bytes(), &all); err != nil {
		panic(err)
	}
	delete(all.Properties, "background")
	return all.keys("")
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
		Scenario, Vary, Refuse map[string]any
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
			base = append(base, key+"="+inline(t, trial.Scenario[key]))
		}
		before := csvOf(t, answered, trial.Command, base...)
		for key, value := range trial.Vary {
			varied[positionPattern.ReplaceAllString(key, ".0.")] = true
			if csvOf(t, answered, trial.Command, append(base, key+"="+inline(t, value))...) == before {
				t.Errorf("%s changes nothing", key)
			}
		}
		for key, value := range trial.Refuse {
			varied[positionPattern.ReplaceAllString(key, ".0.")] = true
			csvOf(t, badInput, trial.Command, append(base, key+"="+inline(t, value))...)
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

func inline(t *testing.T, value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}
