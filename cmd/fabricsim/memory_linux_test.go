//go:build !race

package main

import (
	"os/exec"
	"regexp"
	"testing"
)

// capped runs the program under a limit on its addresses, of which Go's runtime takes about 1.3 GB.
func capped(t *testing.T, kilobytes string, args ...string) (status int, output string) {
	command := exec.CommandContext(t.Context(), "sh", append([]string{"-c", `ulimit -v "$0" && exec fabricsim "$@"`, kilobytes}, args...)...)
	printed, _ := command.CombinedOutput()
	return command.ProcessState.ExitCode(), string(printed)
}

func TestWhatDoesNotFitInMemoryIsRefused(t *testing.T) {
	for name, c := range map[string]struct{ cap, fabric, job, want string }{
		"by its estimate": {"6000000", "{preset: edr, fat_tree: {radix: 64, hosts: 10000}}", "{operation: alltoall, size: 4KiB}", `needs about \d\.\d GiB`},
		"a fabric":        {"2400000", "{fat_tree: {radix: 64, hosts: 16000000}}", "{operation: barrier}", `fabric.fat_tree: it needs about`},
		"as messages pile up": {
			"2000000", "{preset: edr, tree: {down: [3], up: [1]}, host: {recv_overhead: 10us}}", "{operation: bcast, algorithm: pipeline, size: 1GiB, segment: 16}", `needs more than`,
		},
	} {
		status, output := capped(t, c.cap, "run", "--set", "fabric="+c.fabric, "--set", "job="+c.job)
		if status != badInput || !regexp.MustCompile(c.want+`.*ulimit -v leaves`).MatchString(output) {
			t.Errorf("%s: status %d: %.300s", name, status, output)
		}
	}
}

func TestCasesThatDoNotFitTogetherTakeTurns(t *testing.T) {
	// Each takes 370 MiB, of about 700.
	status, output := capped(t, "2300000", "run", "--workers", "4", "--set", "fabric={preset: edr, fat_tree: {radix: 64, hosts: 1024}, nic: {concurrency: 0}}",
		"--set", "job={operation: alltoall, algorithm: linear, size: [1KiB, 2KiB, 3KiB, 4KiB]}")
	if status != answered {
		t.Errorf("status %d: %.300s", status, output)
	}
}
