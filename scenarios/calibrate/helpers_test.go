package calibrate_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios"
	"github.com/fabricsim/fabricsim/scenarios/calibrate"
	"github.com/fabricsim/fabricsim/scenarios/internal/measure"
)

const published = "../../../shared/data/measurements"

// publishedLog reads the published files that match any of the patterns.
func publishedLog(t testing.TB, patterns ...string) measure.Log {
	t.Helper()
	if _, err := os.Stat(published); err != nil {
		t.Skip("the published measurements are not beside the repository")
	}
	var files []string
	for _, pattern := range patterns {
		matches, _ := filepath.Glob(filepath.Join(published, pattern))
		files = append(files, matches...)
	}
	return must(measure.Read(files...))(t)
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

// scenario reads a scenario, then applies settings written as key=value.
func scenario(t testing.TB, text string, settings ...string) *scenarios.Document {
	t.Helper()
	document := must(scenarios.Parse("test.yaml", text))(t)
	for _, setting := range settings {
		key, value, _ := strings.Cut(setting, "=")
		if err := document.Set(key, value); err != nil {
			t.Fatal(err)
		}
	}
	return document
}

func fit(t testing.TB, d *scenarios.Document, log measure.Log) calibrate.Calibration {
	t.Helper()
	return must(calibrate.Calibrate(t.Context(), d, log, scenarios.Options{}))(t)
}

func validate(t testing.TB, d *scenarios.Document, log measure.Log) calibrate.Validation {
	t.Helper()
	return must(calibrate.Validate(t.Context(), d, log, scenarios.Options{}))(t)
}
