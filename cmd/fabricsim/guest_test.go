//go:build linux

package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/fabricsim/fabricsim/sim/verbs"
	"github.com/fabricsim/fabricsim/sim/verbs/team"
)

// These helpers are for tests inside the guests that .ci/softroce boots.

// guest is the number of this guest.
func guest(t testing.TB) int {
	if os.Getenv("SOFTROCE_GUESTS") != "2" {
		t.Skip("this runs inside the guests of .ci/softroce")
	}
	return int(os.Getenv("SOFTROCE_GUEST")[0] - '0')
}

const (
	firstGuest = "10.77.0.1"
	// patience covers the time by which one guest may be behind the other.
	patience = "--timeout=200s"
)

// process is a command that a test has started.
type process struct {
	*exec.Cmd
	stdout, stderr bytes.Buffer
}

func start(t testing.TB, environment []string, name string, args ...string) *process {
	t.Helper()
	p := &process{Cmd: exec.CommandContext(t.Context(), name, args...)}
	p.Env, p.Stdout, p.Stderr = append(os.Environ(), environment...), &p.stdout, &p.stderr
	if err := p.Start(); err != nil {
		t.Fatal(err)
	}
	return p
}

func (p *process) output(t testing.TB) []byte {
	t.Helper()
	if err := p.Wait(); err != nil {
		t.Fatalf("%v: %v\n%s%s", p.Args, err, &p.stdout, &p.stderr)
	}
	return p.stdout.Bytes()
}

// wantFailure waits for exit status 1, and one of the given texts.
func (p *process) wantFailure(t *testing.T, texts ...string) {
	t.Helper()
	_ = p.Wait()
	for _, text := range texts {
		if p.ProcessState.ExitCode() == notDone && strings.Contains(p.stderr.String(), text) {
			t.Log(strings.TrimSpace(p.stderr.String()))
			return
		}
	}
	t.Errorf("%v, and it said %q; want %q", p.ProcessState, &p.stderr, texts)
}

// scenarioFlags make a scenario of eight hosts with the given settings.
func scenarioFlags(settings ...string) []string {
	flags := []string{"--format=json", "--traffic", "--set=fabric={preset: edr, tree: {down: [4, 2], up: [1, 2]}}"}
	for _, setting := range settings {
		flags = append(flags, "--set="+setting)
	}
	return flags
}

// startShare starts this guest's ranks of a job on both, as srun or mpirun would: the even ones in guest 0.
func startShare(t testing.TB, port, ranks int, args ...string) (started []*process) {
	for rank := guest(t); rank < ranks; rank += 2 {
		environment := []string{fmt.Sprint("SLURM_PROCID=", rank), fmt.Sprint("SLURM_STEP_NUM_TASKS=", ranks), team.SecretVariable + "=only for these two guests"}
		if rank%2 == 1 {
			environment = append(environment, fmt.Sprint("OMPI_COMM_WORLD_RANK=", rank), fmt.Sprint("OMPI_COMM_WORLD_SIZE=", ranks))
		}
		started = append(started, start(t, environment, "fabricsim", append([]string{"replay", patience, fmt.Sprintf("--rendezvous=%s:%d", firstGuest, port)}, args...)...))
	}
	return started
}

// outcome is the part of a result that these tests read.
type outcome struct {
	Operation, Algorithm string
	Ranks, Messages      int
	Size                 int64   `json:"size_bytes"`
	Time                 float64 `json:"time_s"`
	Simulated            float64 `json:"simulated_s"`
	Multicast            int64   `json:"multicast_bytes"`
	Repaired             int64   `json:"repaired_bytes"`
	RepairedRuns         int     `json:"repaired_runs"`
	Stations             []verbs.Station
	Verified             bool
	Traffic              [][4]int64
}

func outcomes(t testing.TB, text []byte) []outcome {
	t.Helper()
	var answer struct{ Results []outcome }
	if err := json.Unmarshal(text, &answer); err != nil || len(answer.Results) == 0 {
		t.Fatalf("no results in %q: %v", text, err)
	}
	return answer.Results
}

func await(t testing.TB, what string, condition func() bool) {
	t.Helper()
	for deadline := time.Now().Add(5 * time.Minute); !condition(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting for", what)
		}
	}
}

// connectedProcesses lists those that have a reliable queue pair which is ready to send.
func connectedProcesses(t testing.TB) map[int]bool {
	var pairs []struct {
		Type, State string
		Thread      int `json:"pid"`
	}
	if err := json.Unmarshal(start(t, nil, "rdma", "-j", "resource", "show", "qp").output(t), &pairs); err != nil {
		t.Fatal(err)
	}
	connected := map[int]bool{}
	for _, pair := range pairs {
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pair.Thread))
		_, rest, _ := strings.Cut(string(status), "Tgid:")
		var pid int
		if _, err := fmt.Sscan(rest, &pid); err == nil && pair.Type == "RC" && pair.State == "RTS" {
			connected[pid] = true
		}
	}
	return connected
}

// rankOf is the rank that --local gave a process. It is empty for the parent, or once the process has ended.
func rankOf(pid int) string {
	environment, _ := os.ReadFile(fmt.Sprintf("/proc/%d/environ", pid))
	_, rest, _ := strings.Cut(string(environment), team.RankVariable+"=")
	rank, _, _ := strings.Cut(rest, "\x00")
	return rank
}
