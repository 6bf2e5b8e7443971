package scenarios_test

import (
	"math"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
)

// parse reads a scenario, then applies settings written as key=value.
func parse(t testing.TB, text string, settings ...string) *scenarios.Document {
	t.Helper()
	document, err := scenarios.Parse("test.yaml", text)
	if err != nil {
		t.Fatal(err)
	}
	return with(t, document, settings...)
}

func builtIn(t testing.TB, name string, settings ...string) *scenarios.Document {
	t.Helper()
	document, err := scenarios.Load(name)
	if err != nil {
		t.Fatal(err)
	}
	return with(t, document, settings...)
}

func with(t testing.TB, document *scenarios.Document, settings ...string) *scenarios.Document {
	t.Helper()
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := document.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return document
}

func results(t testing.TB, document *scenarios.Document) []scenarios.Result {
	t.Helper()
	answer, err := scenarios.Run(t.Context(), document, scenarios.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return answer.Results
}

// run answers a scenario of one case.
func run(t testing.TB, text string, settings ...string) scenarios.Result {
	t.Helper()
	all := results(t, parse(t, text, settings...))
	if len(all) != 1 {
		t.Fatalf("got %d results; want one", len(all))
	}
	return all[0]
}

// near checks a value against a relative tolerance.
func near[F ~float64](t testing.TB, what string, got F, want, tolerance float64) {
	t.Helper()
	if !(math.Abs(float64(got)-want) <= tolerance*want) {
		t.Errorf("%s is %.12g; want %.12g", what, float64(got), want)
	}
}

const exactly = 1e-9
