package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/fabricsim/fabricsim/scenarios/calibrate"
)

// released holds the files that users stored with format 1. Every later release must open them.
const released = "testdata/released/format-1/"

var commandPattern = regexp.MustCompile(`for the (\w+) command|For (\w+):`)

func TestReleasedScenariosRun(t *testing.T) {
	files, _ := filepath.Glob(released + "scenarios/*.yaml")
	if len(files) == 0 {
		t.Fatal("there are none")
	}
	for _, file := range files {
		text, err := os.ReadFile(file)
		if err != nil {
			t.Fatal(err)
		}
		command := "run"
		if named := commandPattern.FindSubmatch(text); named != nil {
			command = string(named[1]) + string(named[2])
		}
		var answer struct{ Results []json.RawMessage }
		if err := json.Unmarshal([]byte(printed(t, command, file, "--trial=0", "--format=json")), &answer); err != nil || len(answer.Results) == 0 {
			t.Errorf("%s %s gives no results: %v", command, file, err)
		}
	}
}

// lacks names the first value of old that is not in current, if there is one.
func lacks(path string, current, old any) string {
	switch old := old.(type) {
	case map[string]any:
		table, _ := current.(map[string]any)
		for key, value := range old {
			if missing := lacks(path+"."+key, table[key], value); missing != "" {
				return missing
			}
		}
	case []any:
		list, _ := current.([]any)
		if len(list) != len(old) {
			return path
		}
		for i := range old {
			if missing := lacks(fmt.Sprint(path, ".", i), list[i], old[i]); missing != "" {
				return missing
			}
		}
	default:
		if current != old {
			return fmt.Sprintf("%s, which was %v and is %v", path, old, current)
		}
	}
	return ""
}

func TestReleasedShardsMergeToEveryValueThatTheyHeld(t *testing.T) {
	for _, command := range []string{"run", "multicast"} {
		stored, err := os.ReadFile(released + command + "-merged.json")
		merged := printed(t, "merge", released+command+"-1.shard", released+command+"-2.shard", "--format=json")
		var current, old any
		if err := errors.Join(err, json.Unmarshal(stored, &old), json.Unmarshal([]byte(merged), &current)); err != nil {
			t.Fatal(err)
		}
		if missing := lacks(command, current, old); missing != "" {
			t.Errorf("the merge lacks %s", missing)
		}
		if command == "multicast" && !strings.Contains(merged, `"coverage":1,`) {
			t.Error("stored plans that reach all members have no coverage")
		}
	}
}

func TestReleasedResultsAreValidated(t *testing.T) {
	for _, file := range []string{"results.json", "results.csv"} {
		var v calibrate.Validation
		if err := json.Unmarshal([]byte(printed(t, "validate", released+"scenarios/allreduce.yaml", released+file, "--format=json")), &v); err != nil {
			t.Fatal(err)
		}
		if v.Points == 0 || v.P90 > 0.1 {
			t.Errorf("%s: %+v", file, v.Errors)
		}
	}
}

func TestReleasedSchedulesAndRulesAreFollowed(t *testing.T) {
	if verdict := printed(t, "check", released+"ring.goal"); !strings.Contains(verdict, "correct") {
		t.Error(verdict)
	}
	if result := printed(t, "run", released+"ring.goal", "--format=json"); !strings.Contains(result, `"status":"ok"`) {
		t.Error(result)
	}
	result := printed(t, "run", "allreduce", "--set", "job.algorithm=ompi", "--set", "job.rules="+released+"tuned.rules", "--format=json")
	// The library would pick recursive doubling at 1 KiB.
	if !strings.Contains(result, `"ran":"nonoverlapping"`) {
		t.Errorf("no rule was followed: %s", result)
	}
}

func TestTheReleasedPlannerBuildsAndRuns(t *testing.T) {
	folder := t.TempDir()
	if err := os.CopyFS(folder, os.DirFS(released+"planner")); err != nil {
		t.Fatal(err)
	}
	const commands = `go mod init example.org/planner
go work init . ../fabricsim
go run .
`
	// Two failure rates by three planners, in two tables.
	if output := inOwnModule(t, folder, commands); strings.Count(output, "neighbours") != 4 || strings.Count(output, " us\n") != 6 {
		t.Error(output)
	}
}
