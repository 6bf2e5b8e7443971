package main

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

// printed runs the program in this process, and gives what it writes to stdout.
func printed(t *testing.T, args ...string) string {
	t.Helper()
	var stdout, stderr strings.Builder
	if status := execute(t.Context(), args, &stdout, &stderr); status != answered {
		t.Fatalf("%q ends with status %d: %s", args, status, &stderr)
	}
	return stdout.String()
}

func TestAnyShardCountMergesToTheBytesOfOneRun(t *testing.T) {
	const tree = "fabric={tree: {down: [4, 3], up: [1, 2]}, link: {latency: 1us}}"
	for name, command := range map[string][]string{
		"rivals over a sweep and trials": {
			"run", "--set", tree, "--set", "job={operation: [allgather, barrier], algorithm: all, size: 1KiB, ranks: [5, 8], root: 1, placement: random}", "--set", "trials=2",
			"--set", "sweep=[{key: fabric.routing, values: [hash, updn]}, {key: description, values: [2.0, 1.5e-7, ~, '=<é>']}]",
		},
		"traffic":         {"run", "two-hosts", "--traffic"},
		"packets":         {"run", "--set", tree, "--set", "job={operation: incast, size: [8KiB, 64KiB]}", "--set", "engine=packet", "--links"},
		"timed failures":  {"run", "--set", tree, "--set", "job={operation: allreduce, iterations: 2}", "--set", "failures=[{each: switches, at: 10us}]"},
		"a mix":           {"run", "what-if", "--set", "job.ranks=9"},
		"one trial":       {"run", "--set", tree, "--set", "job={operation: permutation}", "--set", "trials=5", "--trial", "3"},
		"a lone plan":     {"multicast", "multicast-example"},
		"plans asked for": {"multicast", "multicast-example", "--plan", "--set", "trials=2"},
		"table multicast": {"multicast", "--set", tree, "--set", "multicast={rule: table, planner: [opensm, greedy], groups: 3, group_size: 5}", "--set", "trials=3"},
		"random failures": {"multicast", "--set", tree, "--set", "multicast.planner=[greedy, backtracking]", "--set", "failures=[{random_hosts: 3}]", "--set", "trials=7"},
	} {
		t.Run(name, func(t *testing.T) {
			want := map[string]string{}
			for _, format := range []string{"table", "json", "csv"} {
				want[format] = printed(t, append(command, "--format", format)...)
			}
			for _, count := range []int{1, 3, 8} {
				folder := t.TempDir()
				for i := range count {
					printed(t, append(command, fmt.Sprintf("--shard=%d/%d", i, count), "-o", filepath.Join(folder, fmt.Sprint(count-i, ".shard")))...)
				}
				for format, want := range want {
					if got := printed(t, "merge", folder, "--format", format); got != want {
						t.Errorf("%d shards merge to\n%s\nbut one run gives\n%s", count, got, want)
					}
				}
			}
		})
	}
}

func TestAKilledSweepResumes(t *testing.T) {
	output := filepath.Join(t.TempDir(), "sweep.json")
	command := []string{"run", "--set", "fabric.tree={down: [8, 8], up: [1, 4]}", "--set", "job={operation: alltoall, algorithm: pairwise, placement: random}", "--set", "trials=150", "--format=json"}
	victim := exec.Command("fabricsim", append(slices.Clip(command), "--workers=1", "-o", output)...)
	if err := victim.Start(); err != nil {
		t.Fatal(err)
	}
	journalled := func() int {
		text, _ := os.ReadFile(output + ".journal")
		return bytes.Count(text, []byte("\n")) - 1
	}
	for deadline := time.Now().Add(time.Minute); journalled() < 5 && time.Now().Before(deadline); {
		time.Sleep(time.Millisecond)
	}
	if err := victim.Process.Kill(); err != nil {
		t.Fatal(err)
	}
	if victim.Wait() == nil {
		t.Skip("the sweep ended before it could be killed")
	}
	before := journalled()
	// An interruption would have left this too.
	if err := os.WriteFile(output+".partial", nil, 0o600); err != nil {
		t.Fatal(err)
	}
	var stdout, stderr strings.Builder
	status := execute(t.Context(), append(slices.Clip(command), "-o", output), &stdout, &stderr)
	if skipped := regexp.MustCompile(`(\d+) of 150 cases were finished before`).FindStringSubmatch(stderr.String()); status != answered || skipped == nil || skipped[1] != strconv.Itoa(before) {
		t.Errorf("after %d cases, resuming ends with status %d and says %q", before, status, &stderr)
	}
	if got, _ := os.ReadFile(output); string(got) != printed(t, command...) || journalled() >= 0 {
		t.Error("the resumed sweep differs from one run, or has left its journal")
	}
	if _, err := os.Stat(output + ".partial"); err == nil {
		t.Error("the resumed sweep has left its partial answer")
	}
}

// The script is run as Slurm would run it. The script .ci/slurm gives it to a real one.
func TestTheArrayScriptKeepsTextAsText(t *testing.T) {
	if _, err := exec.LookPath("bash"); err != nil {
		t.Skip("needs bash")
	}
	const odd = "-it's $(touch bad) `touch bad` \"%s\" *\n#SBATCH --time=0\r\n"
	folder := filepath.Join(t.TempDir(), "a b'c")
	if err := os.Mkdir(folder, 0o700); err != nil {
		t.Fatal(err)
	}
	command := []string{"run", "two-hosts", "--traffic", "--set", "sweep=[{key: description, values: [" + strconv.Quote(odd) + ",\n x]}]"}
	writer := exec.Command("fabricsim", append(slices.Clip(command), "--sbatch=2", "--shard-folder="+odd)...)
	writer.Dir = folder
	script, err := writer.Output()
	if err != nil || bytes.Count(script, []byte("\n#SBATCH")) != 3 {
		t.Fatalf("%v: %s", err, script)
	}
	for _, task := range []string{"1", "2"} {
		shell := exec.Command("bash")
		shell.Stdin, shell.Env = bytes.NewReader(script), append(os.Environ(), "SLURM_ARRAY_TASK_ID="+task)
		if output, err := shell.CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
	}
	if entries, _ := os.ReadDir(folder); len(entries) != 1 || printed(t, "merge", filepath.Join(folder, odd)) != printed(t, command...) {
		t.Errorf("the script\n%s\nleaves %v", script, entries)
	}
}
